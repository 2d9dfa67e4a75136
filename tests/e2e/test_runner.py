"""Children are watched, bounded and blamed as the manual says."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from rig import REPOSITORY, compile_program, slight
from rig.background import eventually
from rig.report import driver
from rig.slight import loads

CARD = "name=Card,uuid=a0,pci=0000:03:00.0"


def most_at_once(machine):
    steps = [1 if event.what == "load" else -1 for event in machine.events()]
    return max(itertools.accumulate(steps))


@pytest.mark.parametrize("mode", ["poll", "chatter"])
def test_polling_and_output_are_not_progress(machine, mode):
    slight.add(machine, "stuck", mode)
    stuck = driver(machine.scan("--timeout", "1"), "stuck.so")
    assert (stuck["status"], stuck["stage"]) == ("timeout", "load")
    assert stuck["detail"] == "no progress for 1 s"


def test_a_spinning_driver_gets_the_busy_timeout(machine):
    machine.opencl("spinner", driver="fault=platforms:spin")
    spinner = driver(machine.scan("--busy-timeout", "1"), "spinner.so")
    assert (spinner["status"], spinner["stage"]) == ("timeout", "enumerate")
    assert spinner["detail"] == "still busy after 1 s"


def test_slow_is_not_broken(machine):
    """https://github.com/Luce-Org/lucebox/pull/100"""
    machine.vulkan("slow", CARD, driver="slow=3")
    (device,) = machine.scan("--timeout", "2")["devices"]
    assert device["routes"][0]["status"] == "ok"


def test_a_shortage_beside_others_is_retried_alone(machine):
    library = slight.add(machine, "crowded", "crowded")
    assert driver(machine.scan(), "crowded.so")["status"] == "busy"
    library.with_suffix(".so.seen").unlink()
    slight.add(machine, "other")
    assert driver(machine.scan(), "crowded.so")["status"] == "no-devices"


@pytest.mark.parametrize(("command", "bound"), [("scan", 8), ("check", 2)])
def test_working_children_are_bounded(machine, command, bound):
    for number in range(3 * bound + 2):
        slight.add(machine, f"d{number}", "work")
    machine.gpuvet(command)
    # On an overloaded machine a starved child can pass for a stalled one.
    assert 2 <= most_at_once(machine) <= bound + 2


def test_being_stopped_condemns_no_child(machine):
    slight.add(machine, "waiting", "gate")
    command = machine.executable, "scan", "--json", "--timeout", "2"
    scan = machine.start(*command, stdout=subprocess.PIPE)
    assert eventually(machine.events)
    scan.send_signal(signal.SIGSTOP)
    time.sleep(2.5)
    scan.send_signal(signal.SIGCONT)
    time.sleep(0.2)
    (machine.root / "open").touch()
    report = json.loads(scan.communicate(timeout=60)[0])
    assert driver(report, "waiting.so")["status"] == "no-devices"
    assert loads(machine) == ["waiting"]


def test_an_interrupt_ends_the_children_and_keeps_no_verdict(machine):
    slight.add(machine, "waiting", "gate")
    scan = machine.start(machine.executable, "scan", "--timeout", "100")
    assert eventually(machine.events)
    child = machine.log.read_text().split()[0]
    scan.send_signal(signal.SIGINT)
    assert scan.wait(30) == -signal.SIGINT
    assert not os.path.exists(f"/proc/{child}")
    assert not list(machine.root.glob("cache/trials/*.trial"))


def test_a_bad_teardown_is_no_verdict(machine):
    machine.vulkan("crashes", CARD, driver="fault=exit:segv")
    machine.vulkan("hangs", "name=Other,uuid=b0,pci=0000:04:00.0", driver="fault=exit:hang")
    first, second = machine.record()["trials"][:2]
    assert [first["teardown"], second["teardown"]] == ["SIGSEGV", "still running after 2 s"]
    assert [trial["sightings"][0]["status"] for trial in (first, second)] == ["ok", "ok"]


