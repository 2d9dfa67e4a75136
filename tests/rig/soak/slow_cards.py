"""A card that is right but slow, on a random machine that has just worked."""

import json
import random

from .. import parts
from .harm import RandomCommand, event_of
from .model_faults import add_setting

SHARE = 0.2  # of the machines that use several cards; a bench sleeps through many seconds
SLOWNESS = "slow=12", "async=60"


def try_slow_card(machine, oracle):
    """The lines that tell the story, and the faults. The machine's last run shows what works."""
    chooser = random.Random(f"slow {oracle.drawn.seed}")
    before = machine.used()
    if len(before) < 2 or chooser.random() >= SHARE:
        return [], []
    by_event = {event_of(route): route for route in oracle.routes}
    victim, slowness = chooser.choice(sorted(before)), chooser.choice(SLOWNESS)
    add_setting(machine, by_event[victim], slowness)
    options = "--timeout=1", chooser.choice(["--compute=gpu", "--compute=all"]), "--"
    command = RandomCommand(oracle)
    command.arguments, command.env = [], {"GPUVET_MODEL_CHECK": "yes", "LLAMA_ARG_THREADS": "1"}
    server = machine.llama("llama-server"), "-m", parts.model(), "-c", "128"
    result = machine.gpuvet("bench", "--json", *options, *server, env=command.env)
    story = [f"  {victim} has {slowness}", *result.said]
    if result.status != 0:
        return story, [f"the bench failed: status {result.status}"]
    (bench,) = json.loads(result.out)["benches"]
    (chosen,) = (row for row in bench["sets"] if row["is_chosen"])

    result, problem = command.run(machine, machine.executable, "run", *options)
    story += [bench["choice"], *result.said]
    if problem:
        return story, [problem]
    used = machine.used()
    faults = [f"bad device used: {event}" for event in used if oracle.is_bad(by_event[event])]
    names = [by_event[event].card.name for event in used]
    if any(name not in chosen["name"] for name in names) or bool(used) != bool(chosen["routes"]):
        faults.append(f"the bench chose {chosen['name']}, and the launch used {sorted(used)}")
    # On a loaded machine the runs may well vary by more than the slow card costs.
    if victim in used and "vary" not in bench["choice"]:
        faults.append(f"the slow {victim} was used")
    if not chosen["is_usual"] and "gpuvet bench" not in result.said[-1]:
        faults.append("the launch does not say why")
    return story, faults
