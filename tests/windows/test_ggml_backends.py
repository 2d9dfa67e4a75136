"""Backends that fail, in a program that loads them as plugins."""

import pytest
import windows_parts as parts
from windows_pc import shown, windows_path

from rig import docs
from rig.report import route

INCAPABLE = "name=iGPU,pci=0000:0e:00.0,type=igpu,trap=fail-fast/op:MUL_MAT/says:unknown error"
CARD = "name=Card,pci=0000:03:00.0"
ON_THE_CARD = (0, "computed on Card\nfinished\n")


@pytest.mark.parametrize("folder", ["app", "José 文件"])
def test_an_incapable_device_0_is_masked(pc, folder):
    program = pc.ggml_program(folder)
    pc.plugin(program, "hip", INCAPABLE, CARD)
    assert pc.full_status(program) == 0xC0000409

    result = pc.gpuvet("run", "--", program)

    assert (result.status, result.out) == ON_THE_CARD, result.err
    assert "aborted in a matrix multiply (ROCm error: unknown error)" in result.err
    report = pc.scan("--for", program)
    assert route(report, "iGPU", "hip")["status"] == "crashed"
    assert report["env"]["HIP_VISIBLE_DEVICES"] == "1"
    assert "ROCR_VISIBLE_DEVICES" not in report["env"]
    assert report["rehearsed"]


def test_a_mask_is_narrowed_by_the_rules_of_windows(pc):
    """There a mask does not reorder, and ROCR's is not read."""
    program = pc.ggml_program()
    other = "name=Other,pci=0000:21:00.0"
    pc.plugin(program, "hip", INCAPABLE, other, CARD)
    masks = {"hip_visible_devices": "2,0", "ROCR_VISIBLE_DEVICES": "1"}

    result = pc.gpuvet("run", "--", program, env=masks)

    assert (result.status, result.out) == ON_THE_CARD, result.err


@pytest.mark.parametrize("from_its_folder", [False, True])
def test_a_plugin_that_no_mask_hides_is_withheld(pc, from_its_folder):
    program = pc.ggml_program()
    pc.plugin(program, "hip", CARD)
    fatal = pc.plugin(program, "hexagon", driver="fault=start:segv")
    data = pc.install(parts.tool(), "app/rocblas/library/kernels.dat")
    assert pc.full_status(program) == 0xC0000005

    result = pc.gpuvet("run", "--", program, cwd=program.parent if from_its_folder else None)

    assert (result.status, result.out) == ON_THE_CARD, result.err
    assert fatal.exists()
    mirror = next((pc.folder / "cache").rglob("program.exe")).parent
    assert (mirror / "ggml.dll").samefile(program.parent / "ggml.dll")
    assert (mirror / "rocblas/library/kernels.dat").samefile(data)


def test_the_lines_in_the_docs_rescue_a_program(pc):
    program = pc.ggml_program()
    pc.plugin(program, "hip", INCAPABLE, CARD)
    program.rename(program.with_name("llama-server.exe"))
    pc.env["WINEPATH"] += f";{windows_path(pc.exe.parent)};{windows_path(program.parent)}"
    lines = "@echo off", *docs.commands("bat"), "llama-server.exe", ""
    (pc.folder / "typed.cmd").write_text("\n".join(lines), newline="\r\n")

    result = pc.run("cmd", "/c", "typed.cmd")

    assert (result.status, result.out) == (0, ON_THE_CARD[1] * 2), result.err


def test_cmd_evaluates_what_env_prints(pc):
    program = pc.ggml_program()
    pc.plugin(program, "hip", INCAPABLE, CARD)
    edits = pc.gpuvet("env", "--shell", "cmd", "--for", program).out
    (pc.folder / "edits.cmd").write_text(edits, newline="\r\n")
    (pc.folder / "under_plan.cmd").write_text("@call edits.cmd\n@%*\n", newline="\r\n")

    result = pc.run("cmd", "/c", "under_plan.cmd", program)

    assert (result.status, result.out) == ON_THE_CARD, result.err
    wanted = pc.gpuvet("run", "--ggml", program.parent, "--", pc.tool, "get", "GPUVET_ORIGINAL")
    given = pc.run("cmd", "/c", "under_plan.cmd", pc.tool, "get", "GPUVET_ORIGINAL")
    assert shown(given) == shown(wanted) != [None]
