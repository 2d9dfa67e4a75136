"""The sweeps of which tests/e2e/test_survival.py takes a sample."""

import pytest

from rig import scarce


@pytest.mark.parametrize(
    "check", [scarce.check_scan, scarce.check_probes, scarce.check_cached_run, scarce.check_replay]
)
def test_every_allocation_fails_in_turn(machine, check):
    check(scarce.fit_out(machine))
