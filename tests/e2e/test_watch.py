"""A program under `gpuvet run --watch` has a parent, and must hardly notice."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from rig import need_program
from rig.background import eventually, processes_in

# It names each signal, and ends with the first byte of its input.
LISTENER = """
import os, signal
for name in "INT", "TERM", "HUP", "USR1", "USR2", "WINCH":
    signal.signal(signal.Signals["SIG" + name], lambda n, _: os.write(1, b"%d\\n" % n))
os.write(1, b"%d\\n" % os.getpid())
os.read(0, 1)
"""


def watched(machine, *command):
    return machine.executable, "run", "--quiet", "--watch", "--", *command


def start(machine, *command, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    return machine.start(*watched(machine, *command), **options)


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]


def read_until(terminal, end):
    text = b""
    while end not in text:
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 4096)
    return text


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 0", 0), ("exit 42", 42), ("kill $$", -15), ("kill -KILL $$", -9), ("kill -11 $$", -11)],
)
def test_status_is_the_programs(machine, script, status):
    assert machine.execute(*watched(machine, "sh", "-c", script)).status == status


def test_a_program_that_cannot_start_has_the_shells_statuses(machine):
    (machine.root / "bad").write_text("#!/no/such/shell\n")
    (machine.root / "bad").chmod(0o755)
    for program in "no-such-program", "./bad", "/etc/passwd":
        plain = machine.gpuvet("run", "--quiet", "--", program)
        assert machine.execute(*watched(machine, program)) == plain
        assert plain.status in (126, 127)


def test_it_stays_the_parent_and_leaves_input_and_output_alone(machine):
    process = start(machine, "sh", "-c", "echo $PPID; readlink /proc/$$/fd/1; cat")
    pipe = os.readlink(f"/proc/self/fd/{process.stdout.fileno()}")
    assert process.communicate(b"input")[0].decode() == f"{process.pid}\n{pipe}\ninput"


def test_errors_pass_whole_and_in_order_to_a_slow_reader(machine):
    data = os.urandom(3 << 20)
    (machine.root / "noise").write_bytes(data)
    process = start(machine, "sh", "-c", "cat noise >&2; exit 3", stderr=subprocess.PIPE, bufsize=0)
    assert b"".join(iter(lambda: process.stderr.read(999), b"")) == data
    assert process.wait() == 3


def test_one_log_for_both_streams_keeps_its_order(machine):
    script = "for i in $(seq 500); do echo $i; echo $i. >&2; done"
    process = start(machine, "sh", "-c", script, stderr=subprocess.STDOUT)
    assert process.communicate()[0].decode() == "".join(f"{i}\n{i}.\n" for i in range(1, 501))


def test_a_reader_that_has_gone_is_the_programs_to_meet(machine):
    process = start(machine, "sh", "-c", "read go; exec yes >&2", stderr=subprocess.PIPE)
    process.stderr.close()
    process.stdin.close()
    assert process.wait(60) == -signal.SIGPIPE


def test_what_the_program_leaves_running_can_still_write(machine):
    script = "exec 3<&0; (read go <&3; echo late >&2) & exit 5"
    process = start(machine, "sh", "-c", script, stderr=subprocess.PIPE)
    assert process.wait(60) == 5
    assert process.communicate(b"go\n")[1] == b"late\n"
    assert eventually(lambda: not processes_in(machine))


def unusual_state():
    for ignored in signal.SIGHUP, signal.SIGCHLD:
        signal.signal(ignored, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.close(0)


@pytest.mark.parametrize(
    "command", [["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]]
)
def test_inherited_state_is_unchanged(machine, command):
    def output(*words):
        options = {"stdout": subprocess.PIPE, "preexec_fn": unusual_state}
        return machine.start(*words, **options).communicate()[0]

    assert output(*watched(machine, *command)) == output(*command) != b""


def test_systemds_sockets_are_the_programs(machine):
    command = watched(machine, "sh", "-c", 'test "$LISTEN_PID" = $$')
    assert machine.execute("sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *command).status == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to gpuvet", "to its group"])
def test_each_signal_arrives_once(machine, send):
    process = start(machine, sys.executable, "-c", LISTENER)
    process.stdout.readline()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1:
        send(process.pid, number)
        assert int(process.stdout.readline()) == number
        # This one passes through gpuvet, after any second copy of the first.
        os.kill(process.pid, signal.SIGUSR2)
        assert int(process.stdout.readline()) == signal.SIGUSR2
    assert (process.communicate(b"x")[0], process.returncode) == (b"", 0)


def test_a_terminal_stays_one_with_its_size_and_job_control(machine):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    machine.start(
        *(need_program("bash"), "--norc", "-i"),
        env={"PS1": "ready>", "TERM": "dumb"},
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **streams,
    )
    (machine.root / "job.py").write_text(
        "import os, signal, sys\n"
        "signal.signal(signal.SIGWINCH, lambda *_: os.write(2, b'%d columns\\n' % "
        "os.get_terminal_size(2).columns))\n"
        "print(all(map(os.isatty, range(3))), 'terminals', file=sys.stderr)\n"
        "while True: print(input().upper(), file=sys.stderr)\n"
    )
    read_until(ours, b"ready>")
    os.write(ours, " ".join(map(str, watched(machine, sys.executable, "job.py\n"))).encode())
    read_until(ours, b"True terminals\r\n")
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 30, 123, 0, 0))
    read_until(ours, b"123 columns")
    os.write(ours, b"\x1a")
    assert b"Stopped" in read_until(ours, b"ready>")
    os.write(ours, b"fg; echo status $?.\n")
    read_until(ours, b"job.py\r\n")
    os.write(ours, b"awake\n")
    read_until(ours, b"AWAKE")
    os.write(ours, b"\x03")
    read_until(ours, b"ready>")
    os.write(ours, b"echo status $?.\n")
    read_until(ours, b"status 130.")
    os.close(ours)
    os.close(theirs)


def test_no_process_outlives_a_gpuvet_that_is_killed(machine):
    script = "(setsid sleep 600 >/dev/null 2>&1 &); sleep 600 & echo started; wait"
    process = start(machine, "sh", "-c", script)
    process.stdout.readline()
    process.kill()
    assert eventually(lambda: not processes_in(machine))


def test_it_never_wakes_while_the_program_is_quiet(machine):
    def switches():
        status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        return [line for line in status if "ctxt_switches" in line]

    def stays_asleep():
        before = switches()
        machine.execute("sleep", "1.2")
        return state(process.pid) == "S" and switches() == before

    process = start(machine, "sh", "-c", "echo started; read go")
    process.stdout.readline()
    assert eventually(stays_asleep, seconds=10)


def test_as_a_containers_first_process_it_reaps_and_obeys(machine):
    container = need_program("unshare"), "--map-root-user", "--pid", "--fork", "--mount-proc"
    if machine.execute(*container, "true").status != 0:
        pytest.skip("this kernel gives no process namespace")
    script = (
        "o=$(true & echo $!); while test -e /proc/$o; do sleep 0.1; done; kill 1; exec sleep 60"
    )
    assert machine.execute(*container, *watched(machine, "sh", "-c", script)).status == 143
