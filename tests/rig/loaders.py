"""Other loaders than the distribution's, and what a program lists through them."""

import importlib.util
from pathlib import Path

from .parts import compile_program, llama_prefix, need


def use_khronos_loader(machine):
    """The CUDA toolkit's copy. It finds nothing in a folder whose name lacks the final slash."""
    what = "the Python package nvidia-cuda-opencl-cu12"
    package = need(importlib.util.find_spec("nvidia"), what)
    folder = Path(package.submodule_search_locations[0]) / "cuda_opencl/lib"
    need(folder.is_dir(), what)
    folder = machine.install(folder / "libOpenCL.so.1", "toolkit/libOpenCL.so.1").parent
    machine.env.update(LD_LIBRARY_PATH=folder, OCL_ICD_VENDORS=f"{machine.root}/vendors/")


def use_new_vulkan_loader(machine):
    """conda-forge's, which can filter by PCI ids."""
    library = machine.install(llama_prefix() / "lib/libvulkan.so.1", "sdk/libvulkan.so.1")
    machine.env["LD_LIBRARY_PATH"] = library.parent


def lister(machine, *flags):
    """Install list_devices.c, and return its path."""
    return machine.install(compile_program("list_devices.c", "-ldl", *flags), "bin/list-devices")


def answers(result):
    """What that printed, as {"devices": "Good@03", ...}."""
    assert result.status == 0, result.err
    lines = (line.partition(":") for line in result.out.splitlines())
    return {way: answer.strip() for way, _, answer in lines}
