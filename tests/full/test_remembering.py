"""Deaths in numbers that tests/e2e/test_deaths.py has no time for."""

from rig.deaths import FAULT, kill_at_each_moment, play


def test_a_death_once_written_is_never_lost(machine):
    counts = list(kill_at_each_moment(machine))
    assert counts == sorted(counts) and counts.count(0) > 3 and counts.count(1) > 3


def test_restarts_end_on_a_card_that_the_user_insists_on(machine):
    machine.ggml("cuda", "name=Card,pci=0000:03:00.0")
    result = play(machine, f"echo started; {FAULT}; exit 7", "--restart", "--device", "Card")
    assert (result.status, result.out) == (7, "started\n" * 7)
    assert "giving up after 6 restarts" in result.said[-1]