def test_noise_and_a_daemon_hold_nothing_up(machine):
    machine.vulkan("noisy", CARD, driver="noise=8,daemon=1000")
    trial = machine.record()["trials"][0]
    assert trial["sightings"][0]["status"] == "ok"
    assert 0 < len(trial["output"]) <= 2048


@pytest.mark.parametrize(
    ("probe", "reason"),
    [("/nonexistent", "cannot start /nonexistent"), (shutil.which("false"), "exit status 1")],
)
def test_a_probe_that_cannot_start_condemns_nothing(machine, probe, reason):
    slight.add(machine, "sound")
    sound = driver(machine.scan(env={"GPUVET_PROBE": probe}), "sound.so")
    assert sound["status"] == "untested"
    assert reason in sound["detail"]
    assert not list(machine.root.glob("cache/trials/*.trial"))


def test_a_renamed_gpuvet_is_its_own_probe(machine):
    slight.add(machine, "sound")
    renamed = machine.install(machine.executable, "bin/vet-0.1")
    machine.install(shutil.which("false"), "bin/gpuvet")
    report = json.loads(machine.execute(renamed, "scan", "--json").out)
    assert driver(report, "sound.so")["status"] == "no-devices"


@pytest.fixture
def host(machine):
    yyjson = next(machine.executable.parent.glob("libgpuvet_yyjson.a"), "-lyyjson")
    flags = f"-I{REPOSITORY}/include", machine.executable.with_name("libgpuvet.a"), yyjson
    return machine.install(compile_program("progress_host.c", *flags, "-ldl"), "bin/gpuvet")


def test_a_host_called_gpuvet_is_not_taken_for_the_probe(machine, host):
    slight.add(machine, "sound")
    machine.install(shutil.which("false"), "gpuvet")
    sound = driver(
        json.loads(machine.execute(host, env={"PATH": f".::{host.parent}"}).out), "sound.so"
    )
    assert (sound["status"], sound["detail"]) == (
        "untested",
        "the gpuvet executable was not found beside the program or on PATH",
    )
    found = machine.execute(host, env={"PATH": f"{host.parent}:{machine.executable.parent}"})
    assert driver(json.loads(found.out), "sound.so")["status"] == "no-devices"


def test_progress_names_what_is_awaited_and_ends_once(machine, host):
    slight.add(machine, "slow\x1b", "gate")
    env = {"GPUVET_PROBE": machine.executable, "GPUVET_TIMEOUT": "100"}
    log = machine.root / "calls"
    with log.open("w") as errors:
        process = machine.start(host, env=env, stdout=subprocess.DEVNULL, stderr=errors)
    assert eventually(lambda: log.read_text().count(r" slow\x1b.so (loading)") >= 5)
    (machine.root / "open").touch()
    assert process.wait(60) == 0
    calls = [line.split(" ", 1) for line in log.read_text().splitlines()]
    seconds, phrases = zip(*calls, strict=True)
    assert phrases.index("over") == len(phrases) - 1
    longest = max(seconds, key=float)  # the seconds start anew with the next child
    assert seconds.index(longest) <= 12 * float(longest) + 3, "about ten calls a second at the most"
    assert machine.execute(host, env=env).err == ""


def test_few_descriptors_only_cost_time(machine):
    for number in range(6):
        slight.add(machine, f"d{number}", "nap")
    result = machine.execute("sh", "-c", 'ulimit -n 22; exec "$0" --json', machine.executable)
    report = json.loads(result.out)
    assert {driver(report, f"d{number}.so")["status"] for number in range(6)} == {"no-devices"}


def test_a_driver_that_closes_the_channel_is_not_said_to_exit(machine):
    slight.add(machine, "closer", "closer")
    found = driver(machine.scan(), "closer.so")
    assert found["hidden"] and "closed descriptors that were not its own" in found["summary"]


def test_verbose_gives_one_line_a_trial(machine):
    slight.add(machine, "one", "tell")
    slight.add(machine, "two", "tell")
    for how in " ms)", "(cached)":
        said = [line for line in machine.gpuvet("scan", "--verbose").said if how in line]
        assert len(said) == 2
        assert any("two.so" in line and "crashed in load (SIGABRT)" in line for line in said)
