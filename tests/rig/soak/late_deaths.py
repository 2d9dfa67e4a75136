"""A card of a random machine that has just worked, and that ends the program in a long run."""

import random
import re

from ..machine import completion_arguments
from .harm import event_of
from .model_faults import add_setting

SHARE = 0.05  # each costs up to six seconds of pauses
LATE = "/graphs:400"  # more than any check gives a device
TRAPS = "abort", "abort/says:unknown error", "abort/op:FLASH_ATTN_EXT"
LONG_RUN = "-n", 450, "-c", 512, "--ignore-eos"


def bearable_loss(log, cards):
    """How many sound cards may go with the bad one.

    It is set aside by its third death, so deaths that name no card can halve the suspects only
    once. The trap does not tell whether they name one: llama.cpp's log is written by a thread,
    which an abort may overtake.
    """
    return 0 if re.search(r"current device: \d", log) else (cards - 1) // 2


def try_late_death(machine, oracle, share=SHARE):
    """The lines that tell the story, and the faults."""
    chooser = random.Random(f"death {oracle.drawn.seed}")
    if chooser.random() >= share:
        return [], []

    def run(*options):
        machine.log.unlink(missing_ok=True)
        launcher = machine.executable, "run", "--timeout=1", *options, "--", machine.program
        return machine.execute(*launcher, *completion_arguments("f32"), *LONG_RUN), machine.used()

    _, before = run()
    victims = [
        r for r in oracle.routes if event_of(r) in before and r.driver.api in ("cuda", "hip")
    ]
    if not victims:
        return [], []
    victim, trap = chooser.choice(victims), chooser.choice(TRAPS)
    add_setting(machine, victim, f"trap={trap}{LATE}")
    restarted, _ = run("--restart")
    later, after = run()
    story = [f"  {event_of(victim)} has trap={trap}{LATE}", *restarted.said, *later.said]
    deaths = sum(" died (" in line for line in restarted.said)
    faults = [f"status {r.status} after a late death" for r in (restarted, later) if r.status != 0]
    if not 1 <= deaths <= 3:
        faults.append(f"{deaths} deaths on one card")
    if not any("died" in line for line in later.said):
        faults.append("a later launch did not tell of the deaths")
    lost = before - after - {event_of(victim)}
    if len(lost) > bearable_loss(restarted.err, len(before)):
        faults += [f"the deaths cost {event}" for event in lost]
    skipped = sum(line.startswith("gpuvet: skipping") and "died" in line for line in later.said)
    if skipped < len(before - after):
        faults.append("a card was lost without a line")
    return story, faults
