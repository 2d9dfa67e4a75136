"""The model check through other builds of llama.cpp: conda-forge's, and a static one of 1.0."""

import pytest

from rig import conda_prefix, llama_prefix, model
from rig.machine import completion_arguments
from rig.odd import odd_backend
from rig.parts import compile_library, standin_sources, static_llama
from rig.report import A, B

GOOD, BAD = f"name=Good,pci={A}", f"name=Bad,pci={B}"
# The first has neither flash attention nor a GPU unless it is told.
SHARED = {"6191": ["-ngl", 99, "-fa"], "7700": [], "9222": []}
STATIC = {"static-server": ["llama-server"], "static-llama": ["llama", "serve"]}


def fit_static(machine, *devices):
    """The stand-in finds ggml in the program that loads it."""
    folder = static_llama()
    flags = "-DLINKS_CPU", "-DBACKEND_API_3", "-fvisibility=hidden", f"-I{folder}/include", "-ldl"
    built = compile_library(*standin_sources(), *flags, name="for_static.so")
    plugin = machine.install_driver(built, "plugin.so", "backend=cuda", devices)
    machine.env["GGML_BACKEND_PATH"] = str(plugin)
    del machine.env["GPUVET_MODEL_CHECK"]
    return folder / "bin"


def server_on(machine, build, *devices):
    """The command that serves the model."""
    if build in STATIC:
        name, *words = STATIC[build]
        return [fit_static(machine, *devices) / name, *words, "-m", model(), "-t", 1]
    package = f"llama.cpp={build}=cpu*"
    prefix = llama_prefix() if build == "9222" else conda_prefix(f"llama-{build}", package)
    file, settings = "bin/libggml-cuda.so", "backend=cuda"
    plugin = odd_backend(machine, *devices, file=file, settings=settings, prefix=prefix)
    machine.env["GGML_BACKEND_PATH"] = str(plugin)
    del machine.env["GPUVET_MODEL_CHECK"]
    return [prefix / "bin/llama-server", "-m", model(), "-t", 1, *SHARED[build]]


def chosen(report):
    return [device["name"] for device in report["devices"] if device["selected"]]


@pytest.mark.parametrize("build", [*SHARED, *STATIC])
def test_a_sound_card_passes(machine, build):
    report = machine.scan("--", *server_on(machine, build, GOOD))
    assert report["model"]["summary"] == "f32.gguf answers correctly"
    assert chosen(report) == ["Good"]
    assert f"cuda {A}" in machine.used(STATIC.get(build, ["llama-server"])[0])


@pytest.mark.parametrize("build", [*SHARED, "static-server"])
def test_flash_attention_is_turned_off(machine, build):
    command = server_on(machine, build, GOOD + ",trap=abort/op:FLASH_ATTN_EXT")
    report = machine.scan("--", *command)
    assert report["model"]["status"] == "ok"
    assert "with flash attention off" in report["model"]["summary"]
    assert chosen(report) == ["Good"]


def test_the_static_build_imports_no_ggml(machine):
    report = machine.scan("--for", fit_static(machine, GOOD) / "llama")
    assert report["ggml"] is None
    assert chosen(report) == ["Good"]


def test_a_static_build_generates_past_a_bad_card(machine):
    llama = fit_static(machine, BAD + ",fault=wrong", GOOD) / "llama"
    command = "run", "--", llama, "completion", *completion_arguments("f32")
    assert "skipping Bad" in machine.gpuvet(*command).err
    machine.log.unlink()
    result = machine.gpuvet(*command)
    assert result.status == 0, result.err
    assert machine.used("llama") == {f"cuda {A}"}


def test_layers_that_1_0_leaves_to_the_cpu_are_told(machine):
    command = server_on(machine, "static-server", GOOD + ",mem=40")
    result = machine.gpuvet("env", "--", *command, "-c", 8192, "-fitt", 8)
    assert "layers are on the GPU, and the CPU has the rest" in result.err
    result = machine.gpuvet("env", "--", *command, "-c", 512, "-ngl", 99)
    assert "-ngl keeps --fit from moving layers" in result.err


def test_the_config_of_1_0_is_heeded(machine):
    command = server_on(machine, "static-server", GOOD + ",trap=abort/op:FLASH_ATTN_EXT", BAD)
    config = machine.root / "config/llama.cpp/config.ini"
    config.parent.mkdir()
    config.write_text(f"[*]\nflash-attn = on\ndevice = CUDA0\nmodel = {model()}\n")
    report = machine.scan("--", command[0], "-t", 1)
    assert "with flash attention off, in place of your" in report["model"]["summary"]
    assert chosen(report) == ["Good"]
