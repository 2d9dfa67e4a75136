"""Runs a program under gpuvet on random machines, and judges what it saw.

To look into one seed, from tests/: python -m rig.soak ../build/gpuvet SEED [LAST-SEED]
The folder of a machine that shows a fault is kept.
"""

import contextlib
import os
import resource
import shutil
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .. import users
from ..background import processes_in
from ..machine import Machine
from .harm import pass_through_a_fault, try_command
from .late_deaths import try_late_death
from .model_faults import try_model_fault
from .oracle import Oracle
from .random_machine import RandomMachine
from .slow_cards import try_slow_card

WORKERS = 8  # much of the time goes to waiting for hung drivers
GRACE_SECONDS = 3
KEPT_SECONDS = 10  # after which a failure may be due another try


class Verdict(NamedTuple):
    kind: str  # "sound", "limit" (no lever exists, and gpuvet says so) or "fault"
    story: str


def processes(machine):
    """What was started on a machine and still runs, as {pid: executable}."""
    found = {}
    for pid in processes_in(machine):
        with contextlib.suppress(OSError):
            found[pid] = Path(f"/proc/{pid}/exe").readlink()
    return found


def leftovers(machine, program):
    """Ends all that still runs. A driver's daemon counts unless the program started it."""
    deadline = time.monotonic() + GRACE_SECONDS
    while set((left := processes(machine)).values()) - {program} and time.monotonic() < deadline:
        time.sleep(0.1)
    for pid in left:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return [f"left running: {path}" for path in left.values() if path != program]


def judge(oracle, result):
    """The faults that a launch shows, and the harm in it that no lever could have prevented."""
    lines = result.out.split("\n")
    if "started" not in lines:
        return [f"the program was not started: status {result.status}"], []
    if "listed" not in lines:
        return [f"the program died while listing: status {result.status}"], []

    by_key = {route.key: route for route in oracle.routes}
    seen = [by_key[key] for key in users.told(result.out, "sees")]
    harmful = oracle.harmful(seen)
    faults = [f"mask widened: {route}" for route in seen if oracle.is_masked(route)]
    faults += [f"bad device offered: {r}" for r in harmful if oracle.can_be_hidden(r)]
    faults += [f"good device lost: {what}" for what in oracle.lost(seen)]
    faults += [f"one device too many: {what}" for what in oracle.surplus(seen)]
    all_work = result.status == 0 and len(users.told(result.out, "works")) == len(seen)
    if not harmful and not all_work:
        faults.append(f"the program failed on good devices: status {result.status}")
    return faults, [route.card.name for route in harmful if not oracle.can_be_hidden(route)]


def launch(machine, oracle, *arguments):
    """gpuvet's lines, the faults, and the names of what could not be hidden."""
    result = machine.gpuvet("run", *arguments)
    faults, limits = judge(oracle, result)
    confessions = "\n".join(line for line in result.said if line.startswith("gpuvet: cannot hide"))
    faults += [f"no warning that {name} stays" for name in limits if name not in confessions]
    return result.said, faults, limits


def try_machine(gpuvet, seed, folder):
    drawn = RandomMachine(seed)
    machine, oracle = Machine(folder / str(seed), gpuvet), Oracle(drawn)
    excluded = (f"--exclude={card.pci}" for card in drawn.excluded)
    program = drawn.install(machine)
    arguments = "--timeout=1", *excluded, "--", program, *drawn.api_order

    start = time.monotonic()
    past = pass_through_a_fault(machine, drawn, arguments)
    said, faults, limits = launch(machine, oracle, *arguments)
    if not faults and not limits and seed % 3 == 0:
        said, faults, _ = launch(machine, oracle, "--verbose", *arguments)
        if time.monotonic() - start < KEPT_SECONDS:
            faults += [line for line in said if " ms): " in line]
        faults = [f"in a repeat launch: {fault}" for fault in faults]
    # llama.cpp shuts its backends down, which is not gpuvet's to mend.
    suits_llama = drawn.uses_ggml and not drawn.has_vulkan and "exit:" not in str(drawn)
    if suits_llama and not faults and not limits:
        said, faults = try_command(machine, oracle)
        more = []
        for step in try_slow_card, try_model_fault, try_late_death:  # at most one has its turn
            if not faults and not more:
                more, faults = step(machine, oracle)
        said += more
    faults += leftovers(machine, program.resolve())

    story = "\n".join([str(drawn), *past, *said, *faults])
    if faults:
        variables = "".join(f"export {name}='{value}'\n" for name, value in machine.env.items())
        (machine.root / "env.sh").write_text(variables)
        return Verdict("fault", f"{story}\nkept in {machine.root}")
    shutil.rmtree(machine.root)
    return Verdict("limit" if limits else "sound", story)


def soak(gpuvet, seeds, folder):
    """Yields the verdict for each seed."""
    with ThreadPoolExecutor(WORKERS) as pool:
        yield from pool.map(lambda seed: try_machine(gpuvet, seed, folder), seeds)


def check(gpuvet, seeds, folder):
    verdicts = list(soak(gpuvet, seeds, folder))
    faults = [verdict.story for verdict in verdicts if verdict.kind == "fault"]
    assert not faults, "\n\n".join(faults)
    # Otherwise the machines have become too hopeless to show much.
    counts = Counter(verdict.kind for verdict in verdicts)
    assert counts["sound"] > 0.75 * len(seeds)
    return dict(counts)


def main(gpuvet, first, last=None):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    counts, start = Counter(), time.monotonic()
    seeds, folder = range(int(first), int(last or first) + 1), Path(tempfile.mkdtemp("-soak"))
    for verdict in soak(Path(gpuvet).resolve(), seeds, folder):
        counts[verdict.kind] += 1
        if verdict.kind == "fault" or not last:
            print(verdict.story, end="\n\n", flush=True)
    print(f"{dict(counts)} in {time.monotonic() - start:.0f} s")
    return counts["fault"] > 0
