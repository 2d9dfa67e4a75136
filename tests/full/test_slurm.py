"""The example HealthCheckProgram, run by a real one-node Slurm that listens on loopback only."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess

import pytest

from rig import REPOSITORY, need, need_program
from rig.background import eventually

GOOD = "name=Good,pci=0000:03:00.0"
OTHER = "name=Other,pci=0000:04:00.0"

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
SlurmctldLogFile={root}/slurmctld.log
SlurmdLogFile={root}/slurmd.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MailProg=/bin/true
ReturnToService=2
HealthCheckProgram={root}/gpuvet-health
HealthCheckInterval=2
NodeName=node1 NodeHostname={host} NodeAddr={address} CPUs=1
PartitionName=all Nodes=node1 Default=YES
"""


def free_ports(address):
    with socket.socket() as first, socket.socket() as second:
        first.bind((address, 0))
        second.bind((address, 0))
        return first.getsockname()[1], second.getsockname()[1]


class Cluster:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.root
        host = socket.gethostname().split(".")[0]
        # Slurm can be made to listen on no other address than that of the host's name.
        address = socket.gethostbyname(socket.gethostname())
        need(address.startswith("127."), "a host name that resolves to loopback")
        facts = {"host": host, "address": address, "user": getpass.getuser(), "root": self.root}
        (self.root / "slurm.conf").write_text(SLURM_CONF.format(ports=free_ports(address), **facts))
        machine.env["SLURM_CONF"] = str(self.root / "slurm.conf")
        shutil.copy(REPOSITORY / "examples/fleet/gpuvet-health", self.root)
        self.configure("--expect 2")

    def configure(self, options):
        """slurmd gives the script no environment, so the machine's goes in its settings."""
        lines = [f"export {name}={shlex.quote(value)}" for name, value in self.machine.env.items()]
        lines += [
            f"gpuvet={self.machine.executable}",
            f"options='--for {self.machine.program} {options}'",
            f"trap 'echo >>{self.root}/checks' EXIT",
        ]
        (self.root / "draft").write_text("\n".join(lines) + "\n")
        (self.root / "draft").rename(self.root / "gpuvet-health.conf")
        (self.root / "checks").touch()

    def start(self):
        key = self.root / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        files = [
            f"--{what}-file={self.root}/munge.{what}" for what in ("key", "pid", "seed", "log")
        ]
        files.append(f"--socket={self.root}/munge.socket")
        # --force: munged would otherwise insist that every user can reach its socket.
        munged = need_program("munged"), "--foreground", "--force"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.machine.start(*munged, *files, **quiet)
        assert eventually((self.root / "munge.socket").exists)
        for folder in "state", "spool":
            (self.root / folder).mkdir()
        self.machine.start(need_program("slurmctld"), "-D", **quiet)
        self.machine.start(need_program("slurmd"), "-D", "-N", "node1", **quiet)

    def node(self):
        """The node's state and reason."""
        return self.machine.execute(need_program("sinfo"), "-h", "-o", "%T %E").out.strip()

    def wait_for_node(self, start):
        assert eventually(lambda: self.node().startswith(start), 120), self.node()

    def wait_for_checks(self):
        """Until a check has both begun and ended."""
        checks = self.root / "checks"
        before = checks.stat().st_size
        assert eventually(lambda: checks.stat().st_size >= before + 3, 120)


@pytest.fixture
def cluster(machine):
    machine.ggml("hip", GOOD, OTHER)
    made = Cluster(machine)
    made.start()
    made.wait_for_node("idle")
    return made


def test_a_node_is_drained_with_the_reason_and_resumed(machine, cluster):
    cluster.wait_for_checks()
    assert cluster.node() == "idle none"

    machine.ggml("hip", GOOD, OTHER + ",fault=wrong")
    cluster.wait_for_node("drained gpuvet: DEGRADED: 1 usable accelerator, 2 expected; Other")

    cluster.configure("--no-such-option")
    machine.ggml("hip", GOOD, OTHER)
    cluster.wait_for_checks()
    assert cluster.node().startswith("drained gpuvet:")
    cluster.configure("--expect 2")
    cluster.wait_for_node("idle")

    drain = "update", "NodeName=node1", "State=DRAIN", "Reason=new fans"
    assert machine.execute(need_program("scontrol"), *drain).status == 0
    cluster.wait_for_checks()
    machine.ggml("hip", GOOD)
    cluster.wait_for_checks()
    assert cluster.node() == "drained new fans"
