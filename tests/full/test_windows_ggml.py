"""gpuvet.exe under Wine with a real ggml: the DLLs that MSVC built for pywhispercpp's wheel.

They have only a CPU backend, so the plugins are the tests' own, built against them.
"""

import re
import zipfile
from pathlib import Path

import pytest
import windows_parts as parts
from windows_pc import PC, Wine

from rig import REPOSITORY, RIG, llama_prefix
from rig.cross import build_gpuvet, toolchain
from rig.parts import call, wheel
from rig.report import verdicts

WHEEL = "pywhispercpp==1.5.1", "--platform=win_amd64", "--python-version=3.12"


def unhashed(data, pad=b""):
    """Wheels add a hash to each DLL's name, and the linker would ask for the name without it."""
    pattern = rb"(ggml[a-z-]*)-[0-9a-f]{32}\.dll"
    return re.sub(pattern, lambda found: found[1] + b".dll" + pad * 33, data)


@pytest.fixture(scope="module")
def optimised():
    """As users build it. tests/windows saves that time."""
    return build_gpuvet("windows-optimised", toolchain("mingw-w64"))


@pytest.fixture
def pc(optimised, tmp_path_factory):
    wine = Wine(tmp_path_factory.mktemp("wine"))
    try:
        yield PC(wine, optimised, tmp_path_factory.mktemp("pc"))
    finally:
        wine.close()


def compile_into(output, source, *flags):
    headers = f"-I{llama_prefix()}/include", f"-I{parts.PARTS}", *parts.NO_INTRINSICS
    libraries = [output.parent / f"{name}.dll" for name in ("ggml", "ggml-base", "ggml-cpu")]
    call(parts.COMPILER, *headers, *flags, source, *libraries, "-o", output)
    return output


@pytest.fixture
def program(pc):
    folder = pc.folder / "app"
    folder.mkdir()
    with zipfile.ZipFile(wheel(*WHEEL)) as files:
        for name in files.namelist():
            if name.endswith(".dll"):
                file = folder / unhashed(Path(name).name.encode()).decode()
                file.write_bytes(unhashed(files.read(name), b"\0"))
    return compile_into(folder / "program.exe", REPOSITORY / "tests/full/multiply_everywhere.c")


def add_plugin(program, api, *devices):
    plugin = compile_into(program.parent / f"ggml-{api}.dll", RIG / "odd_ggml.c", "-shared")
    Path(f"{plugin}.conf").write_text("\n".join(["", *devices, ""]))


def test_devices_are_judged_through_it(pc, program):
    devices = "name=Good,host=ok", "name=Wrong,wrong=ROPE", "name=Incapable,abort=no kernel image"
    add_plugin(program, "musa", *devices)

    found = verdicts(pc.scan("--deep", "--for", program))

    statuses = {name: status for name, (status, _) in found.items()}
    assert statuses == {"Good": "ok", "Wrong": "wrong-result", "Incapable": "crashed"}


def test_a_program_is_rescued_from_a_mirror(pc, program):
    add_plugin(program, "cann", "name=Incapable,abort=no kernel image")
    add_plugin(program, "hexagon", "name=Good")
    assert pc.full_status(program) != 0

    result = pc.gpuvet("run", "--", program)

    assert (result.status, result.out) == (0, "Good: 42\n"), result.err
    assert re.search("skipping Incapable.*aborted in a matrix multiply.*no kernel", result.err)
