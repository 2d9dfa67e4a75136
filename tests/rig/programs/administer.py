"""Stands in for sudo, systemctl, journalctl and docker: `administer.py NAME ARGUMENT...`.

Each takes only what the docs use, refuses the rest, and is logged in calls.log. The system's files
lie under $PRETEND_HOST, and a container's under containers/NAME there. Services and containers
run in the foreground, so their programs must end. An image's RUN lines are not run.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HOST = Path(os.environ["PRETEND_HOST"])
UNITS = HOST / "etc/systemd/system"
HOMES = {"root": "/root", "ollama": "/usr/share/ollama"}


def require(condition, complaint):
    if not condition:
        sys.exit(f"{sys.argv[1]}: {complaint}")


def under(root, word):
    is_the_systems = word.startswith("/") and not word.startswith(f"{HOST.parent}/")
    return f"{root}{word}" if is_the_systems else word


def parse(words, *positional, **options):
    parser = argparse.ArgumentParser(sys.argv[1], allow_abbrev=False)
    for name, action in options.items():
        dashes = "-" if len(name) == 1 else "--"
        parser.add_argument(dashes + name.replace("_", "-"), action=action)
    for name in positional:
        parser.add_argument(name, nargs=argparse.REMAINDER if name == "command" else None)
    return parser.parse_args(words)


def start(command, user, root=HOST, variables=None, **streams):
    """With the system's PATH and that user's home, and nothing of the caller's."""
    own = "GPUVET_", "XDG_"
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    env.update(HOME=under(root, HOMES[user]), USER=user, **(variables or {}))
    env["PATH"] = f"{root}/usr/local/bin:{HOST}/usr/bin"
    return subprocess.call(command, env=env, **streams)


def sudo(words):
    given = parse(words, "command", u="store", H="store_true")
    program, *arguments = given.command
    require(program in ("install", "systemctl", "gpuvet"), f"{program} is not simulated")
    return start([program, *(under(HOST, word) for word in arguments)], given.u or "root")


def systemctl(words):
    require(os.environ.get("USER") == "root", "access denied")
    if words == ["daemon-reload"]:
        for unit in UNITS.glob("*.service"):
            files = unit, *sorted(UNITS.glob(f"{unit.name}.d/*.conf"))
            (HOST / f"run/{unit.stem}.unit").write_text("".join(map(Path.read_text, files)))
        return 0
    given = parse(words, "verb", "unit")
    require(given.verb == "restart", f"{given.verb} is not simulated")
    text = (HOST / f"run/{given.unit}.unit").read_text()
    commands = re.findall(r"^ExecStart=(.+)", text.split("ExecStart=\n")[-1], re.M)
    require(len(commands) == 1, "a service needs one ExecStart")
    (user,) = re.findall(r"^User=(.*)", text, re.M)
    program, *arguments = shlex.split(commands[0])
    with open(HOST / f"run/{given.unit}.journal", "a") as journal:
        return start([under(HOST, program), *arguments], user, stdout=journal, stderr=journal)


def journalctl(words):
    print((HOST / f"run/{parse(words, u='store').u}.journal").read_text(), end="")
    return 0


def build(words):
    given = parse(words, "context", f="store", t="store", build_arg="append")
    lines = re.findall(r"^([A-Z]+) (.*)", Path(given.f).read_text(), re.M)
    declared = {text.partition("=")[0] for key, text in lines if key == "ARG"}
    for argument in given.build_arg or []:
        require(argument.partition("=")[0] in declared, f"{argument} is not used")
    require(Path(given.context, "CMakeLists.txt").exists(), "the context lacks the source")
    (HOST / f"run/{given.t}.image").write_text(json.dumps(dict(lines)))
    return 0


def in_container(name, command=None):
    root = HOST / "containers" / name
    image = json.loads((root / "image").read_text())
    pairs = (pair.split("=", 1) for pair in shlex.split(image["ENV"]))
    variables = {key: under(root, value) for key, value in pairs}
    command = command or json.loads(image["ENTRYPOINT"]) + json.loads(image["CMD"])
    return start(command, "root", root, variables)


def run(words):
    lists = dict.fromkeys(("v", "p", "device"), "append")
    given = parse(words, "image", d="store_true", gpus="store", name="store", **lists)
    require(given.gpus or given.device, "the container would have no GPU")
    root = HOST / "containers" / given.name
    shutil.copytree(HOST / "images/ollama", root, symlinks=True)
    shutil.copy(HOST / f"run/{given.image}.image", root / "image")
    for volume, place in (each.split(":") for each in given.v):
        Path(under(root, place)).symlink_to(HOST / "volumes" / volume)
    return in_container(given.name)


def docker(words):
    if words[0] == "exec":
        given = parse(words[1:], "container", "command")
        return in_container(given.container, given.command)
    return {"build": build, "run": run}[words[0]](words[1:])


with open(HOST / "calls.log", "a") as log:
    print(shlex.join(sys.argv[1:]), file=log)
TOOLS = {tool.__name__: tool for tool in (sudo, systemctl, journalctl, docker)}
sys.exit(TOOLS[sys.argv[1]](sys.argv[2:]))
