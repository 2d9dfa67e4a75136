"""The soak of which tests/e2e/test_soak.py takes a sample."""

from rig import soak


def test_a_thousand_random_machines(gpuvet_path, tmp_path, request):
    counts = soak.check(gpuvet_path, range(1, 1001), tmp_path)
    request.node.user_properties += counts.items()  # for build/logs/full.xml
