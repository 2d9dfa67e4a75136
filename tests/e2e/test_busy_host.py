"""The library inside a threaded program that handles its own children."""

import json
import subprocess

import pytest

import rig
from rig.background import eventually, processes_in
from rig.report import BAD, GOOD, chosen, driver, route

CANCELLED = 5


@pytest.fixture(scope="module")
def host(gpuvet_path):
    build = gpuvet_path.parent
    flags = f"-I{rig.REPOSITORY}/include", f"-L{build}", "-lgpuvet", f"-Wl,-rpath,{build}"
    return rig.compile_program("busy_host.c", *flags)


def answers(text):
    return [json.loads(part) for part in text.split("\f")[:-1]]


@pytest.mark.parametrize("mode", ["ignore", "reap"])
def test_host_with_its_own_sigchld_handling_loses_nothing(machine, host, mode):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort", GOOD)
    machine.opencl("bad", driver="fault=platforms:segv")
    result = machine.execute(host, mode, machine.program)
    assert (result.status, result.err, len(answers(result.out))) == (0, "", 3)
    for report in answers(result.out):
        assert driver(report, "bad.so")["detail"] == "SIGSEGV"
        assert route(report, "Bad", "hip")["status"] == "crashed"
        assert chosen(report) == {"hip Good"}


def test_cancelling_from_another_thread_ends_the_probes(machine, host):
    machine.opencl("hangs", driver="fault=platforms:hang")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = machine.start(host, "cancel", "true", **pipes)
    assert eventually(machine.events)
    assert answers(process.communicate(timeout=100)[0]) == [{"result": CANCELLED}] * 3
    assert process.returncode == 0 and not processes_in(machine)


def test_a_childs_environment_is_the_hosts_under_the_plan(machine, host):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort", GOOD)
    result = machine.execute(host, "apply", machine.program)
    assert result.status == 0, result.err
    for_child, applied = (set(part.splitlines()) for part in result.out.split("\f"))
    assert for_child == applied
    assert {"HIP_VISIBLE_DEVICES=1", f"HOME={machine.root}"} <= applied
