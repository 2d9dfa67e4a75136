"""The sweeps of which tests/e2e/test_survival.py takes a sample."""

import pytest

from rig import scarce

SHARES = 8


@pytest.mark.parametrize("share", range(SHARES))
def test_every_allocation_of_a_cold_scan_fails_in_turn(machine, share):
    scarce.check_scan(scarce.fit_out(machine), share=(share, SHARES))


@pytest.mark.parametrize(
    "check", [scarce.check_probes, scarce.check_cached_run, scarce.check_replay]
)
def test_every_allocation_fails_in_turn(machine, check):
    check(scarce.fit_out(machine))
