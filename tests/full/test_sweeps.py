"""The sweeps of which tests/e2e/test_survival.py takes a sample."""

import pytest

from rig import scarce, users

SHARES = 6


@pytest.mark.parametrize("share", range(SHARES))
def test_memory_lacks_on_every_call_path_of_a_cold_scan(machine, share):
    users.ggml(machine)  # a build with fewer backends to probe
    scarce.check_scan(scarce.fit_out(machine), share=(share, SHARES))


@pytest.mark.parametrize(
    "check",
    [scarce.check_probes, scarce.check_cached_scan, scarce.check_cached_run, scarce.check_replay],
)
def test_memory_lacks_on_every_call_path(machine, check):
    check(scarce.fit_out(machine))
