"""gpuvet.exe under Wine, optimised as users build it."""

import re

import pytest
from windows_pc import PC, Wine

from rig.cross import build_gpuvet, toolchain
from rig.report import verdicts


@pytest.fixture(scope="module")
def optimised():
    return build_gpuvet("windows-optimised", toolchain("mingw-w64"))


@pytest.fixture
def pc(optimised, tmp_path_factory):
    wine = Wine(tmp_path_factory.mktemp("wine"))
    try:
        yield PC(wine, optimised, tmp_path_factory.mktemp("pc"))
    finally:
        wine.close()


@pytest.fixture
def program(pc):
    return pc.ggml_program()


def test_devices_are_judged_through_it(pc, program):
    devices = "name=Good,host=ok", "name=Wrong,wrong=ROPE", "name=Incapable,abort=no kernel image"
    pc.plugin(program, "musa", *devices, backend="odd")

    found = verdicts(pc.scan("--deep", "--for", program))

    statuses = {name: status for name, (status, _) in found.items()}
    assert statuses == {"Good": "ok", "Wrong": "wrong-result", "Incapable": "crashed"}


def test_a_program_is_rescued_from_a_mirror(pc, program):
    pc.plugin(program, "cann", "name=Incapable,abort=no kernel image", backend="odd")
    pc.plugin(program, "hexagon", "name=Good", backend="odd")
    assert pc.full_status(program) != 0

    result = pc.gpuvet("run", "--", program)

    assert (result.status, result.out) == (0, "computed on Good\nfinished\n"), result.err
    assert re.search("skipping Incapable.*aborted in a matrix multiply.*no kernel", result.err)
