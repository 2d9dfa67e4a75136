"""A real systemd manager and journal in namespaces of their own, which know only a test's units."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from .background import eventually
from .parts import call, need, need_program

BOOT = """
set -e
mount -t tmpfs none /run
mount -t tmpfs none /var/log
mount -t cgroup2 none /sys/fs/cgroup
mkdir -p /run/systemd/system /run/systemd/journald.conf.d /run/manager
printf '[Journal]\\nReadKMsg=no\\nAudit=\\nStorage=volatile\\n' >/run/systemd/journald.conf.d/a.conf
"$0"-journald &
until test -S /run/systemd/journal/stdout; do sleep 0.05; done
"$0" --user --unit=idle.target &
wait
"""


class Manager:
    def __init__(self, machine, first_process):
        self.machine, self.first_process = machine, first_process

    def run(self, *command):
        spaces = f"--target={self.first_process}", "--mount", "--pid"
        inside = "nsenter", *spaces, "env", "XDG_RUNTIME_DIR=/run/manager", *command
        return subprocess.run(inside, capture_output=True, text=True, timeout=120, check=False)

    def control(self, *words):
        return self.run("systemctl", "--user", *words)

    def show(self, name):
        return self.control("show", "--value", "--property", name, "it").stdout.strip()

    def journal(self):
        return self.run("journalctl", "--output=cat").stdout

    def install(self, kind, *settings):
        head = "[Unit]", "DefaultDependencies=no", f"[{kind.title()}]"
        (self.machine.root / f"units/it.{kind}").write_text("\n".join([*head, *settings, ""]))

    def start(self, command, *settings):
        """Starts it.service on the machine, and waits until systemd takes it for ready."""
        variables = (f"Environment='{k}={v}'" for k, v in self.machine.environment().items())
        start = "ExecStart=" + " ".join(f"'{word}'" for word in command)
        place = f"WorkingDirectory={self.machine.root}", "Slice=-.slice", "TimeoutSec=60"
        self.install("service", start, *place, *variables, *settings)
        self.control("daemon-reload")
        result = self.control("start", "it")
        assert result.returncode == 0, result.stderr + self.journal()


def new_cgroup():
    """Below this process's own, since a manager takes over all that is in its cgroup."""
    mounts = call(need_program("findmnt"), "--types=cgroup2", "--noheadings", "--output=TARGET")
    own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
    group = Path(mounts.split()[0], own, f"gpuvet-test-{os.getpid()}")
    group.mkdir()
    return group


@contextlib.contextmanager
def manager(machine):
    program = Path("/lib/systemd/systemd")
    need(program.exists(), "systemd")
    try:
        group = new_cgroup() if os.geteuid() == 0 else pytest.skip("a manager needs root")
    except OSError as error:
        pytest.skip(f"this system gives no cgroup: {error}")
    units = machine.root / "units"
    units.mkdir()
    (units / "idle.target").write_text("[Unit]\nDefaultDependencies=no\n")
    spaces = "--cgroup --mount --pid --net --ipc --fork --kill-child --mount-proc"
    enter = f'echo 0 >"$0/cgroup.procs" && exec unshare {spaces} "$@"'
    variables = {"XDG_RUNTIME_DIR": "/run/manager", "SYSTEMD_UNIT_PATH": str(units)}
    process = subprocess.Popen(
        ["sh", "-c", enter, group, "sh", "-c", BOOT, program],
        env={"PATH": os.environ["PATH"], "HOME": str(units), **variables},
    )
    try:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        first = int(eventually(children.read_text))
        # Before this, /run may still be the host's.
        assert eventually(Path(f"/proc/{first}/root/run/manager/systemd/private").exists)
        yield Manager(machine, first)
    finally:
        process.kill()
        process.wait()
        eventually(lambda: "populated 0" in (group / "cgroup.events").read_text())
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)
