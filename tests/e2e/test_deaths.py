"""Cards that pass their checks, and end the program later."""

import copy
import json
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.request

import jsonschema
import pytest

from rig import REPOSITORY, parts
from rig.background import eventually, processes_in
from rig.deaths import FAULT, kill_at_each_moment, play, script_command
from rig.machine import completion_arguments

A, B = "0000:03:00.0", "0000:0e:00.0"
GOOD, BAD = f"name=Good,pci={A}", f"name=Bad,pci={B}"
ON_GOOD, ON_BOTH = {f"cuda {A}"}, {f"cuda {A}", f"cuda {B}"}
LATE = ",trap=abort/graphs:300"
LONG_RUN = "-n", 400, "-c", 512, "--ignore-eos"


@pytest.fixture
def machine(machine):
    machine.env["GPUVET_QUICK"] = "yes"
    return machine


def long_run(machine, *options):
    launcher = machine.executable, "run", *options, "--"
    return machine.execute(*launcher, machine.program, *completion_arguments("f32"), *LONG_RUN)


def deaths(machine):
    return {d["name"]: d["count"] for d in machine.scan("--for", machine.program).get("deaths", [])}


def test_a_card_that_goes_bad_after_its_check_is_left_at_once(machine):
    machine.ggml("cuda", GOOD, BAD + ",trap=segv/file:worn")
    machine.generate(ON_BOTH)
    (machine.root / "bin/worn").touch()
    result = machine.complete(machine.executable, "run", "--restart", "--")
    assert result.status == 0 and sum("restarting" in line for line in result.said) == 1
    assert any("(SIGSEGV) on Bad" in line and "fresh check" in line for line in result.said)
    machine.generate(ON_GOOD, names="skipping Bad")


def test_the_likely_cure_keeps_a_card_that_dies_only_in_a_long_run(machine):
    machine.ggml("cuda", GOOD + LATE + ",unless=GGML_CUDA_DISABLE_GRAPHS")
    assert long_run(machine, "--watch").status == -signal.SIGABRT
    result = long_run(machine)
    assert result.status == 0 and machine.used() == ON_GOOD
    assert "died once" in result.said[0] and "trying GGML_CUDA_DISABLE_GRAPHS=1" in result.said[0]


def test_builds_of_one_name_share_a_metric_that_tells_of_the_worst(machine):
    machine.ggml("cuda", GOOD, BAD)
    for _ in range(3):
        play(machine, f"{FAULT}; exit 7", "--watch")
    record = machine.record()
    for place in 0, 2:
        changed = copy.deepcopy(record)
        changed["lessons"][place]["death"]["build"] = "another"
        (machine.root / "two.json").write_text(json.dumps(changed))
        metrics = machine.gpuvet("check", "--replay", "two.json", "--prometheus", "-").out
        assert re.findall(r"^gpuvet_device_deaths.* (\d)$", metrics, re.M) == ["2"]


def test_a_card_is_set_aside_shown_recorded_and_forgotten(machine):
    machine.ggml("cuda", GOOD, BAD)
    for _ in range(3):
        assert play(machine, f"{FAULT}; exit 7", "--watch").status == 7
    shutil.rmtree(machine.root / "cache")
    machine.generate(
        ON_GOOD, names="skipping Bad (cuda): is set aside: llama-completion has died 3"
    )

    assert "unspecified launch failure" in " ".join(machine.gpuvet("explain").out.split())
    check = machine.gpuvet("check", "--for", machine.program, "--prometheus", "metrics")
    assert check.status == 1 and "set aside" in check.out
    labels = f'{{id="pci-{B}",name="Bad",program="llama-completion"}}'
    metrics = (machine.root / "metrics").read_text().splitlines()
    assert {f"gpuvet_device_deaths{labels} 3", f"gpuvet_device_set_aside{labels} 1"} < set(metrics)
    record = machine.record("--for", machine.program)
    jsonschema.validate(record, json.loads((REPOSITORY / "docs/record.schema.json").read_text()))

    assert machine.gpuvet("forget", "Good").status == 1
    assert machine.gpuvet("forget", "bad").err.count("forgotten") == 3
    machine.generate(ON_BOTH)
    assert machine.scan("--replay", "record.json")["env"]["CUDA_VISIBLE_DEVICES"] == "0"


