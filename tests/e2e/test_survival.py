"""gpuvet when it is itself short of something, is killed, or is started among untrusted files.

The sweeps here take a sample. tests/full/test_sweeps.py has them whole.
"""

import json
import signal

import pytest

import rig
from rig import scarce
from rig.background import eventually, processes_in
from rig.report import GOOD


@pytest.mark.parametrize(
    ("check", "most"),
    [
        (scarce.check_scan, 10),
        (scarce.check_probes, 15),
        (scarce.check_cached_run, 100),
        (scarce.check_replay, 100),
    ],
)
def test_allocations_fail_in_turn(machine, check, most):
    check(scarce.fit_out(machine), most=most)


def test_killed_at_any_moment(machine):
    machine.executable = machine.install(scarce.build(machine.executable), "scarce/gpuvet")
    machine.opencl("bad", driver="fault=platforms:abort")
    arguments = "run", "--", "sh", "-c", 'echo "$OCL_ICD_VENDORS"; ls "$OCL_ICD_VENDORS"'
    wanted, kills = machine.gpuvet(*arguments), 0
    assert wanted.out.startswith(f"{machine.root}/.local/state/")
    for number, result in scarce.sweep(machine, "life", arguments, cold=True):
        kills += result.status == -signal.SIGKILL
        assert eventually(lambda: not processes_in(machine)), number
        after = machine.gpuvet(*arguments)
        assert (after.status, after.out) == (0, wanted.out), number
    assert kills > 10


def assert_nothing_wrong_was_kept(machine):
    assert list(scarce.verdicts(machine.gpuvet("scan", "--json").out).values()) == ["no-devices"]


@pytest.mark.parametrize("at", [1, 2])
def test_no_process_can_be_started(machine, at):
    machine.executable = machine.install(scarce.build(machine.executable), "scarce/gpuvet")
    machine.opencl("empty", driver="fault=platforms:error")
    env = {"SCARCE": "processes", "SCARCE_AT": at}
    assert [entry["status"] for entry in machine.scan(env=env)["drivers"]] == ["untested"]
    result = machine.gpuvet("run", "--", "printenv", "OCL_ICD_VENDORS", env=env)
    assert (result.status, result.out) == (0, f"{machine.root}/vendors\n")
    assert any("Resource temporarily unavailable" in line for line in result.said)
    assert_nothing_wrong_was_kept(machine)


def test_descriptors_run_out(machine):
    machine.opencl("empty", driver="fault=platforms:error")
    seen = set()
    for limit in range(4, 32):
        scarce.forget(machine)
        limited = "sh", "-c", f'ulimit -n {limit}; exec "$@"', "sh", machine.executable
        result = machine.execute(*limited, "run", "--", "printenv", "OCL_ICD_VENDORS")
        assert (result.status, result.out) == (0, f"{machine.root}/vendors\n"), limit
        seen |= set(scarce.verdicts(machine.execute(*limited, "scan", "--json").out).values())
        assert_nothing_wrong_was_kept(machine)
    assert seen == {"untested", "no-devices"}


def loaded_by(machine, *arguments, env=None, cwd=None):
    """The libraries whose code ran, in gpuvet or in any child."""
    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": machine.root / "loader", **(env or {})}
    result = machine.gpuvet(*arguments, env=env, cwd=cwd)
    assert result.status == 0, result.err
    logs = list(machine.root.glob("loader.*"))
    lines = [line for log in logs for line in log.read_text().splitlines()]
    for log in logs:
        log.unlink()
    return {line.split("calling init: ")[1] for line in lines if "calling init: " in line}


@pytest.mark.parametrize("entries", [":/usr/share", "/usr/share:", ".", "../here", "/usr/share;."])
def test_plain_scan_loads_nothing_from_the_current_folder(machine, entries):
    machine.vulkan("empty", driver="fault=enumerate:error")
    machine.pocl()
    (machine.root / "vendors/bare.icd").write_text("libbare.so\n")
    bait = rig.compile_library("fault_vk_layer.c")
    names = "cuda.so.1 amdhip64.so.6 ze_loader.so.1 vulkan.so.1 OpenCL.so.1 vulkan_lvp.so"
    for name in f"{names} pocl.so.2 bare.so ggml.so ggml-base.so ggml-cuda.so".split():
        machine.install(bait, f"here/lib{name}")
    for root in "here", "here/.config":
        layers = f"{root}/vulkan/implicit_layer.d"
        machine.install(bait, f"{layers}/fault_vk_layer.so")
        machine.install(rig.source("fault_vk_layer.json"), f"{layers}/layer.json")
    lists = "LD_LIBRARY_PATH", "XDG_DATA_DIRS", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "ROCM_PATH"
    env = {**dict.fromkeys(lists, entries), "HOME": entries, "XDG_CONFIG_HOME": None}
    loaded = loaded_by(machine, "scan", env=env, cwd=machine.root / "here")
    assert any("/libpocl.so" in path for path in loaded)
    assert not [path for path in loaded if not path.startswith("/") or "/here/" in path]


def test_replay_loads_starts_and_writes_nothing(machine):
    machine.ggml("hip", GOOD)
    machine.opencl("bad", driver="fault=platforms:segv")
    options = "--for", machine.program, "--check", "touch checked"
    assert machine.gpuvet("record", *options, "record.json").status == 0
    (machine.root / "checked").unlink()
    scarce.forget(machine)
    own = loaded_by(machine, "--version")
    for command in "scan", "env", "explain":
        assert loaded_by(machine, command, "--replay", "record.json", *options[2:]) == own
    report = json.loads(machine.gpuvet("scan", "--json", "--replay", "record.json").out)
    assert "OCL_ICD_VENDORS" in report["env"]
    assert not (machine.root / "cache").exists() and not (machine.root / "checked").exists()
