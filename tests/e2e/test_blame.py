"""When parts fail together, only the guilty one is taken away."""

import json

import pytest

from rig.report import BAD, GOOD, THIRD, A, C, chosen, device, driver, route

LAYER = "VK_LAYER_TEST_fault"


@pytest.mark.parametrize("api", ["hip", "cuda"])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_device_that_kills_the_listing(machine, api, position):
    devices = [GOOD, THIRD]
    devices.insert(position, BAD + ",fault=enumerate:segv")
    machine.ggml(api, *devices)
    machine.generate({f"{api} {A}", f"{api} {C}"})


def test_two_devices_that_kill_the_listing(machine):
    machine.ggml("hip", BAD + ",fault=enumerate:segv", THIRD + ",fault=enumerate:abort", GOOD)
    machine.generate({f"hip {A}"})


@pytest.mark.parametrize("position", [0, 1, 2])
def test_device_that_spoils_its_siblings(machine, position):
    devices = [GOOD, THIRD]
    devices.insert(position, BAD + ",fault=poison")
    machine.ggml("hip", *devices)
    report = machine.scan("--for", machine.program)
    assert chosen(report) == {"hip Good", "hip Third"}
    assert route(report, "Bad", "hip")["status"] == "crashed"
    assert route(report, "Good", "hip")["status"] == "ok"


def test_unwanted_igpu_that_spoils_the_card_is_still_hidden(machine):
    """llama.cpp would leave this iGPU unused by itself, and abort all the same."""
    machine.ggml("hip", GOOD, BAD + ",type=igpu,fault=poison")
    assert machine.complete().status != 0
    machine.generate({f"hip {A}"}, names="Bad")


def add_harmless_layer(machine):
    """A second implicit layer. It has no library, so loaders pass over it."""
    folder = machine.root / "data/vulkan/implicit_layer.d"
    manifest = json.loads((folder / "fault_vk_layer.json").read_text())
    manifest["layer"].update(
        name="VK_LAYER_TEST_harmless",
        library_path="./harmless.so",
        disable_environment={"DISABLE_HARMLESS": "1"},
    )
    (folder / "a_harmless.json").write_text(json.dumps(manifest))


def test_only_the_guilty_layer_is_turned_off(machine):
    machine.vulkan("one", GOOD)
    machine.vulkan("two", THIRD)
    machine.broken_layer()
    add_harmless_layer(machine)
    report = machine.scan()
    assert chosen(report) == {"vulkan Good", "vulkan Third"}
    edits = {name: value for name, value in report["env"].items() if name != "GPUVET_ORIGINAL"}
    assert edits in ({"DISABLE_FAULT_VK_LAYER": "1"}, {"VK_LOADER_LAYERS_DISABLE": LAYER})


@pytest.mark.parametrize("variable", ["VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"])
@pytest.mark.parametrize("folder", ["implicit_layer.d", "explicit_layer.d"])
def test_layer_that_a_variable_switches_on_costs_no_driver(machine, variable, folder):
    machine.vulkan("good", GOOD)
    machine.broken_layer()
    layers = machine.root / "data/vulkan"
    (layers / "implicit_layer.d").rename(layers / folder)
    result = machine.gpuvet("run", "--", "vulkaninfo", "--summary", env={variable: LAYER})
    assert result.status == 0 and "= Good" in result.out, result.said


def test_layer_is_not_blamed_for_a_bad_device(machine):
    machine.vulkan("vk", BAD + ",fault=device:abort")
    machine.broken_layer()
    report = machine.scan()
    assert route(report, "Bad", "vulkan")["status"] == "crashed"
    assert chosen(report) == set()


def test_layer_and_driver_both_at_fault(machine):
    machine.vulkan("bad", BAD + ",fault=wrong")
    machine.vulkan("good", GOOD)
    machine.broken_layer()
    assert chosen(machine.scan()) == {"vulkan Good"}


def test_layer_that_the_user_turned_off_needs_no_edit(machine):
    machine.vulkan("good", GOOD)
    machine.broken_layer()
    report = machine.scan(env={"DISABLE_FAULT_VK_LAYER": "1"})
    assert chosen(report) == {"vulkan Good"}
    assert report["env"] == {}


@pytest.mark.parametrize("aborts", ["card", "lesser"])
def test_drivers_that_clash_lose_the_lesser(machine, aborts):
    clash = {
        "card": "",
        "lesser": "",
        aborts: f"clash={'lesser' if aborts == 'card' else 'card'}.so",
    }
    machine.vulkan("lesser", THIRD + ",mem=1024", driver=clash["lesser"])
    machine.vulkan("card", GOOD, driver=clash["card"])
    assert machine.execute("vulkaninfo", "--summary").status != 0
    result = machine.gpuvet("run", "--", "vulkaninfo", "--summary")
    assert result.status == 0, result.err
    assert "= Good" in result.out and "= Third" not in result.out
    assert any("lesser.so" in line or "Third" in line for line in result.said)


def test_clash_across_apis_keeps_the_better_device(machine):
    machine.plugin_build()
    machine.ggml("cuda", GOOD)
    machine.vulkan("igpu", THIRD + ",type=integrated", driver="clash=libggml-cuda.so")
    assert machine.complete().status != 0
    machine.generate({f"cuda {A}"})


def test_driver_with_no_device_is_listed_and_left_alone(machine):
    machine.vulkan("empty")
    machine.vulkan("good", GOOD)
    report = machine.scan()
    assert driver(report, "empty.so")["status"] == "no-devices"
    assert device(report, "Good")["selected"]
    assert report["env"] == {}


@pytest.mark.parametrize("fault", ["short", "alloc"])
def test_a_layer_is_blamed_before_either_driver(machine, fault):
    machine.vulkan("one", GOOD)
    machine.vulkan("two", THIRD)
    machine.broken_layer(fault)
    result = machine.gpuvet("run", "--", "vulkaninfo", "--summary")
    assert "= Good" in result.out and "= Third" in result.out
    assert "turning off the Vulkan layer" in result.err and "gpuvet: skipping" not in result.err


def test_ggml_is_not_left_to_spin_on_a_listing_that_is_cut_short(machine):
    machine.vulkan("one", GOOD)
    machine.vulkan("two", THIRD)
    machine.broken_layer("short")
    trials = machine.record("--for", machine.program)["trials"]
    assert all(trial.get("status") != "timeout" for trial in trials)
    assert chosen(machine.scan("--replay", "record.json")) == {"vulkan Good", "vulkan Third"}