def test_a_new_build_gets_a_new_chance(machine):
    backend = machine.ggml("cuda", GOOD, BAD)
    play(machine, f"{FAULT}; exit 1", "--watch")
    assert deaths(machine) == {"Bad": 1}
    backend.touch()
    assert deaths(machine) == {}


def test_no_other_cause_blames_or_restarts(machine):
    machine.ggml("cuda", GOOD, BAD)
    for arguments in ["--no-such-option"], ["-m", "absent.gguf"]:
        result = machine.gpuvet("run", "--restart", "--", machine.program, *arguments)
        assert result.status == 1 and "restarting" not in result.err
    told_to_stop = f"trap '{FAULT}; exit 9' INT; kill -INT $PPID"
    for script, status in [
        ("kill -SEGV $$", -11),
        (f"{FAULT}; exit 0", 0),
        (f"{FAULT}; kill -KILL $$", -9),
        (f"{told_to_stop}; while :; do sleep 0.05; done", 9),
    ]:
        result = play(machine, script, "--restart")
        assert result.status == status and "restarting" not in result.err, script
    assert deaths(machine) == {}


def test_the_kernels_log_names_the_card(machine):
    machine.ggml("cuda", GOOD, BAD)
    log, now = machine.root / "system/dev/kmsg", int(time.monotonic() * 1e6)
    log.parent.mkdir(parents=True)
    log.write_text(f"4,1,{now},-;NVRM: Xid (PCI:{A[:-2]}): 79, before the launch\n")
    line = f"4,2,{now},-;NVRM: Xid (PCI:{B[:-2]}): 79, GPU has fallen off the bus."
    result = play(machine, f"echo '{line}' >>{log}; kill -SEGV $$", "--watch")
    assert "the kernel said: NVRM: Xid" in result.err and deaths(machine) == {"Bad": 1}


def test_last_words_stay_text(machine):
    machine.ggml("cuda", GOOD)
    (machine.root / "words").write_bytes(b'CUDA error: $(touch ran) "%n\x1b]0;x\x07\xff\0 end\n')
    play(machine, "cat words >&2; exit 1", "--watch")
    for command in ("run", "--for", machine.program, "--", "true"), ("explain",), ("check",):
        result = machine.gpuvet(*command)
        assert "touch" in result.out + result.err and not {*"\x1b\x07"} & {*result.out, *result.err}
    assert not (machine.root / "ran").exists()


def test_a_full_card_is_left_for_now_and_not_remembered(machine):
    backend = machine.ggml("cuda", GOOD, BAD)
    machine.generate(ON_BOTH)
    settings = backend.with_name(f"{backend.name}.conf")
    roomy = settings.read_text()
    settings.write_text(roomy.replace(BAD, f"{BAD},taken=8192"))
    machine.generate(ON_GOOD, options=["--restart"], names="for want of room on Bad")
    settings.write_text(roomy)
    machine.generate(ON_BOTH)
    assert deaths(machine) == {}


def test_with_require_gpu_restarts_never_end_on_the_cpu(machine):
    """Also where nothing can be written down."""
    machine.ggml("cuda", GOOD)
    script = f"echo started; {FAULT}; exit 1"
    env = {"GPUVET_STATE_DIR": "/proc/none"}
    result = play(machine, script, "--restart", "--require-gpu", env=env)
    assert (result.status, result.out) == (125, "started\n" * 3)
    assert "later launches will not know" in result.err


