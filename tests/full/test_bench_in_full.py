"""The benches that sleep too long for CI: Ollama's, and the soak's slow cards."""

import json
import shlex

import pytest

from rig import soak
from rig.ollama import Ollama
from rig.soak import slow_cards

A, B = "0000:03:00.0", "0000:0e:00.0"
TWO_CARDS = 44  # a seed on which llama.cpp uses two


def test_ollama_leaves_its_larger_but_slower_card_for_a_benched_model(machine):
    machine.env.update(GPUVET_QUICK="yes", GPUVET_MODEL_CHECK="yes")
    ollama = Ollama(machine)
    slow = f"name=Slow,uuid=b0,pci={B},mem=24000,slow=12"
    ollama.backend("rocm", f"name=Fast,uuid=a0,pci={A},mem=16384", slow)
    ollama.add_model("served-f32")
    assert "--model NAME" in machine.gpuvet("bench", "--for", ollama.program).err

    options = "--compute=gpu", "--for", ollama.program, "--model=served-f32"
    result = machine.gpuvet("bench", "--json", *options)
    assert result.status == 0, result.err
    (bench,) = json.loads(result.out)["benches"]
    assert [row["correct"] for row in bench["sets"] if "generation" in row] == ["yes"] * 3
    assert bench["choice"].startswith("Fast (hip): ")
    assert "times as fast" in ollama.run({f"hip {A}"})

    ollama.add_model("another")
    assert "speed" not in ollama.plan("--no-model-check")
    assert "times as fast" in ollama.plan("--model=served-f32")["speed"]


@pytest.mark.parametrize("forgets", [False, True])
def test_the_soak_notices_a_bench_that_is_not_followed(gpuvet_path, tmp_path, monkeypatch, forgets):
    monkeypatch.setattr(slow_cards, "SHARE", 1)
    real, wrapper = shlex.quote(str(gpuvet_path)), tmp_path / "wrapper"
    forgetting = f"{real} forget -q; " * forgets
    wrapper.write_text(f'#!/bin/sh\n{forgetting}exec {real} "$@"\n')
    wrapper.chmod(0o755)
    verdict = soak.try_machine(wrapper, TWO_CARDS, tmp_path)
    assert "tokens a second" in verdict.story
    assert verdict.kind == ("fault" if forgets else "sound"), verdict.story
    assert ("was used" in verdict.story) == forgets
