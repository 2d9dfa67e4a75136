"""A program under `gpuvet run` cannot tell, except by the devices that it sees."""

import http.client
import json
import os
import pty
import signal
import socket
import subprocess
import time

import pytest

from rig import docs, model
from rig.report import BAD, GOOD, THIRD, A, B, C

BROKEN = BAD + ",fault=mulmat:abort,fault=poison"


@pytest.fixture
def faulty(machine):
    """A machine on which gpuvet has children to run and an edit to make."""
    machine.opencl("bad", driver="fault=platforms:abort")
    return machine


def test_same_process(faulty):
    command = faulty.executable, "run", "--", "sh", "-c", "echo $$"
    process = faulty.start(*command, stdout=subprocess.PIPE)
    assert int(process.communicate()[0]) == process.pid


def test_arguments_arrive_untouched(faulty):
    words = ["", "two words", "--", "--help", "$HOME", "*", "'\"", "line\nbreak", "ü", "-dev", "X0"]
    result = faulty.gpuvet("run", "--", "printf", r"%s\0", *words)
    assert result.out.split("\0")[:-1] == words


def test_own_name_is_as_typed(faulty):
    assert faulty.gpuvet("run", "--", "cat", "/proc/self/cmdline").out.startswith("cat\0")


def test_standard_input_is_left_for_the_program(faulty):
    assert faulty.gpuvet("run", "--", "cat", stdin="all of it\n").out == "all of it\n"


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill $$", -15)])
def test_status_is_the_programs(faulty, script, status):
    assert faulty.gpuvet("run", "--", "sh", "-c", script).status == status


