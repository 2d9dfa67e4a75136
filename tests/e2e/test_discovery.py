"""gpuvet finds the libraries that the real loaders load."""

import json
import re
import sys
from pathlib import Path

import pytest

from rig import compile_library, llama_prefix

USE_VULKAN = """
import ctypes
request = (ctypes.c_int * 16)(1)  # a VkInstanceCreateInfo that asks for nothing
ctypes.CDLL("libvulkan.so.1").vkCreateInstance(request, None, ctypes.byref(ctypes.c_void_p()))
"""
USE_OPENCL = """
import ctypes
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
"""


def marker(machine, name):
    return machine.install(compile_library("marker.c", "-ldl"), name)


def take_marks(machine):
    """The names of the markers that were loaded since the last call."""
    marks = list(machine.root.rglob("*.loaded"))
    for mark in marks:
        mark.unlink()
    return {mark.name.removesuffix(".loaded").removesuffix(".so") for mark in marks}


def write(machine, name, text):
    (machine.root / name).parent.mkdir(parents=True, exist_ok=True)
    (machine.root / name).write_text(text)


def both_load(machine, use, api, variables, expected):
    env = {
        name: value and value.replace("~", str(machine.root)) for name, value in variables.items()
    }
    assert machine.execute(sys.executable, "-c", use, env=env).status == 0
    assert take_marks(machine) == set(expected)
    machine.scan("--api", api, env=env)
    assert take_marks(machine) == set(expected)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "ab"),
        ({"VK_ADD_DRIVER_FILES": "~/more/c.json"}, "abc"),
        ({"VK_ICD_FILENAMES": "~/more"}, "c"),
        ({"VK_ICD_FILENAMES": "~/more", "VK_DRIVER_FILES": "~/data/vulkan/icd.d"}, "b"),
        ({"VK_LOADER_DRIVERS_DISABLE": "A.j*"}, "b"),
        ({"VK_LOADER_DRIVERS_DISABLE": "*", "VK_LOADER_DRIVERS_SELECT": "a.json"}, "a"),
    ],
)
def test_vulkan_drivers_are_those_of_the_real_loader(machine, variables, expected):
    marker(machine, "config/vulkan/a.so")
    marker(machine, "user/b.so")
    for manifest, library in (
        ("config/vulkan/icd.d/a.json", "../a.so"),
        ("data/vulkan/icd.d/b.json", "b.so"),
        ("more/c.json", str(marker(machine, "c.so"))),
    ):
        icd = {"library_path": library, "api_version": "1.3.0"}
        write(machine, manifest, json.dumps({"file_format_version": "1.0.0", "ICD": icd}))
    base = {"VK_DRIVER_FILES": None, "XDG_DATA_DIRS": "~/none", "LD_LIBRARY_PATH": "~/user"}
    both_load(machine, USE_VULKAN, "vulkan", {**base, **variables}, expected)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "ab"),
        ({"OCL_ICD_VENDORS": "~/vendors/b.icd"}, "b"),
        ({"OCL_ICD_VENDORS": "~/c.so"}, "c"),
        ({"OCL_ICD_VENDORS": "a.icd", "OPENCL_VENDOR_PATH": "~/vendors"}, "a"),
        ({"OCL_ICD_FILENAMES": "~/c.so"}, "ab"),
    ],
)
def test_opencl_drivers_are_those_of_ocl_icd(machine, variables, expected):
    write(machine, "vendors/a.icd", f"{marker(machine, 'a.so')}\n")
    write(machine, "vendors/b.icd", str(marker(machine, "b.so")))
    write(machine, "vendors/c.icd", f"{marker(machine, 'c.so')}\r\n")
    both_load(machine, USE_OPENCL, "opencl", variables, expected)


def backends(found):
    return [(d["form"], Path(d["library"]).name) for d in found["drivers"] if "form" in d]


@pytest.mark.parametrize(
    ("name", "loads_plugins"), [("llama-server", False), ("llama-bench", True)]
)
def test_llama_has_the_libraries_that_ldd_shows(machine, name, loads_plugins):
    program = machine.llama(name)
    (machine.root / "alias").symlink_to(program)
    machine.env["PATH"] += f":{machine.root}"
    found = machine.record("--for", "alias")["inventory"]
    real = set(re.findall(r"lib(?:ggml|vulkan)\S*(?= =>)", machine.execute("ldd", program).out))
    ours = [found["program"]["ggml"], found["program"]["ggml_base"]]
    ours += [loader["library"] for loader in found["loaders"] if loader["api"] == "vulkan"]
    ours += [driver["library"] for driver in found["drivers"] if "form" in driver]
    assert {Path(path) for path in ours} == {Path(ours[0]).with_name(name) for name in real}
    assert found["program"]["is_llama"]
    assert found["program"].get("loads_plugins", False) == loads_plugins


def test_a_prefix_stands_for_its_libraries(machine):
    linked = [("linked", f"libggml-{name}.so.0") for name in ("vulkan", "blas", "cpu")]
    assert backends(machine.record("--ggml", llama_prefix())["inventory"]) == linked


def test_a_plain_scan_loads_nothing_from_the_current_folder(machine):
    for name in "libcuda.so.1", "libvulkan.so.1", "libggml-base.so", "libggml-hip.so", "here.so":
        marker(machine, name)
    write(machine, "vendors/bare.icd", "here.so")
    write(machine, "vendors/relative.icd", "./here.so")
    machine.scan(env={"LD_LIBRARY_PATH": ":.", "ROCM_PATH": "."})
    assert take_marks(machine) == set()
    machine.scan(env={"LD_LIBRARY_PATH": machine.root})
    assert "libcuda.so.1" in take_marks(machine)
