"""What worked with release 0.1 works today. tests/releases/README.md describes the files."""

import json
import re

import pytest

from rig import REPOSITORY, compile_library, compile_program, llama_prefix, model, promises, source
from rig.machine import PROMPT, completion_arguments, reference_text
from rig.report import BAD, GOOD, A, B

OLD = REPOSITORY / "tests/releases/0.1"
PRINTED = json.loads((OLD / "printed.json").read_text())
FUNCTIONS = re.findall(r"gpuvet_\w+", (OLD / "libgpuvet.map").read_text())


def test_its_commands_and_options_remain(machine):
    assert set(PRINTED["help"]) - set(promises.words_of_help(machine)) == set()


def test_its_record_opens_and_gives_the_keys_that_it_gave(machine):
    plan = promises.replay(machine, OLD)
    assert promises.choice(plan) == [["Good", "Third"], {"HIP_VISIBLE_DEVICES": "1,2"}]
    assert set(PRINTED["keys"]) - promises.keys_in(plan) == set()


def test_its_rules_mean_what_they_meant(machine):
    assert promises.rules_as_read(machine, OLD) == PRINTED["rules"]


@pytest.mark.parametrize("settings", PRINTED["choices"])
def test_its_settings_give_the_choice_that_they_gave(machine, settings):
    assert promises.choice(promises.replay(machine, OLD, settings)) == PRINTED["choices"][settings]


@pytest.fixture
def built_then(machine):
    """Builds a program as it was built then, so that only the loader meets today's library."""
    empty = machine.root / "empty.c"
    empty.write_text("".join(f"void {name}(void) {{}}\n" for name in FUNCTIONS))
    then = compile_library(
        empty, f"-Wl,-soname,libgpuvet.so.0,--version-script={OLD}/libgpuvet.map"
    )
    machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD)
    machine.env["LD_LIBRARY_PATH"] = machine.executable.parent

    def build(file, *flags):
        program = compile_program(file, f"-I{OLD}/include", then, *flags)
        return machine.install(program, f"bin/{program.name}")

    return build


def test_a_program_that_calls_each_of_its_functions_runs(machine, built_then):
    text = source("old_host.c").read_text()
    assert [name for name in FUNCTIONS if f"{name}(" not in text] == []
    result = machine.execute(
        built_then("old_host.c"), machine.program, *completion_arguments("f32")
    )
    assert result.out.splitlines()[:2] == [
        f"pci-{A} Good discrete 16 hip ROCm0",
        f"pci-{B} Bad discrete 16 - -",
    ]
    assert (result.status, machine.used()) == (0, {f"hip {A}"}), result.err[-2000:]


def test_its_example_for_ggml_runs(machine, built_then):
    llama = llama_prefix()
    flags = "-isystem", llama / "include", f"-L{llama}/lib", f"-Wl,-rpath,{llama}/lib"
    program = built_then(OLD / "generate.c", *flags, "-lllama", "-lggml", "-lggml-base")
    result = machine.execute(program, model(), PROMPT, 8)
    assert (result.status, result.out.strip("\n")) == (0, reference_text()), result.err[-2000:]
    assert machine.used("generate") == {f"hip {A}"}
