"""gpuvet's edits compose with the masks and loader settings that the user already has."""

import re

import pytest

from rig.loaders import use_khronos_loader
from rig.report import BAD, GOOD, THIRD, A, B, C, chosen, driver

BROKEN = BAD + ",fault=mulmat:abort"


def listed(machine, *options, env=None):
    """The devices that llama.cpp lists under the plan, in its order: ["ROCm0 Good"]."""
    # gpuvet would check no device for a command that it sees only lists them.
    hidden = "--for", machine.program, "--", "sh", "-c", f"{machine.program} --list-devices"
    result = machine.gpuvet("run", *options, *hidden, env=env)
    assert result.status == 0, result.err
    return [" ".join(found) for found in re.findall(r"^  (\w+\d): (\w+) \(", result.out, re.M)]


def gpus(machine, *options, env=None):
    return [entry.split()[1] for entry in listed(machine, *options, env=env)]


@pytest.mark.parametrize(
    ("api", "masks", "left"),
    [
        ("cuda", {"CUDA_VISIBLE_DEVICES": "1,2"}, ["Third"]),
        ("cuda", {"CUDA_VISIBLE_DEVICES": "2,1,0"}, ["Third", "Good"]),
        ("cuda", {"CUDA_VISIBLE_DEVICES": "GPU-b0,GPU-c0"}, ["Third"]),
        ("cuda", {"CUDA_VISIBLE_DEVICES": "1,0,junk,2"}, ["Good"]),
        ("cuda", {"CUDA_VISIBLE_DEVICES": "1"}, []),
        ("cuda", {"CUDA_VISIBLE_DEVICES": ""}, []),
        ("hip", {"HIP_VISIBLE_DEVICES": "1,2"}, ["Third"]),
        ("hip", {"HIP_VISIBLE_DEVICES": "2,1,0"}, ["Third", "Good"]),
        ("hip", {"HIP_VISIBLE_DEVICES": "1,1,2"}, ["Third"]),
        ("hip", {"HIP_VISIBLE_DEVICES": "1,7,0"}, []),
        ("hip", {"ROCR_VISIBLE_DEVICES": "1,2"}, ["Third"]),
        ("hip", {"ROCR_VISIBLE_DEVICES": "GPU-b0,GPU-a0"}, ["Good"]),
        ("hip", {"ROCR_VISIBLE_DEVICES": "2,1,0", "HIP_VISIBLE_DEVICES": "1,2"}, ["Good"]),
        ("hip", {"CUDA_VISIBLE_DEVICES": "1,2"}, ["Third"]),
        ("hip", {"CUDA_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "1,2"}, ["Third"]),
    ],
    ids=str,
)
def test_users_mask_is_narrowed(machine, api, masks, left):
    machine.ggml(api, GOOD, BROKEN, THIRD)
    assert gpus(machine, env=masks) == left


def test_cuda_order_by_pci_address(machine):
    machine.ggml("cuda", THIRD, GOOD, BROKEN)
    masks = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "1,2"}
    assert gpus(machine, env=masks) == ["Third"]


def test_search_for_a_killer_stays_inside_the_users_mask(machine):
    machine.ggml("hip", GOOD, BAD + ",fault=enumerate:segv", THIRD)
    assert gpus(machine, env={"HIP_VISIBLE_DEVICES": "1,2"}) == ["Third"]
    assert A not in {event.device for event in machine.events()}


def test_mask_that_leaves_only_good_devices_needs_no_edit(machine):
    machine.ggml("hip", GOOD, BROKEN)
    report = machine.scan("--for", machine.program, env={"HIP_VISIBLE_DEVICES": "0"})
    assert chosen(report) == {"hip Good"}
    assert report["env"] == {}
    assert B not in {event.device for event in machine.events()}


@pytest.mark.parametrize("nvidia", [[BROKEN], [BROKEN, THIRD]], ids=["all", "one"])
def test_hiding_from_cuda_does_not_hide_from_hip(machine, nvidia):
    """HIP reads CUDA's variable when it has none of its own."""
    machine.ggml("cuda", *nvidia)
    machine.ggml("hip", GOOD)
    machine.generate({f"hip {A}", f"cuda {C}"} if THIRD in nvidia else {f"hip {A}"})


def test_narrowing_cudas_mask_keeps_what_it_meant_to_hip(machine):
    machine.ggml("cuda", BROKEN)
    machine.ggml("hip", GOOD, THIRD)
    assert gpus(machine, env={"CUDA_VISIBLE_DEVICES": "0"}) == ["Good"]


def test_hide_all_turns_off_that_api_only(machine):
    machine.ggml("cuda", GOOD)
    machine.vulkan("vk", GOOD + ",vendor=0x10de")
    report = machine.scan("--for", machine.program, env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert chosen(report) == {"vulkan Good"}


def test_partial_mask_hides_the_vendors_other_cards_from_every_api(machine):
    machine.ggml("cuda", GOOD, THIRD)
    machine.vulkan("vk", GOOD + ",vendor=0x10de", THIRD + ",vendor=0x10de")
    machine.generate({f"cuda {C}"}, env={"CUDA_VISIBLE_DEVICES": "1"})


def test_ggml_vulkan_mask_is_narrowed(machine):
    machine.vulkan("vk", GOOD, BAD + ",fault=device:error", THIRD)
    assert gpus(machine, env={"GGML_VK_VISIBLE_DEVICES": "1,2"}) == ["Third"]


def test_ggml_vulkan_mask_is_renumbered_when_a_driver_goes(machine):
    """The user's indices count the first driver's device, which the loader may stop listing."""
    machine.vulkan("first", "name=First,pci=0000:01:00.0,fault=device:segv")
    machine.vulkan("rest", GOOD, THIRD)
    assert gpus(machine, env={"GGML_VK_VISIBLE_DEVICES": "0,2"}) == ["Third"]


def vulkan_devices(machine, env=None):
    result = machine.gpuvet("run", "--", "vulkaninfo", "--summary", env=env)
    assert result.status == 0, result.err
    return sorted(re.findall(r"deviceName\s+= (.*)", result.out))


@pytest.mark.parametrize(
    "inherited",
    [
        {"VK_LOADER_DRIVERS_SELECT": "bad.json,good.json"},
        {"VK_LOADER_DRIVERS_SELECT": "*D.json"},
        {"VK_LOADER_DRIVERS_DISABLE": "other*"},
        {"VK_LOADER_DRIVERS_DISABLE": "*", "VK_LOADER_DRIVERS_SELECT": "bad*,good*"},
    ],
    ids=str,
)
def test_inherited_driver_lists(machine, inherited):
    machine.vulkan("bad", BAD, driver="fault=load:segv")
    machine.vulkan("good", GOOD)
    machine.vulkan("other", THIRD)
    assert vulkan_devices(machine, inherited) == ["Good"]
    assert "Third" not in {event.device for event in machine.events()}


def test_drivers_named_by_the_old_variable(machine):
    machine.vulkan("bad", BAD, driver="fault=load:segv")
    machine.vulkan("good", GOOD)
    machine.env["VK_ICD_FILENAMES"] = machine.env.pop("VK_DRIVER_FILES")
    assert vulkan_devices(machine) == ["Good"]


def test_two_manifests_with_one_file_name(machine):
    machine.vulkan("one/icd", BAD, driver="fault=load:segv")
    machine.vulkan("two/icd", GOOD)
    assert vulkan_devices(machine) == ["Good"]


def opencl_devices(machine):
    assert machine.execute("clinfo", "-l").status != 0
    result = machine.gpuvet("run", "--", "clinfo", "-l")
    assert result.status == 0, result.err
    return sorted(re.findall(r"Device #\d+: (.*)", result.out))


@pytest.mark.parametrize("loader", ["ocl-icd", "khronos"])
def test_opencl_driver_is_hidden_from_either_loader(machine, loader):
    if loader == "khronos":
        use_khronos_loader(machine)
    machine.opencl("bad", driver="fault=platforms:abort")
    machine.opencl("good", GOOD)
    assert opencl_devices(machine) == ["Good"]


def test_opencl_drivers_added_by_variable(machine):
    added = machine.opencl("bad", driver="fault=platforms:abort"), machine.opencl("extra", THIRD)
    for manifest in (machine.root / "vendors").iterdir():
        manifest.unlink()
    machine.opencl("good", GOOD)
    use_khronos_loader(machine)
    machine.env["OCL_ICD_FILENAMES"] = ":".join(map(str, added))
    assert opencl_devices(machine) == ["Good", "Third"]


def test_opencl_vendors_naming_one_file_is_not_widened(machine):
    machine.opencl("bad", driver="fault=platforms:abort")
    machine.opencl("good", GOOD)
    machine.env["OCL_ICD_VENDORS"] = machine.root / "vendors/bad.icd"
    assert opencl_devices(machine) == []


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--exclude", "Good"], ["Third", "Bad"]),
        (["--device", C], ["Third"]),
        (["--api", "cuda"], ["Bad"]),
        (["--compute", "cpu"], []),
    ],
    ids=str,
)
def test_choices_reach_the_program(machine, options, left):
    machine.ggml("hip", GOOD, THIRD)
    machine.ggml("cuda", BAD)
    assert sorted(gpus(machine, *options)) == sorted(left)


def test_planning_under_a_plan_changes_nothing(machine):
    machine.ggml("hip", GOOD, BROKEN, THIRD)
    machine.vulkan("bad", driver="fault=load:segv")
    machine.opencl("worse", driver="fault=platforms:abort")
    machine.env["HIP_VISIBLE_DEVICES"] = "1,2"
    first = machine.scan("--for", machine.program)
    second = machine.scan("--fresh", "--for", machine.program, env=first["env"])
    assert chosen(first) == chosen(second) == {"hip Third"}
    assert machine.environment({**first["env"], **second["env"]}) == machine.environment(
        first["env"]
    )
    assert driver(second, "bad.so")["status"] == "crashed"
    machine.generate({f"hip {C}"}, env=first["env"])


def test_program_without_ggml_keeps_its_healthy_duplicates(machine):
    machine.vulkan("vk", GOOD, THIRD, BAD + ",type=integrated")
    machine.opencl("cl", GOOD)
    assert vulkan_devices(machine) == ["Good", "Third"]
    assert "Good" in machine.gpuvet("run", "--", "clinfo", "-l").out
