"""Faults that only a model meets, in the real Ollama."""

import runpy
import sys
from unittest import mock

import pytest

from rig import cached, source
from rig.background import eventually
from rig.ollama import Ollama

A, B = "0000:03:00.0", "0000:0e:00.0"
GOOD, BIG = f"name=Good,uuid=a0,pci={A},mem=16384", f"name=Big,uuid=b0,pci={B},mem=24576"


@pytest.fixture
def ollama(machine):
    machine.env.update(GPUVET_QUICK="yes", GPUVET_MODEL_CHECK="yes")
    return Ollama(machine)


def embedding_model():
    def make(path):
        main = runpy.run_path(source("make_tiny_gguf.py"))["main"]
        usual = main.__globals__["metadata"]
        main.__globals__["metadata"] = lambda *given: [("llama.pooling_type", 4, 1), *usual(*given)]
        with mock.patch.object(sys, "argv", ["", str(path), "--embd=64", "--ff=128"]):
            main()

    return cached("embedder.gguf", [source("make_tiny_gguf.py")], make)


def chosen(plan):
    return [device["name"] for device in plan["devices"] if device["selected"]]


def test_card_that_kills_the_runner_is_given_up_for_later_launches(ollama):
    ollama.backend("rocm", GOOD, f"{BIG},trap=abort/op:MUL_MAT/tokens:200")
    ollama.add_model()
    assert chosen(ollama.plan()) == ["Big", "Good"]
    plan = ollama.plan("--model", "tiny")
    assert chosen(plan) == ["Good"]
    assert plan["model"]["attempts"][0]["summary"] == "aborts"
    assert ollama.machine.gpuvet("cache", "clear").status == 0
    assert "skipping Big" in ollama.run({f"hip {A}"})


def test_launch_keeps_what_each_of_two_models_needs(ollama):
    in_attention, in_weights = "wrong/op:FLASH_ATTN_EXT", "wrong/weights:q5_0"
    ollama.backend("rocm", f"{GOOD},trap={in_attention}", f"{BIG},trap={in_weights}")
    ollama.add_model("plain")
    ollama.add_model("small", "q5_0")
    assert ollama.plan("--model", "plain")["model"]["cures"] == ["flash-attention-off"]
    ollama.plan("--model", "small")
    plan = ollama.plan()
    assert (chosen(plan), plan["env"]["OLLAMA_FLASH_ATTENTION"]) == (["Good"], "0")


def test_embedding_model_is_held_against_the_cpu(ollama):
    ollama.add_model("embedder", file=embedding_model())
    ollama.backend("cuda_v13", GOOD)
    assert ollama.plan("--model", "embedder")["model"]["status"] == "ok"
    ollama.backend("cuda_v13", f"{GOOD},trap=nan/op:MUL_MAT/tokens:200")
    assert chosen(ollama.plan("--model", "embedder")) == []


def test_ollamas_own_engine_is_checked_and_a_mended_model_forgotten(ollama):
    ollama.machine.env.update(OLLAMA_NEW_ENGINE="1", OLLAMA_FLASH_ATTENTION="1")
    ollama.add_model()
    ollama.backend("rocm", f"{GOOD},trap=wrong/op:FLASH_ATTN_EXT")
    assert ollama.plan("--model", "tiny")["model"]["overridden"] == ["OLLAMA_FLASH_ATTENTION=1"]
    ollama.backend("rocm", GOOD)
    assert ollama.plan()["model"]["cures"] == []
    ollama.plan("--model", "tiny")
    assert not ollama.plan().get("model")


def test_killed_check_leaves_no_server_and_its_folder_goes(ollama):
    machine = ollama.machine
    ollama.add_model()
    ollama.backend("rocm", f"{GOOD},trap=hang/op:MUL_MAT/tokens:200")
    scan = machine.start(machine.executable, "scan", "--for", ollama.program, "--model", "tiny")
    assert eventually(lambda: machine.used("ollama"))
    assert len(ollama.processes()) >= 2
    scan.kill()
    assert eventually(lambda: not ollama.processes())
    assert list(machine.root.glob("cache/server-*"))
    ollama.backend("rocm", GOOD)
    assert ollama.plan("--model", "tiny")["model"]["status"] == "ok"
    assert (list(machine.root.glob("cache/server-*")), ollama.processes()) == ([], [])
