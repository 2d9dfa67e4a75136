"""A driver that kills whoever asks for OpenCL's platforms, and the OpenCL.dll that hides it."""

import re
from pathlib import Path

import pytest
import windows_parts as parts
from windows_pc import windows_path

from rig import REPOSITORY
from rig.parts import call
from rig.report import driver

FAIL_FAST = 0xC0000409


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("ships_loader", [False, True])
def test_the_program_finishes_on_the_sound_driver(pc, ships_loader):
    program = pc.ggml_program("Prögram 文件", links_opencl=True)
    if ships_loader:
        pc.install(parts.opencl_loader(), program.parent / "opencl.DLL")
    pc.opencl_driver("adreno", "platforms=fail-fast")
    pc.opencl_driver("sound")
    before = contents(program.parent)
    assert pc.full_status(program) == FAIL_FAST

    result = pc.gpuvet("run", "--", program)

    assert (result.status, result.out) == (0, "computed on sound\nfinished\n"), result.err
    assert "adreno.dll" in result.err and "0xC0000409" in result.err
    assert contents(program.parent) == before
    report = pc.scan("--for", program)
    assert (report["rehearsed"], report["unhidden"]) == (True, [])


@pytest.mark.parametrize("options", [[], ["--compute", "npu,cpu"]])
def test_the_npu_runs_where_the_only_driver_is_fatal(pc, options):
    program = pc.ggml_program(links_opencl=True)
    pc.plugin(program, "hexagon", "name=Hexagon")
    pc.opencl_driver("adreno", "platforms=fail-fast")

    result = pc.gpuvet("run", *options, "--", program)

    assert (result.status, result.out) == (0, "computed on Hexagon\nfinished\n"), result.err


def test_a_bad_device_is_hidden_and_its_driver_stays(pc):
    client = pc.install(parts.compiled("client.exe", "opencl_client.c"), "app/client.exe")
    path = pc.opencl_driver("shared")
    pc.install(parts.opencl_driver(), path, "name=Shared", "name=Bad,kernel=wrong", "name=Good")

    result = pc.gpuvet("run", "--", client, "OpenCL.dll")

    assert "Good: 42" in result.out and "cannot hide" not in result.err, result.err


def test_a_program_without_ggml_keeps_the_sound_driver(pc):
    client = pc.install(parts.compiled("client.exe", "opencl_client.c"), "app/client.exe")
    pc.opencl_driver("adreno", "platforms=fail-fast")
    pc.opencl_driver("sound")
    assert pc.full_status(client, "OpenCL.dll") == FAIL_FAST

    result = pc.gpuvet("run", "--", client, "OpenCL.dll")

    assert result.status == 0 and "sound: 42" in result.out, result.err


def test_a_filter_beside_gpuvet_is_not_taken_for_the_programs(pc):
    """The outer gpuvet starts the inner one from a mirror, which holds a filter."""
    program = pc.ggml_program(links_opencl=True)
    pc.opencl_driver("adreno", "platforms=fail-fast")

    result = pc.gpuvet("run", "--", pc.exe, "run", "--", program)

    assert (result.status, result.out) == (0, "finished\n"), result.err


def test_the_temporary_folder_serves_where_the_cache_cannot(pc):
    program = pc.ggml_program(links_opencl=True)
    pc.opencl_driver("adreno", "platforms=fail-fast")
    (pc.folder / "temp").mkdir()
    env = dict.fromkeys(["GPUVET_CACHE_DIR", "GPUVET_STATE_DIR"], r"Q:\absent")
    env["WINETEMP"] = windows_path(pc.folder / "temp")

    result = pc.gpuvet("run", "--", program, env=env)

    assert (result.status, result.out) == (0, "finished\n"), result.err
    assert list((pc.folder / "temp").rglob("OpenCL.dll"))


def test_a_replaced_dll_reaches_the_mirror(pc):
    program = pc.ggml_program(links_opencl=True)
    pc.opencl_driver("adreno", "platforms=fail-fast")
    for name in "Older", "Newer":  # of one length, so that no file's size gives it away
        for file in program.parent.glob("ggml-hexagon.*"):
            file.unlink()
        pc.plugin(program, "hexagon", f"name={name}")

        assert pc.gpuvet("run", "--", program).out == f"computed on {name}\nfinished\n"


