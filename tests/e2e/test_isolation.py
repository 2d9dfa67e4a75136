"""However a driver misbehaves, gpuvet names it, keeps the others and leaves nothing behind."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from rig.background import eventually, processes_in
from rig.report import BAD, GOOD, chosen, driver, route

# A loader creates its instance somewhere between loading a driver and listing its devices.
STAGES = {
    "load": {"load"},
    "instance": {"load", "enumerate"},
    "enumerate": {"enumerate"},
    "platforms": {"enumerate"},
    "device": {"context"},
    "context": {"context"},
    "pipeline": {"compile"},
    "submit": {"compute"},
    "compute": {"compile", "compute"},  # ggml compiles during its first computes
}
ENDINGS = {
    "segv": ({"crashed"}, "SIGSEGV"),
    "abort": ({"crashed"}, "SIGABRT"),
    "exit0": ({"crashed", "error"}, "exit"),
    "hang": ({"timeout"}, "no progress for"),
    "error": ({"error"}, "VK_ERROR_INITIALIZATION_FAILED|could not open the device"),
}


def assert_blamed(entry, fault):
    stage, action = fault.split(":")
    statuses, detail = ENDINGS[action]
    assert entry["status"] in statuses, entry
    assert entry["stage"] in STAGES[stage], entry
    assert re.search(detail, entry["detail"]), entry


@pytest.mark.parametrize(
    "fault", ["load:segv", "load:abort", "instance:abort", "enumerate:exit0", "enumerate:hang"]
)
def test_vulkan_driver_dies(machine, fault):
    machine.vulkan("bad", BAD, driver=f"fault={fault}")
    machine.vulkan("good", GOOD)
    report = machine.scan("--timeout", 2)
    assert_blamed(driver(report, "bad.so"), fault)
    assert chosen(report) == {"vulkan Good"}
    assert report["rehearsed"] and report["unhidden"] == []


@pytest.mark.parametrize(
    "fault", ["device:segv", "device:error", "pipeline:abort", "submit:exit0", "submit:hang"]
)
def test_vulkan_device_dies_and_its_sibling_is_still_checked(machine, fault):
    machine.vulkan("vk", f"{BAD},pci=0000:01:00.0,fault={fault}", GOOD)
    report = machine.scan("--timeout", 2)
    assert_blamed(route(report, "Bad", "vulkan"), fault)
    assert route(report, "Good", "vulkan")["status"] == "ok"
    assert chosen(report) == {"vulkan Good"}


@pytest.mark.parametrize("action", ["segv", "exit0", "hang"])
def test_opencl_driver_dies(machine, action):
    machine.opencl("bad", driver=f"fault=platforms:{action}")
    machine.opencl("good", GOOD)
    report = machine.scan("--timeout", 2)
    assert_blamed(driver(report, "bad.so"), f"platforms:{action}")
    assert chosen(report) == {"opencl Good"}


@pytest.mark.parametrize("fault", ["load:segv", "load:exit0", "load:hang"])
def test_ggml_plugin_dies_as_it_loads(machine, fault):
    """No mask helps here, so the file itself must be kept from the program."""
    machine.ggml("cuda", BAD, driver=f"fault={fault}")
    machine.ggml("hip", GOOD)
    machine.generate({"hip 0000:03:00.0"}, options=["--timeout", 2], names="libggml-cuda.so")
    report = machine.scan("--timeout", 2, "--for", machine.program)
    assert_blamed(driver(report, "libggml-cuda.so"), fault)


@pytest.mark.parametrize(
    "fault", ["context:segv", "context:error", "compute:exit0", "compute:hang"]
)
def test_ggml_device_dies(machine, fault):
    machine.ggml("hip", f"{BAD},fault={fault}", GOOD)
    report = machine.scan("--timeout", 2, "--for", machine.program)
    assert_blamed(route(report, "Bad", "hip"), fault)
    assert chosen(report) == {"hip Good"}


def test_noise_reaches_neither_the_report_nor_the_user(machine):
    machine.vulkan("loud", GOOD, driver="noise=8")
    result = machine.gpuvet("run", "--", "echo", "hello")
    assert (result.status, result.out) == (0, "hello\n")
    assert result.err.splitlines() == result.said
    report = machine.scan()
    assert [d["name"] for d in report["devices"]] == ["Good"]
    assert chosen(report) == {"vulkan Good"}


def test_daemon_that_holds_the_pipe_is_not_waited_for(machine):
    machine.vulkan("forks", GOOD, driver="daemon=120")
    process = machine.start(machine.executable, "scan", stdout=subprocess.PIPE)
    assert b"Good" in process.communicate(timeout=90)[0]
    assert chosen(machine.scan()) == {"vulkan Good"}
    assert eventually(lambda: not processes_in(machine))


@pytest.mark.parametrize("action", ["segv", "hang", "spin"])
def test_teardown_is_no_verdict(machine, action):
    """https://github.com/pytorch/pytorch/issues/160759"""
    machine.vulkan("vk", GOOD, driver=f"fault=exit:{action}")
    report = machine.scan()
    assert driver(report, "vk.so")["status"] == route(report, "Good", "vulkan")["status"] == "ok"
    assert report["env"] == {}
    assert eventually(lambda: not processes_in(machine))


def test_crashes_leave_no_core(machine):
    machine.vulkan("bad", BAD, driver="fault=enumerate:segv")
    script = 'ulimit -Sc "$(ulimit -Hc)"; ulimit -c; exec "$0" run -- sh -c "ulimit -c"'
    before, after = machine.execute("sh", "-c", script, machine.executable).out.split()
    assert before == after, "the program's own limit must stay"
    assert machine.events() and not list(machine.root.glob("core*"))


def test_program_inherits_no_child(machine):
    machine.vulkan("crashes", BAD, driver="fault=load:abort")
    machine.opencl("hangs", driver="fault=platforms:hang")
    machine.vulkan("good", GOOD, driver="fault=exit:hang")
    program = "exec ps -o pid=,stat=,args= --ppid $$"
    result = machine.gpuvet("run", "--timeout", 1, "--", "sh", "-c", program)
    assert (result.status, result.out) == (1, "")  # ps ends with 1 when it finds nothing


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_probes_do_not_outlive_gpuvet(machine, sent):
    machine.vulkan("hangs", BAD, driver="fault=enumerate:hang")
    machine.opencl("hangs-too", GOOD, driver="fault=platforms:hang")
    process = machine.start(
        *(machine.executable, "run", "--timeout", 300, "--", "touch", "started"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually(lambda: len(machine.events()) >= 2)
    loaded = Path(f"/proc/{process.pid}/maps").read_text()
    assert not any(name in loaded for name in ("hangs", "libvulkan", "libOpenCL"))
    os.kill(process.pid, sent)
    assert process.wait(60) == -sent
    assert eventually(lambda: not processes_in(machine))
    assert not (machine.root / "started").exists()
