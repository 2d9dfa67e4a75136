"""A device counts as working only if it computes correctly, through the program's own libraries."""

import shutil

import pytest

from rig import PROGRAM
from rig.report import BAD, GOOD, A, chosen, device, driver, route

APU = f"name=APU,type=igpu,pci={A}"


@pytest.mark.parametrize("fault", ["wrong", "noop"])
def test_own_kernel_finds_silent_faults(machine, fault):
    machine.vulkan("vk", GOOD, f"{BAD},fault={fault}")
    report = machine.scan()
    assert route(report, "Bad", "vulkan")["status"] == "wrong-result"
    assert chosen(report) == {"vulkan Good"}


def test_a_real_opencl_driver_compiles_and_runs_the_kernel(machine):
    machine.pocl()
    [device] = machine.scan()["devices"]
    assert (device["kind"], device["routes"][0]["status"]) == ("software", "ok")


def test_every_route_really_computes(machine):
    machine.vulkan("vk", GOOD)
    machine.opencl("cl", BAD)
    machine.scan()
    assert {e.device for e in machine.events() if e.what == "compute"} == {"Good", "Bad"}


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("wrong", "wrong-result"),
        ("wrong:quant", "wrong-result"),
        ("wrong:f16", "wrong-result"),
        ("wrong:vector", "wrong-result"),
        ("noop", "wrong-result"),
        ("nan", "wrong-result"),
        ("blas:abort", "crashed"),
        ("mulmat:abort", "crashed"),
        ("compute:error", "error"),
    ],
)
def test_each_path_through_ggml_is_checked(machine, fault, status):
    machine.ggml("hip", f"{BAD},fault={fault}", GOOD)
    report = machine.scan("--for", machine.program)
    assert route(report, "Bad", "hip")["status"] == status
    assert chosen(report) == {"hip Good"}
    assert report["rehearsed"]


def through_symlink(machine):
    link = machine.root / "elsewhere/llama"
    link.parent.mkdir()
    link.symlink_to(machine.program)
    return "--for", link


def through_path(machine):
    machine.env["PATH"] = f"{machine.program.parent}:{machine.env['PATH']}"
    return "--for", PROGRAM


def by_relative_path(machine):
    return "--for", machine.program.relative_to(machine.root)


def by_folder(machine):
    assert machine.program.exists()
    for library in (machine.root / "lib").glob("libggml-*"):
        (machine.root / "bin" / library.name).symlink_to(library)
    return "--ggml", machine.root / "bin"


@pytest.mark.parametrize("name_it", [through_symlink, through_path, by_relative_path, by_folder])
def test_the_programs_ggml_is_found(machine, name_it):
    machine.ggml("hip", BAD + ",fault=wrong", GOOD)
    assert chosen(machine.scan(*name_it(machine))) == {"hip Good"}


def test_backend_named_by_variable(machine):
    plugin = machine.ggml("hip", BAD + ",fault=mulmat:abort", GOOD, folder="extra")
    machine.generate({f"hip {A}"}, names="Bad", env={"GGML_BACKEND_PATH": plugin})


def test_backend_named_by_variable_that_crashes_is_taken_away(machine):
    plugin = machine.ggml("hip", BAD, driver="fault=load:segv", folder="extra")
    machine.generate(set(), names="libggml-hip.so", env={"GGML_BACKEND_PATH": plugin})


def test_plugin_in_the_current_folder(machine):
    """ggml searches there too, so the program would load it."""
    machine.ggml("hip", BAD + ",fault=mulmat:abort", GOOD, folder=".")
    machine.generate({f"hip {A}"}, names="Bad")


def test_program_in_a_folder_with_an_awkward_name(machine):
    folder = machine.root / "it's a $büild"
    machine.ggml("hip", BAD + ",fault=wrong", GOOD, folder=folder.name)
    program = shutil.copy(machine.program, folder)
    assert chosen(machine.scan("--for", program)) == {"hip Good"}


def plugin_build(machine, *devices):
    machine.plugin_build()
    machine.ggml("hip", *devices)
    del machine.env["LLAMA_ARG_OVERRIDE_TENSOR"]


def test_plugin_build(machine):
    plugin_build(machine, BAD + ",fault=mulmat:abort", GOOD)
    assert machine.complete().status != 0
    machine.generate({f"hip {A}"}, names="Bad")
    report = machine.scan("--for", machine.program)
    assert driver(report, "libggml-vulkan.so")["status"] == "no-devices"
    assert driver(report, "libggml-cpu.so")


def test_plugin_build_beside_a_vulkan_driver_that_crashes(machine):
    """Such a build ignores GGML_DISABLE_VULKAN."""
    plugin_build(machine, GOOD)
    machine.vulkan("bad", BAD, driver="fault=instance:segv")
    assert machine.complete().status != 0
    machine.generate({f"hip {A}"}, names="bad.so")


def test_software_device_only_on_request(machine):
    machine.vulkan("soft", "name=Soft,type=cpu")
    assert chosen(machine.scan()) == set()
    assert chosen(machine.scan("--allow-software")) == {"vulkan Soft"}


@pytest.mark.parametrize("api", ["hip", "cuda"])
def test_host_buffer_race_with_a_remedy_that_works(machine, api):
    machine.ggml(api, APU + ",fault=hostrace")
    report = machine.scan("--for", machine.program)
    assert chosen(report) == {f"{api} APU"}
    assert report["env"][f"{api.upper()}_LAUNCH_BLOCKING"] == "1"
    assert "GGML_CUDA_NO_PINNED" not in report["env"]


def test_host_buffer_race_with_no_remedy_that_works(machine):
    machine.ggml("hip", APU + ",fault=hostrace,fault=stubborn")
    machine.vulkan("vk", f"name=APU,type=integrated,pci={A},mem=8192")
    machine.generate({"vulkan APU"}, arguments=["-ub", 16], names="APU")
    report = machine.scan("--for", machine.program)
    assert route(report, "APU", "hip")["status"] == "wrong-result"
    assert "HIP_LAUNCH_BLOCKING" not in report["env"]


def test_asynchronous_device_that_copies_its_inputs_needs_no_remedy(machine):
    machine.ggml("hip", APU + ",async=20")
    report = machine.scan("--for", machine.program)
    assert chosen(report) == {"hip APU"}
    assert device(report, "APU")["host_memory"]["shared"]
    assert report["env"] == {}