def test_a_sound_machine_gets_no_filter(pc):
    program = pc.ggml_program(links_opencl=True)
    pc.opencl_driver("sound")

    assert pc.gpuvet("run", "--", program).out == "computed on sound\nfinished\n"
    assert not list(pc.folder.glob("*/files/**/OpenCL.dll"))


def test_env_says_that_no_variable_can_hide_the_driver(pc):
    program = pc.ggml_program(links_opencl=True)
    pc.opencl_driver("adreno", "platforms=fail-fast")

    assert "gpuvet run" in pc.gpuvet("env", "--shell", "cmd", "--for", program).err


def test_a_filter_that_cannot_be_put_in_force_is_reported(pc):
    """Without a program there is no folder to mirror, and Wine passes no DLL folder on."""
    pc.ggml_program(links_opencl=True)
    pc.opencl_driver("adreno", "platforms=fail-fast")

    report = pc.scan("--ggml", pc.folder / "app")

    assert driver(report, "adreno.dll")["status"] == "crashed"
    assert any("adreno.dll" in line and "another OpenCL.dll" in line for line in report["unhidden"])


def test_the_filter_passes_calls_to_the_listed_drivers_only(pc, windows_build):
    client = parts.compiled("client.exe", "opencl_client.c")
    pc.opencl_driver("fatal", "platforms=fail-fast")
    listed = [
        pc.opencl_driver("öld"),
        pc.folder / "absent.dll",
        pc.opencl_driver("new", "icd2=yes"),
    ]

    def call(value):
        env = {"GPUVET_OPENCL_DRIVERS": value} if value else {}
        return pc.run(client, windows_build / "filter/OpenCL.dll", env=env).out.splitlines()

    assert call(";".join(map(windows_path, listed * 2))) == [
        "platforms: 0",
        "öld: 42, code 0, lacking -59",
        "new: 42, code 0, lacking -59",
        "no object: -36 -34",
        "extensions: 1 1",
    ]
    nothing = ["platforms: -1001", "no object: -36 -34", "extensions: 0 1"]
    assert call("none") == call(None) == nothing


def without_comments(*headers):
    text = "".join((Path("/usr/include/CL") / name).read_text() for name in headers)
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)


def test_the_filter_agrees_with_khronos_headers(windows_build):
    table = (REPOSITORY / "src/filter/opencl/functions.inc").read_text()
    slots = re.findall(r"^(OWN|STATUS|OBJECT)\((?:\w+, )?(cl\w+)(?:, (\d+))?", table, re.MULTILINE)
    dispatch = re.search(r"struct _cl_icd_dispatch {(.*?)}", without_comments("cl_icd.h"), re.S)[1]
    in_order = list(dict.fromkeys(re.findall(r"(\w+);", dispatch)))
    newest = "clGetKernelSuggestedLocalWorkSize"  # of OpenCL 3.1, which older headers lack
    in_order += [newest] * (newest not in in_order)
    assert [name for _, name, _ in slots] == in_order[: len(slots)]

    pattern = r"CL_API_ENTRY([^;(]*)CL_API_CALL\s+(cl\w+)\(([^;]*);"
    declared = {
        name: ("STATUS" if "cl_int" in result else "OBJECT", re.sub(r"\([^()]*\)", "", arguments))
        for result, name, arguments in re.findall(pattern, without_comments("cl.h", "cl_gl.h"))
        if not name.endswith(("KHR", "INTEL"))
    }
    for kind, name, count in slots:
        if kind != "OWN" and name in declared:
            assert (kind, int(count)) == (declared[name][0], declared[name][1].count(",") + 1), name

    listing = call("x86_64-w64-mingw32-objdump", "-p", windows_build / "filter/OpenCL.dll")
    assert set(re.findall(r"\] (cl\w+)$", listing, re.MULTILINE)) == {*declared, newest}
    assert len(declared) > 120
