"""A variable that a start script sets may be what makes its GPU work."""

import pytest

from rig.report import BAD, GOOD, THIRD, A, C

CURE = "HSA_OVERRIDE_GFX_VERSION=10.3.0"
# The card passes only under the cure.
CHECK = "--check", 'test "$HSA_OVERRIDE_GFX_VERSION" = 10.3.0'


def script(machine, text):
    path = machine.root / "start.sh"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def launch(machine, *words, env=None):
    result = machine.complete(machine.executable, "run", *words, env=env)
    assert result.status == 0, result.err[-2000:]
    return "\n".join(result.said)


@pytest.mark.parametrize(
    "wrapper",
    [
        ["--for", "bin/llama-completion", "--", "./start.sh"],
        ["--for", "bin/llama-completion", "--", "sh", "-c", f'{CURE} "$@"', "sh"],
        ["--", "nice", "env", CURE],
    ],
    ids=["export", "sh -c", "env behind a launcher"],
)
def test_a_plain_cure_keeps_the_card(machine, wrapper):
    machine.ggml("hip", GOOD)
    script(machine, f'export {CURE}\nexec "$@"')
    said = launch(machine, *CHECK, *wrapper)
    assert machine.used() == {f"hip {A}"}, said
    assert len(said.splitlines()) == 1 and "using Good" in said


def test_the_drivers_are_probed_under_the_cure(machine):
    machine.ggml("hip", f"name=iGPU,type=igpu,pci={A},fault=hostrace")
    words = "run", "--for", machine.program, "--", "./start.sh"
    script(machine, "true")
    assert "HIP_LAUNCH_BLOCKING=1" in machine.gpuvet(*words).err
    script(machine, "export HIP_LAUNCH_BLOCKING=1; llama-completion --version; true")
    said = machine.gpuvet(*words).said
    assert len(said) == 1 and "using iGPU" in said[0]


def test_an_unsure_cure_is_named_and_the_advice_works(machine):
    machine.ggml("hip", GOOD)
    script(machine, f'echo >> runs\nif test -d /; then export {CURE}; fi\nexec "$@"')
    words = *CHECK, "--for", machine.program, "--", "./start.sh"
    refused = machine.gpuvet("run", "--require-gpu", *words)
    assert refused.status == 125 and not (machine.root / "runs").exists()
    for said in refused.err, launch(machine, *words):
        assert "start.sh may set HSA_OVERRIDE_GFX_VERSION;" in said and "in front of gpuvet" in said
    said = launch(machine, *words, env=dict([CURE.split("=")]))
    assert machine.used() == {f"hip {A}"} and "start.sh" not in said


def test_a_sound_machine_hears_nothing_of_unsure_variables(machine):
    machine.ggml("hip", GOOD)
    script(machine, 'export HSA_ENABLE_SDMA=$(echo 0); exec "$@"')
    assert "start.sh" not in launch(machine, "--for", machine.program, "--", "./start.sh")


def test_a_mask_in_a_script_is_planned_for_or_warned_of(machine):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD, THIRD)
    words = "--for", machine.program, "--", "./start.sh"
    script(machine, 'HIP_VISIBLE_DEVICES=2 exec "$@"')
    said = launch(machine, *words)
    assert machine.used() == {f"hip {C}"} and "using Third" in said and "Good" not in said
    script(machine, "export HIP_VISIBLE_DEVICES=0,1; ls")
    assert "start.sh sets HIP_VISIBLE_DEVICES over" in machine.gpuvet("run", *words).err
