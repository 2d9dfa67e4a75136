"""Decisions on records from real hardware."""

import json

import jsonschema
import pytest

from rig import REPOSITORY

RECORDS = REPOSITORY / "tests/records"
WITH_MODEL = {"GPUVET_MODEL_CHECK": None}


def routes(device):
    return [(route["api"], route["status"], route["selected"]) for route in device["routes"]]


@pytest.mark.parametrize("path", sorted(RECORDS.glob("*.json")), ids=lambda path: path.name)
def test_each_fits_the_schema_and_has_every_trial_that_it_needs(machine, path):
    schema = json.loads((REPOSITORY / "docs/record.schema.json").read_text())
    jsonschema.validate(json.loads(path.read_text()), schema)
    report = machine.scan("--replay", path)
    assert [d["library"] for d in report["drivers"] if d["status"] == "untested"] == []


def test_an_h100_is_one_device_with_three_routes(machine):
    report = machine.scan("--replay", RECORDS / "h100.json")
    card, processor = report["devices"]
    assert (card["id"], card["kind"]) == ("pci-0000:00:06.0", "discrete")
    assert routes(card) == [("cuda", "ok", True), ("vulkan", "ok", False), ("opencl", "ok", False)]
    assert card["host_memory"] == {"shared": False, "pinned": "ok", "compute": "untested"}
    assert (processor["kind"], processor["selected"]) == ("software", False)
    assert report["env"] == {}


def test_the_order_of_apis_picks_another_route_of_the_h100(machine):
    card = machine.scan("--replay", RECORDS / "h100.json", "--api", "vulkan,cuda")["devices"][0]
    assert [route["api"] for route in card["routes"] if route["selected"]] == ["vulkan"]


@pytest.mark.parametrize(
    ("name", "label"), [("h100-llama.json", "CUDA0"), ("h100-llama-vulkan.json", "Vulkan0")]
)
def test_a_healthy_build_is_left_alone(machine, name, label):
    report = machine.scan("--replay", RECORDS / name)
    (route,) = [route for route in report["devices"][0]["routes"] if route["selected"]]
    assert (route["status"], route["label"]) == ("ok", label)
    assert (report["env"], report["rehearsed"]) == ({}, True)


def test_a_card_that_aborts_is_hidden_and_the_variable_blamed(machine):
    report = machine.scan("--replay", RECORDS / "h100-llama-no-jit.json")
    card = report["devices"][0]
    assert routes(card)[0] == ("cuda", "crashed", False)
    assert "CUDA_DISABLE_PTX_JIT" in card["next_step"]
    assert (report["env"]["CUDA_VISIBLE_DEVICES"], report["rehearsed"]) == ("-1", True)


def test_an_abort_of_unknown_cause_is_told_in_ggmls_words(machine):
    text = (RECORDS / "h100-llama-no-jit.json").read_text()
    (machine.root / "other.json").write_text(text.replace("CUDA_DISABLE_PTX_JIT", "CUDA_DISUSED"))
    route = machine.scan("--replay", "other.json")["devices"][0]["routes"][0]
    assert route["summary"].endswith("multiply (CUDA error: an internal operation failed)")


def test_a_trained_model_passes_on_an_h200_by_its_confidence(machine):
    model = machine.scan("--replay", RECORDS / "h200-llama-model.json", env=WITH_MODEL)["model"]
    (run,) = model["attempts"]
    assert (model["status"], run["what"]) == ("ok", "on NVIDIA H200 (cuda)")
    assert run["confidence"] > 950_000 and not run["is_compared"]


def test_a_sound_card_passes_with_the_model_that_strays_furthest_from_the_cpu(machine):
    model = machine.scan("--deep", "--replay", RECORDS / "h200-llama-gpt2.json", env=WITH_MODEL)[
        "model"
    ]
    (run,) = model["attempts"]
    assert model["status"] == "ok"
    assert 100_000 < run["distance"] < 0.75 * run["limit"]


def test_ollama_is_left_alone_on_an_h200_where_its_model_passes(machine):
    report = machine.scan("--replay", RECORDS / "h200-ollama-model.json", env=WITH_MODEL)
    assert routes(report["devices"][0])[0] == ("cuda", "ok", True)
    assert (report["env"], report["model"]["status"]) == ({}, "ok")


@pytest.mark.parametrize("name", ["h200-torch.json", "h200-torch-no-jit.json"])
def test_pytorch_gets_an_h200_without_the_variable_that_spoils_it(machine, name):
    report = machine.scan("--replay", RECORDS / name)
    assert routes(report["devices"][0])[0] == ("cuda", "ok", True)
    assert ("CUDA_FORCE_PTX_JIT" in report["env"]) == ("no-jit" in name)
    assert "CUDA_VISIBLE_DEVICES" not in report["env"]
