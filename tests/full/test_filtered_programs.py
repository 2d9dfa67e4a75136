"""wgpu, pyopencl and a ggml that gpuvet cannot see, on a driver with a good and a bad device."""

import re
import sys

import pytest

from rig import conda_prefix
from rig.loaders import answers, lister
from rig.machine import reference_text
from rig.parts import cached_folder, call
from rig.report import BAD, GOOD, THIRD, chosen

PACKAGES = "wgpu==0.33.0", "pyopencl==2026.1.5"
WRONG = BAD.replace("0e:00", "01:00") + ",fault=wrong"  # the loader lists it first
UNSEEN = sys.executable, "-c", "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"

WGPU = """
import sys, wgpu
from wgpu.utils.compute import compute_with_buffers
shader = '''
@group(0) @binding(0) var<storage, read_write> out: array<i32>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) at: vec3<u32>) {
    out[at.x] = i32(at.x) * 2;
}'''
out = compute_with_buffers({}, {0: (4, "i")}, shader, n=4)[0].tolist()
adapters = [adapter.info for adapter in wgpu.gpu.enumerate_adapters_sync()]
print(*(info["device"] for info in adapters if info["backend_type"] == "Vulkan"), out)
sys.exit(out != [0, 2, 4, 6])
"""
# The wheel has a loader of its own, under another name.
PYOPENCL = """
import numpy, pyopencl as cl, pyopencl.array
context = cl.Context(dev_type=cl.device_type.ALL)
print(*(device.name.split("-")[0] for device in context.devices))
print(*(device.name.split("-")[0] for p in cl.get_platforms() for device in p.get_devices()))
print((cl.array.to_device(cl.CommandQueue(context), numpy.arange(4.0)) * 2).get().tolist())
"""


@pytest.fixture
def python(machine):
    def install(folder):
        call(sys.executable, "-m", "pip", "install", "--target", folder, *PACKAGES)

    machine.env["PYTHONPATH"] = cached_folder("-".join(PACKAGES).replace("==", "-"), install)
    machine.env["WGPU_BACKEND_TYPE"] = "Vulkan"
    (machine.root / "on_wgpu.py").write_text(WGPU)
    (machine.root / "on_opencl.py").write_text(PYOPENCL)
    return sys.executable


def test_wgpu_computes_on_the_good_card(machine, python):
    machine.vulkan("vk", WRONG, GOOD)
    alone = machine.execute(python, "on_wgpu.py")
    assert alone.out.startswith("Bad Good") and alone.status == 1
    result = machine.gpuvet("run", "--", python, "on_wgpu.py")
    assert (result.status, result.out) == (0, "Good [0, 2, 4, 6]\n"), result.err


def test_wgpu_as_the_check_clears_the_good_card(machine, python):
    machine.vulkan("vk", WRONG, GOOD)
    assert chosen(machine.scan("--check", f"{python} on_wgpu.py")) == {"vulkan Good"}


def test_pyopencl_computes_on_one_of_pocl_s_devices(machine, python):
    machine.pocl()
    machine.env["POCL_DEVICES"] = "basic pthread"
    both = machine.execute(python, "on_opencl.py").out.splitlines()[0].split()
    assert len(both) == 2
    result = machine.gpuvet("run", "--device", both[1], "--", python, "on_opencl.py")
    assert result.out.splitlines() == [both[1], both[1], "[0.0, 2.0, 4.0, 6.0]"], result.err


@pytest.mark.parametrize(
    ("mask", "listed"), [(None, ["Good", "Third"]), ("2,0,1", ["Third", "Good"]), ("2", ["Third"])]
)
def test_an_unseen_ggml_counts_what_the_layer_leaves(machine, mask, listed):
    machine.vulkan("vk", WRONG, GOOD, THIRD)
    command = *UNSEEN, machine.program, "--list-devices"
    result = machine.gpuvet("run", "--", *command, env={"GGML_VK_VISIBLE_DEVICES": mask})
    assert re.findall(r"Vulkan\d: (\w+) \(", result.out) == listed, result.err
    assert list(machine.root.glob(".local/state/gpuvet/files/**/gpuvet-vulkan.so"))


def test_an_unseen_llama_cpp_answers_correctly(machine):
    machine.vulkan("vk", WRONG, GOOD)
    result = machine.complete(machine.executable, "run", "--", *UNSEEN)
    assert result.out.strip("\n") == reference_text() and machine.used() == {"vulkan Good"}
    assert list(machine.root.glob(".local/state/gpuvet/files/**/gpuvet-vulkan.so"))


def test_a_driver_that_leaves_its_table_to_the_loader(machine, gpuvet_path):
    """The stand-in then has no table at all, so the filter is switched on without gpuvet."""
    library = conda_prefix("ocl-icd", "ocl-icd>=2.3.4") / "lib/libOpenCL.so.1"
    command = lister(machine), "opencl", library
    driver = machine.opencl("cl", "name=Bad", "name=Good", driver="name=Cl,icd2=yes")
    assert answers(machine.execute(*command))["context"] == "Bad Good"
    (machine.root / "vendors/cl.icd").write_text(f"{gpuvet_path.parent}/filter/gpuvet-opencl.so\n")
    lists = {"GPUVET_OPENCL_DRIVERS": driver, "GPUVET_HIDDEN_OPENCL": "Bad/Cl//"}
    seen = answers(machine.execute(*command, env=lists))
    assert seen["context"] == seen["devices"] == seen["beside the last"] == "Good"
