"""The whole of a sweep that tests/e2e/test_deaths.py ends at the first lesson."""

from rig.deaths import kill_at_each_moment


def test_a_death_once_written_is_never_lost(machine):
    counts = list(kill_at_each_moment(machine))
    assert counts == sorted(counts) and counts.count(0) > 3 and counts.count(1) > 3