def test_a_restart_reads_a_file_of_input_again(machine):
    machine.ggml("cuda", GOOD)
    (machine.root / "input").write_text("the caller's line\nquestion\n")
    script = f"cat; test -e died && exit; touch died; {FAULT}; exit 1"
    command = machine.executable, *script_command(machine, script, "--restart")
    result = machine.execute("sh", "-c", '{ read line; "$@"; } <input', "sh", *command)
    assert (result.status, result.out) == (0, "question\n" * 2)
    assert "read twice" not in result.err


@pytest.mark.parametrize(
    ("line", "lost"), [('echo a | "$@"', "on standard input"), ('"$@" <&- 7< <(:)', "/dev/fd/7")]
)
def test_a_restart_says_in_a_line_of_its_own_what_is_lost(machine, line, lost):
    machine.ggml("cuda", GOOD)
    script = f"test -e died && exit; touch died; {FAULT}; printf unfinished >&2; exit 1"
    command = machine.executable, *script_command(machine, script, "--restart")
    result = machine.execute("bash", "-c", line, "bash", *command)
    assert result.status == 0 and f"gpuvet: the pipe {lost} cannot be read twice" in result.err
    assert "unfinished\ngpuvet: llama-completion died" in result.err


def test_a_host_reports_a_death_and_asks_for_a_bench(machine):
    machine.ggml("cuda", GOOD, BAD)
    yyjson = next(machine.executable.parent.glob("libgpuvet_yyjson.a"), "-lyyjson")
    flags = f"-I{REPOSITORY}/include", machine.executable.with_name("libgpuvet.a"), yyjson
    host = parts.compile_program("learning_host.c", *flags, "-ldl")
    server = machine.llama("llama-server"), "-m", parts.model(), "-c", 128, "-t", 1
    result = machine.execute(host, machine.executable, *server, env={"MKL_NUM_THREADS": 1})
    assert result.status == 0, result.err
    assert result.out.splitlines() == [
        "cause 0, then Good Bad",
        "cause 2, then Good Bad",
        *["cause 1, then Good Bad"] * 2,
        "cause 1, then Good",
        "Good (cuda): correct yes, timed 1",
        "Bad (cuda): correct no, timed 0",
        "forgot 4, then Good Bad",
    ]


def test_a_signal_ends_the_pause_before_a_restart(machine):
    machine.ggml("cuda", GOOD)
    command = script_command(machine, f"{FAULT}; exit 1", "--restart")
    process = machine.start(machine.executable, *command, stderr=subprocess.PIPE)
    next(line for line in process.stderr if b"restarting" in line)
    process.terminate()
    assert process.wait(60) == -signal.SIGTERM
    assert eventually(lambda: not processes_in(machine))


def test_the_death_of_a_routers_engine_restarts_the_router(machine):
    machine.ggml("cuda", GOOD + LATE + ",unless=GGML_CUDA_DISABLE_GRAPHS")
    (machine.root / "models").mkdir()
    (machine.root / "models/tiny.gguf").symlink_to(parts.model())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    server = machine.llama("llama-server"), "--models-dir", "models", "--port", port, "-t", 1
    with (machine.root / "log").open("w") as log:
        launcher = machine.executable, "run", "--restart", "--"
        machine.start(*launcher, *server, "-c", 512, stdout=subprocess.DEVNULL, stderr=log)

    def answers():
        question = {"model": "tiny", "prompt": "a", "n_predict": 400, "ignore_eos": True}
        question |= {"temperature": 0, "grammar": "root ::= [a-z]*"}
        address = f"http://127.0.0.1:{port}/completion"
        try:
            with urllib.request.urlopen(address, json.dumps(question).encode(), 60) as reply:
                return json.load(reply)["tokens_predicted"] == 400
        except OSError:
            return False

    assert eventually(answers), (machine.root / "log").read_text()
    assert "died (its engine) on Good" in (machine.root / "log").read_text()


def test_killed_at_each_moment_of_remembering(machine):
    counts = kill_at_each_moment(machine)
    assert next(counts) == 0 and 1 in counts
