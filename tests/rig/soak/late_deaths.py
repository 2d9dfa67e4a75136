"""A card of a random machine that has just worked, and that ends the program in a long run."""

import random

from ..machine import completion_arguments
from .harm import event_of
from .model_faults import add_setting

SHARE = 0.05  # each costs up to six seconds of pauses
LATE = "/graphs:400"  # more than any check gives a device
TRAPS = "abort", "abort/says:unknown error", "abort/op:FLASH_ATTN_EXT"
LONG_RUN = "-n", 450, "-c", 512, "--ignore-eos"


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
    # Where the words name no card, half of the others may go with it.
    lost = before - after - {event_of(victim)}
    if "says" not in trap or len(before) <= 2:
        faults += [f"the deaths cost {event}" for event in lost]
    return story, faults
