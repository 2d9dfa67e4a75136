"""`gpuvet env` in real shells."""

import re

import pytest

from rig import need_program
from rig.shells import AWKWARD, CONTROLS, UNICODE, earlier_plan, variables_in

IGPU = "name=iGPU,pci=0000:0e:00.0,fault=mulmat:abort"
CARD = "name=Card,pci=0000:03:00.0"


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_any_value_stays_text(machine, shell):
    values = {**AWKWARD, **UNICODE, **CONTROLS, "EMPTY": "", "GONE": None}
    env = {**earlier_plan(values), "LANG": "C.UTF-8"}
    path = need_program(shell)
    script = machine.gpuvet("env", "--shell", path, env=env).out
    assert "\033" not in script
    result = machine.execute(path, "-c", script + "env -0", env=env)
    assert (result.status, result.err) == (0, "")
    assert variables_in(result.out, values) == values
    assert not (machine.root / "pwned").exists()


def test_an_env_file_says_what_it_cannot_carry(machine):
    values = {**AWKWARD, **UNICODE, "PLAIN": "0,1"}
    env = earlier_plan({**values, **CONTROLS, "GONE": None})
    result = machine.gpuvet("env", "--shell", "file", env=env)
    assert "PLAIN=0,1\n" in result.out
    assert {"CONTROLS", "GONE"} <= set(re.findall(r"gpuvet: (\w+) .* left out", result.err))
    listing = machine.execute("sh", "-ac", result.out + "env -0").out
    assert variables_in(listing, [*values, "CONTROLS"]) == {**values, "CONTROLS": None}


def test_the_variables_rescue_llama_and_are_stable(machine):
    machine.ggml("hip", IGPU, CARD)
    machine.opencl("dying", driver="fault=platforms:abort")
    script = 'eval "$("$0" env --for "$1")"; exec "$@"'
    assert machine.complete().status != 0
    assert machine.complete("sh", "-c", script, machine.executable).status == 0
    assert machine.used() == {"hip 0000:03:00.0"}

    once = machine.gpuvet("env", "--for", machine.program).out
    again = machine.execute(
        "sh", "-c", once + '"$0" env --for "$1"', machine.executable, machine.program
    )
    assert again.out == once


def test_the_files_that_variables_name_exist(machine):
    machine.opencl("dying", driver="fault=platforms:abort")
    script = machine.gpuvet("env").out
    assert "OCL_ICD_VENDORS=" in script
    result = machine.execute("sh", "-c", script + 'ls "$OCL_ICD_VENDORS"')
    assert (result.status, result.out) == (0, "")


def test_renumbered_arguments_are_pointed_out(machine):
    machine.ggml("hip", IGPU, CARD)
    assert "must become" not in machine.gpuvet("env", "--", machine.program, "-m", "x").err
    result = machine.gpuvet("env", "--", machine.program, "-dev", "ROCm1")
    assert result.said[-1].endswith("-dev ROCm0")


def test_a_withheld_plugin_is_pointed_out(machine):
    machine.ggml("hexagon", "name=NPU,fault=enumerate:segv")
    result = machine.gpuvet("env", "--for", machine.program)
    assert result.status == 0
    assert "libggml-hexagon.so; put gpuvet run" in result.err


def test_run_hands_the_variables_to_a_script(machine):
    machine.ggml("hip", IGPU, CARD)
    launcher = machine.executable, "run", "--for", machine.program, "--"
    assert machine.complete(*launcher, "sh", "-c", '"$@"', "sh").status == 0
    assert machine.used() == {"hip 0000:03:00.0"}
    assert machine.execute(*launcher, "sh", "-c", "exit 7").status == 7
    assert machine.execute(*launcher, "no-such-script").status == 127