def unusual_signals():
    for ignored in signal.SIGHUP, signal.SIGCHLD:
        signal.signal(ignored, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.umask(0o027)


@pytest.mark.parametrize(
    "command",
    [
        ["grep", "-E", "^(Sig(Blk|Ign)|Umask|NoNewPrivs)", "/proc/self/status"],
        ["ls", "/proc/self/fd"],
        ["cat", "/proc/self/limits"],
        ["pwd"],
    ],
    ids=["signals", "descriptors", "limits", "folder"],
)
def test_inherited_state_is_unchanged(faulty, command):
    def output(*launcher):
        options = {"stdout": subprocess.PIPE, "preexec_fn": unusual_signals}
        return faulty.start(*launcher, *command, **options).communicate()[0]

    assert output(faulty.executable, "run", "--") == output() != b""


def test_environment_differs_only_by_the_plan(faulty):
    del faulty.env["GGML_NO_BACKTRACE"]
    edits = faulty.scan("--for", "env")["env"]
    entries = faulty.gpuvet("run", "--", "env", "-0").out.split("\0")[:-1]
    assert edits and dict(entry.split("=", 1) for entry in entries) == faulty.environment(edits)


def test_terminal_shows_the_wait_and_then_belongs_to_the_program(machine):
    machine.opencl("sleepy", driver="fault=platforms:hang")
    ours, theirs = pty.openpty()
    script = "test -t 0 && test -t 1 && test -t 2 && echo all terminals"
    command = machine.executable, "run", "--timeout", 4, "--", "sh", "-c", script
    machine.start(*command, env={"TERM": "xterm"}, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # EIO at its end
        while True:
            shown += terminal.read(4096)
    assert b"sleepy.so" in shown.split(b"\n")[0].rsplit(b"\r", 2)[0]
    assert shown.endswith(b"all terminals\r\n")


def test_one_line_for_each_thing_skipped_and_one_for_what_is_used(machine):
    machine.ggml("hip", BROKEN, GOOD)

    def said(*options):
        return machine.gpuvet("run", *options, "--", machine.program, "-m", "missing").said

    skipped, used = said()
    assert "skipping Bad" in skipped and "using Good" in used
    assert used not in said("--quiet")
    assert any("HIP_VISIBLE_DEVICES" in line for line in said("--verbose"))


@pytest.mark.parametrize(
    ("arguments", "env", "uses"),
    [
        (["-dev", "ROCm1"], {}, [A]),
        (["--device", "rocm2"], {}, [C]),
        (["-dev", "ROCm2,ROCm1"], {}, [A, C]),
        ([], {"LLAMA_ARG_DEVICE": "ROCm2"}, [C]),
        (["-dev", "ROCm1"], {"LLAMA_ARG_DEVICE": "ROCm2"}, [A]),
        (["-dev", "ROCm0"], {"HIP_VISIBLE_DEVICES": "2,0,1"}, [C]),
        (["-dev", "ROCm2"], {"HIP_VISIBLE_DEVICES": "2,0,1"}, [A]),
        (["-dev", "none"], {}, []),
    ],
    ids=str,
)
def test_device_names_mean_what_the_user_saw(machine, arguments, env, uses):
    machine.ggml("hip", BROKEN, GOOD, THIRD)
    machine.generate({f"hip {pci}" for pci in uses}, arguments=arguments, env=env)


@pytest.mark.parametrize(
    "wrapper",
    [
        ["--", "nice", "-n", "5", "timeout", "300", "env"],
        ["--for", "bin/llama-completion", "--", "env", "X=1"],
    ],
)
def test_program_behind_a_launcher_is_vetted_and_its_names_translated(machine, wrapper):
    machine.ggml("hip", BROKEN, GOOD, THIRD)
    result = machine.complete(machine.executable, "run", *wrapper, arguments=["-dev", "ROCm1"])
    assert (result.status, machine.used()) == (0, {f"hip {A}"}), result.err[-2000:]


def test_variables_given_to_env_are_planned_for(machine):
    machine.ggml("hip", BROKEN, GOOD, THIRD)
    edits = "-u", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES=0,1"
    launcher = machine.executable, "run", "--", "env", *edits
    result = machine.complete(*launcher, env={"ROCR_VISIBLE_DEVICES": "-1"})
    assert (result.status, machine.used()) == (0, {f"hip {A}"}), result.err[-2000:]


def test_program_starts_although_nobody_reads_the_errors(faulty):
    reader, writer = os.pipe()
    os.close(reader)
    process = faulty.start(faulty.executable, "run", "--", "sh", "-c", "exit 7", stderr=writer)
    os.close(writer)
    assert process.wait() == 7


def test_variables_set_behind_gpuvet_are_warned_of(machine):
    launcher = "nice", "env", "-i", "HIP_VISIBLE_DEVICES=1"
    result = machine.gpuvet("run", "--", *launcher, machine.program, "--help")
    assert "env is given -i" in result.said[0] and "no device is hidden" in result.said[0]


@pytest.mark.parametrize("words", ["-- bin/sudo", "-- nice bin/docker", "--for true bin/sudo"])
def test_a_command_that_drops_variables_is_warned_of(machine, words):
    docs.write_script(machine.root / words.split()[-1], "")
    result = machine.gpuvet("run", *words.split())
    assert result.status == 0 and "may still use every device" in result.err


def test_launcher_of_a_missing_program_fails_as_it_would_alone(machine):
    result = machine.gpuvet("run", "-q", "--", "nice", "no-such-program")
    assert (result.status, result.said, "nice: " in result.err) == (127, [], True)


def test_failed_device_that_the_user_names_is_used_with_a_warning(machine):
    machine.ggml("hip", GOOD, BAD + ",fault=wrong:quant")
    machine.generate({f"hip {B}"}, arguments=["-dev", "ROCm1"], names="Bad")


def post_when_ready(server, port, path, body):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        try:
            connection.request("POST", path, json.dumps(body))
            reply = connection.getresponse()
            if reply.status == 200:
                return json.load(reply)
        except ConnectionError:
            pass
        finally:
            connection.close()
        time.sleep(0.1)
    pytest.fail(f"the server never answered; status {server.poll()}")


def test_server_answers_and_stops_on_sigterm(machine):
    machine.ggml("hip", BROKEN, GOOD)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = machine.start(
        *(machine.executable, "run", "--", machine.llama("llama-server"), "-m", model()),
        *("--host", "127.0.0.1", "--port", port, "-t", 1),
    )
    request = {"prompt": "the quick brown fox", "n_predict": 4, "temperature": 0}
    answer = post_when_ready(server, port, "/completion", request)
    assert answer["tokens_predicted"] == 4 and answer["content"]
    assert machine.used("llama-server") == {f"hip {A}"}
    server.terminate()
    assert server.wait(60) == 0
