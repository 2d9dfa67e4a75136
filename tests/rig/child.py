"""Plays the parent of one probe child, for tests of exactly what a child reports."""

import json
import socket
import subprocess
import time
from dataclasses import dataclass, field

# The shell moves the three sockets to where a child expects them.
LAUNCH = 'exec "$0" --probe-child 3<&{} 4<&{} 5<&{}'


@dataclass
class Trial:
    outcome: dict = field(default_factory=dict)
    sightings: list = field(default_factory=list)
    stages: list = field(default_factory=list)  # (position, stage, check, seconds since the start)
    loaded: list = field(default_factory=list)
    done: bool = False

    def take(self, report, seconds):
        self.loaded += report.get("loaded", [])
        if report["type"] == "stage":
            self.stages.append((report["position"], report["stage"], report.get("check"), seconds))
        elif report["type"] == "sighting":
            self.sightings[report["position"] : report["position"] + 1] = [report["sighting"]]
        elif report["type"] == "outcome":
            self.outcome = report
        self.done = report["type"] == "done"


def converse(executable, briefing, env):
    pairs = [socket.socketpair() for _ in range(3)]
    theirs = [pair[1].dup() for pair in pairs]  # numbered above those that they will move to
    numbers = [end.fileno() for end in theirs]
    command = ["bash", "-c", LAUNCH.format(*numbers), executable]
    trial, started = Trial(), time.monotonic()
    with subprocess.Popen(command, env=env, pass_fds=numbers, stdin=subprocess.DEVNULL) as child:
        try:
            for end in theirs + [pair[1] for pair in pairs]:
                end.close()
            channel = pairs[0][0]
            channel.settimeout(300)
            channel.sendall(json.dumps(briefing).encode() + b"\n")
            with channel.makefile(encoding="utf-8") as lines:
                for line in lines:
                    trial.take(json.loads(line), time.monotonic() - started)
        finally:
            for ours, _ in pairs:
                ours.close()
            child.wait()
    return trial


def probe(machine, drivers, env=None, inventory=None, protocol=1, **order):
    """One trial of these (api, library) pairs. The order is a check unless `action` says else."""
    listed = [{"id": str(path), "api": api, "library": str(path)} for api, path in drivers]
    loaders = [
        {"api": "vulkan", "library": "libvulkan.so.1"},
        {"api": "opencl", "library": "libOpenCL.so.1"},
    ]
    briefing = {
        "protocol": protocol,
        "order": {
            "action": "check",
            "checks": ["kernel", "blas"],
            "drivers": [driver["id"] for driver in listed],
            **order,
        },
        "inventory": {"os": "linux", "drivers": listed, "loaders": loaders, **(inventory or {})},
    }
    return converse(machine.executable, briefing, machine.environment(env))
