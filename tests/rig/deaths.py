"""Scripts in the place of llama.cpp, which can say anything and end in any way."""

import itertools
import shutil

from . import scarce
from .background import eventually, processes_in

FAULT = 'echo "CUDA error: unspecified launch failure" >&2; echo "  current device: 1," >&2'


def script_command(machine, script, *options):
    return "run", "--for", machine.program, *options, "--", "sh", "-c", script


def play(machine, script, *options, env=None):
    return machine.gpuvet(*script_command(machine, script, *options), env=env)


def kill_at_each_moment(machine):
    """Kills a watcher before each of its changes in turn; yields the deaths that then count."""
    machine.executable = machine.install(scarce.build(machine.executable), "scarce/gpuvet")
    machine.ggml("cuda", "name=Good,pci=0000:03:00.0", "name=Bad,pci=0000:0e:00.0")
    machine.env["GPUVET_QUICK"] = "yes"
    play(machine, "true")
    for moment in itertools.count(1):
        shutil.rmtree(machine.root / ".local/state", ignore_errors=True)
        env = {"SCARCE": "life", "SCARCE_AT": moment}
        if play(machine, f"{FAULT}; exit 1", "--watch", env=env).status == 1:
            return
        assert eventually(lambda: not processes_in(machine)), moment
        after = play(machine, "true")
        assert after.status == 0 and "ignoring" not in after.err, moment
        yield after.err.count("died once")
