"""The sweeps of which tests/e2e/test_survival.py takes a sample."""

import pytest

from rig import scarce

SHARES = 6


@pytest.mark.parametrize("share", range(SHARES))
def test_a_cold_scan_lacks_memory_wherever_it_allocates(machine, share):
    """Each failure costs two scans, so paths that agree in their innermost calls count as one."""
    scarce.check_scan(scarce.fit_out(machine), depth=4, share=(share, SHARES))


@pytest.mark.parametrize(
    "check", [scarce.check_probes, scarce.check_cached_run, scarce.check_replay]
)
def test_memory_lacks_on_every_call_path(machine, check):
    check(scarce.fit_out(machine), depth=scarce.WHOLE_PATH)
