"""`gpuvet run --watch` as the main process of a service, under the real systemd."""

import socket
import sys

import pytest

from rig import systemd
from rig.background import eventually, processes_in
from rig.deaths import FAULT
from rig.machine import completion_arguments

A, B = "0000:03:00.0", "0000:0e:00.0"
# It logs its signals, and is slow to end so that a second SIGTERM would show.
SERVICE = """
import os, signal, socket, subprocess, time
signals = {signal.SIGHUP, signal.SIGTERM}
helper = subprocess.Popen(["sleep", "600"])
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
address = os.environ["NOTIFY_SOCKET"].replace("@", "\\0", 1)
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.connect(address)
socket.send_fds(manager, [b"FDSTORE=1"], [os.pipe()[1]])
manager.send(b"READY=1\\nSTATUS=serving")
patience = 600
while got := signal.sigtimedwait(signals, patience):
    print("got", signal.Signals(got.si_signo).name, flush=True)
    patience = 0.5 if got.si_signo == signal.SIGTERM else patience
helper.kill()
"""


@pytest.fixture
def manager(machine):
    machine.env["GPUVET_QUICK"] = "yes"
    machine.ggml("cuda", f"name=Good,pci={A}", f"name=Bad,pci={B},trap=abort/graphs:300")
    (machine.root / "service.py").write_text(SERVICE)
    with systemd.manager(machine) as running:
        yield running


def watched(machine, *command, how="--watch"):
    return machine.executable, "run", how, "--for", machine.program, "--", *command


def test_a_crash_loop_ends_with_the_third_death(machine, manager):
    long_run = *completion_arguments("f32"), "-n", 400, "-c", 512, "--ignore-eos"
    command = machine.executable, "run", "--watch", "--", machine.program, *long_run
    manager.start(command, "Restart=always", "RestartSec=1")
    assert eventually(lambda: "skipping Bad" in manager.journal()), manager.journal()
    machine.log.unlink(missing_ok=True)  # perhaps with this start's line, so the next may be needed
    assert eventually(lambda: machine.used() and manager.show("SubState") == "auto-restart")
    assert manager.show("Result") == "success" and machine.used() == {f"cuda {A}"}
    assert manager.journal().count(" died (SIGABRT) on ") in (2, 3)


@pytest.mark.parametrize("mode", ["control-group", "mixed", "process"])
def test_a_service_gets_ready_reloads_and_stops(machine, manager, mode):
    settings = "Type=notify", "FileDescriptorStoreMax=1", "ExecReload=sh -c 'kill -HUP $MAINPID'"
    command = watched(machine, sys.executable, "service.py", how="--restart")
    manager.start(command, f"KillMode={mode}", "TimeoutStartSec=20", *settings)
    assert (manager.show("StatusText"), manager.show("NFileDescriptorStore")) == ("serving", "1")
    manager.control("reload", "it")
    assert eventually(lambda: "got SIGHUP" in manager.journal())
    manager.control("stop", "it")
    assert manager.show("Result") == "success" and eventually(lambda: not processes_in(machine))
    assert manager.journal().count("got SIGTERM") == 1


def test_a_killed_main_process_leaves_nothing_where_systemd_would(machine, manager):
    manager.start(watched(machine, sys.executable, "service.py"), "Type=notify", "KillMode=process")
    manager.control("kill", "--signal=KILL", "--kill-who=main", "it")
    assert eventually(lambda: not processes_in(machine))


def test_a_socket_is_handed_to_the_program_at_each_restart(machine, manager):
    (machine.root / "answer.py").write_text(
        "import os, socket\n"
        "assert os.environ['LISTEN_PID'] == os.environ['SYSTEMD_EXEC_PID'] == str(os.getpid())\n"
        "socket.socket(fileno=3).accept()[0].send(b'here')\n"
    )
    (machine.root / "serve").write_text(
        f"test -e died && exec {sys.executable} answer.py\ntouch died; {FAULT}; exit 1\n"
    )
    manager.install("socket", f"ListenStream={machine.root}/door")
    manager.start(watched(machine, "sh", "serve", how="--restart"), "Sockets=it.socket")
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        client.connect(str(machine.root / "door"))
        assert client.recv(4) == b"here"
    assert manager.show("NRestarts") == "0" and "restarting in 1 s" in manager.journal()
