"""A plugin that crashes as it loads is beyond any mask, so the program starts from a mirror."""

import signal
from pathlib import Path

import pytest

from rig.report import BAD, GOOD
from rig.users import lookalike


@pytest.fixture
def program(machine):
    machine.ggml("cuda", BAD, driver="fault=load:segv")
    machine.ggml("hip", GOOD)
    return lookalike(machine)


def started(machine, *command, **options):
    result = machine.gpuvet("run", "--", *command, **options)
    assert result.status == 0, result.err
    return dict(line.split("=", 1) for line in result.out.splitlines())


def test_program_is_rescued_and_its_folder_is_untouched(machine, program):
    before = sorted(program.parent.iterdir())
    assert machine.execute(program).status == -signal.SIGSEGV
    seen = started(machine, "lookalike", env={"PATH": program.parent})
    assert seen["name"] == "lookalike"
    mirror = Path(seen["executable"]).parent
    assert (mirror / "libggml-hip.so").exists() and not (mirror / "libggml-cuda.so").exists()
    assert sorted(program.parent.iterdir()) == before

    assert machine.gpuvet("cache", "clear").status == 0
    assert (mirror / "lookalike").exists(), "a program may still be running from it"


def test_program_behind_a_launcher_is_rescued_under_the_same_options(machine, program):
    options = "--fresh", "--no-deep", "--exclude", "Good"
    result = machine.gpuvet("run", *options, "--", "nice", "-n", "1", program)
    assert result.status == 0, result.err
    assert result.said == machine.gpuvet("run", *options, "--", program).said
    assert result.out == machine.gpuvet("run", *options, "--", program).out


def test_mended_plugin_needs_no_mirror(machine, program):
    assert started(machine, program)["executable"] != str(program)
    machine.ggml("cuda", BAD)
    assert started(machine, program)["executable"] == str(program)


def test_cache_that_others_may_write_is_not_used(machine, program):
    (machine.root / "cache").mkdir()
    (machine.root / "cache").chmod(0o777)
    assert started(machine, program)["executable"].startswith(f"{machine.root}/tmp/")
    assert not list((machine.root / "cache").iterdir())


NOWHERE = dict.fromkeys(["GPUVET_CACHE_DIR", "GPUVET_STATE_DIR", "TMPDIR"], "/dev/null")


@pytest.mark.parametrize("sound", [[], ["One"], ["One", "Two"]])
def test_with_no_place_for_files_an_opencl_driver_is_still_hidden(machine, sound):
    machine.opencl("bad", driver="fault=platforms:segv")
    for name in sound:
        machine.opencl(name, f"name={name}")
    result = machine.gpuvet("run", "--", "clinfo", "-l", env=NOWHERE)
    assert (result.status, "One" in result.out) == (0, bool(sound))
    assert any("GPUVET_CACHE_DIR" in line for line in result.said) == (len(sound) > 1)


def test_with_no_place_for_a_mirror_a_warning_names_the_plugin(machine, program):
    said = machine.gpuvet("run", "--", program, env=NOWHERE).said
    assert any("may load libggml-cuda.so" in line for line in said)


def test_the_runtime_folder_is_the_last_place_for_files(machine, program):
    result = machine.gpuvet("run", "--", program, env={**NOWHERE, "XDG_RUNTIME_DIR": machine.root})
    assert result.status == 0 and f"{machine.root}/gpuvet-" in result.out
