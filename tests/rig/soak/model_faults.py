"""A fault that only a model meets, on a card of a random machine that has just worked."""

import random

from .harm import RandomCommand, event_of

SHARE = 0.1  # each costs several loads of the model
CURABLE = "abort/op:FLASH_ATTN_EXT", "wrong/op:FLASH_ATTN_EXT", "abort/op:MUL_MAT/tokens:257"
INCURABLE = "wrong/op:MUL_MAT/width:128", "nan/op:MUL_MAT/width:128"
NEVER_MET = "abort/op:MUL_MAT_ID", "wrong/op:MUL_MAT/type:q5_0"


def add_setting(machine, route, setting):
    (settings,) = machine.root.glob(f"bin/libggml-{route.driver.api}.so*.conf")
    lines = settings.read_text().splitlines()
    lines[1 + route.driver.routes.index(route)] += f",{setting}"
    settings.write_text("\n".join([*lines, ""]))


def try_model_fault(machine, oracle):
    """The lines that tell the story, and the faults. The machine's last run shows what works."""
    chooser = random.Random(f"model {oracle.drawn.seed}")
    before = machine.used()
    if not before or chooser.random() >= SHARE:
        return [], []
    victim = chooser.choice(sorted(before))
    trap = chooser.choice(CURABLE + INCURABLE + NEVER_MET)
    route = next(route for route in oracle.routes if event_of(route) == victim)
    add_setting(machine, route, f"trap={trap}")
    machine.llama("llama-server")

    command = RandomCommand(oracle)
    if trap in INCURABLE:  # a device that the user names would stay
        command.arguments, command.env = [], {}
    command.env |= {"GPUVET_MODEL_CHECK": "yes", "LLAMA_ARG_THREADS": "1"}
    result, problem = command.run(machine, machine.executable, "run", "--timeout=1", "--")
    story = [f"  {victim} has trap={trap}", str(command), *result.said]
    if problem:
        return story, [problem]
    if trap in INCURABLE:
        return story, [f"the trapped {victim} was used"] * (victim in machine.used())
    faults = [f"the check cost {event}" for event in before - machine.used()]
    if trap in NEVER_MET and "answers correctly" not in result.said[-1]:
        faults.append("a sound model was not approved")
    return story, faults
