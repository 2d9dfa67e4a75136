"""Deaths in numbers that tests/e2e/test_deaths.py has no time for."""

import subprocess

from rig.deaths import FAULT, kill_at_each_moment, play
from rig.machine import completion_arguments


def test_a_death_once_written_is_never_lost(machine):
    counts = list(kill_at_each_moment(machine))
    assert counts == sorted(counts) and counts.count(0) > 3 and counts.count(1) > 3


def test_restarts_end_on_a_card_that_the_user_insists_on(machine):
    machine.ggml("cuda", "name=Card,pci=0000:03:00.0")
    result = play(machine, f"echo started; {FAULT}; exit 7", "--restart", "--device", "Card")
    assert (result.status, result.out) == (7, "started\n" * 7)
    assert "giving up after 6 restarts" in result.said[-1]


def test_with_require_gpu_a_restart_waits_for_room(machine):
    card = "name=Card,pci=0000:03:00.0"
    backend = machine.ggml("cuda", card)
    machine.generate({"cuda 0000:03:00.0"})
    settings = backend.with_name(f"{backend.name}.conf")
    roomy = settings.read_text()
    settings.write_text(roomy.replace(card, f"{card},taken=8192"))
    launcher = machine.executable, "run", "--restart", "--require-gpu", "--", machine.program
    machine.log.unlink()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = machine.start(*launcher, *completion_arguments("f32"), **streams)
    next(line for line in process.stderr if b"(2 of at most" in line)
    settings.write_text(roomy)
    process.communicate()
    assert process.returncode == 0 and machine.used() == {"cuda 0000:03:00.0"}
