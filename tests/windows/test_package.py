"""The zip file, unpacked somewhere else."""

import json
import zipfile

import pytest
import windows_parts as parts
from windows_pc import shown, windows_path

from rig.parts import call
from rig.report import chosen


@pytest.fixture
def unpacked(pc, windows_build):
    call("cpack", "--config", windows_build / "CPackConfig.cmake", "-B", pc.folder / "zip")
    (package,) = pc.folder.glob("zip/gpuvet-*-windows-amd64.zip")
    with zipfile.ZipFile(package) as archive:
        archive.extractall(pc.folder / "Prögram Files")
    return pc.folder / "Prögram Files" / package.stem


def test_the_command_and_the_library_work_from_it(pc, unpacked):
    program = pc.ggml_program()
    incapable = "name=iGPU,pci=0000:0e:00.0,trap=fail-fast/op:MUL_MAT"
    pc.plugin(program, "hip", incapable, "name=Card,pci=0000:03:00.0")
    assert {file.name for file in (unpacked / "bin").iterdir()} == {"gpuvet.exe", "libgpuvet.dll"}

    mask = pc.tool, "get", "HIP_VISIBLE_DEVICES"
    result = pc.run(unpacked / "bin/gpuvet.exe", "run", "--ggml", program.parent, "--", *mask)
    assert shown(result) == ["1"]

    host = pc.folder / "host.exe"
    flags = f"-I{unpacked}/include", f"-L{unpacked}/lib", "-lgpuvet"
    call(parts.COMPILER, parts.PARTS / "host.c", *flags, "-o", host)
    # Windows finds the DLL in the current folder. gpuvet.exe is not on PATH, only beside the DLL.
    env = {"GPUVET_CACHE_DIR": windows_path(pc.folder / "another")}
    applied, report = pc.run(host, program.parent, env=env, cwd=unpacked / "bin").out.split("\n", 1)
    assert (applied, chosen(json.loads(report))) == ("1", {"hip Card"})
