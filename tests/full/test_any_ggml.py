"""Other builds of ggml, from backend API 1 to 3.

Only some of them come with a GPU backend, so each gets one of the tests' own, built against it.
"""

import json
import shutil
import signal
import struct

import pytest

from rig import conda_prefix, llama_prefix
from rig.machine import completion_arguments, reference_text
from rig.odd import assert_declarations_match, odd_backend
from rig.parts import llama_cpp_python
from rig.report import A, B, verdicts

BUILDS = {
    "llama-6191": ("llama.cpp=6191=cpu*", "llama-bench"),
    "llama-7700": ("llama.cpp=7700=cpu*", "llama-bench"),
    "llama-9222": (None, "llama-bench"),
    "whisper-1.8.3": ("whisper.cpp=1.8.3", "whisper-cli"),
}
DEVICES = (
    "name=Good,host=ok",
    "name=Engine,type=accel",
    "name=Wrong,wrong=FLASH_ATTN_EXT",
    "name=Full,abort=out of memory",
    "name=Incapable,abort=no kernel image",
)
VERDICTS = {
    "Good": ("ok", None),
    "Engine": ("ok", None),
    "Wrong": ("wrong-result", "flash-attention-1"),
    "Full": ("busy", "multiply-f16-64"),
    "Incapable": ("crashed", "multiply-f16-64"),
}


def prefix_of(build):
    package = BUILDS[build][0]
    return conda_prefix(build, package) if package else llama_prefix()


def assert_judged(report):
    assert verdicts(report) == VERDICTS
    devices = {device["name"]: device for device in report["devices"]}
    assert (devices["Good"]["kind"], devices["Engine"]["kind"]) == ("discrete", "npu")
    assert devices["Good"]["host_memory"]["compute"] == "ok"


@pytest.mark.parametrize("build", BUILDS)
def test_the_declarations_match(build):
    flags = ["-DBACKEND_API_1"] if build == "llama-6191" else []
    assert_declarations_match(prefix_of(build) / "include", *flags)


@pytest.mark.parametrize("build", BUILDS)
def test_devices_are_judged_through_the_build(machine, build):
    prefix = prefix_of(build)
    machine.env["GGML_BACKEND_PATH"] = str(odd_backend(machine, *DEVICES, prefix=prefix))
    assert_judged(machine.scan("--deep", "--for", prefix / "bin" / BUILDS[build][1]))


@pytest.mark.parametrize(
    ("build", "program"), [("llama-6191", "llama-cli"), ("llama-7700", "llama-completion")]
)
def test_an_older_llama_is_rescued(machine, build, program):
    prefix = prefix_of(build)
    devices = "name=Bad,abort=no kernel image", "name=Good"
    machine.env["GGML_BACKEND_PATH"] = str(odd_backend(machine, *devices, prefix=prefix))
    command = prefix / "bin" / program, *completion_arguments("f32"), "-ngl", 99
    assert machine.execute(*command).status == -signal.SIGABRT
    machine.log.unlink()
    result = machine.gpuvet("run", "--", *command)
    assert (result.status, result.out.strip("\n")) == (0, reference_text()), result.said
    assert machine.used(program) == {"odd Good"}


def empty_whisper_model(path):
    """A model with sizes but no weights, which whisper.cpp accepts for tests."""
    words, mels, frequencies = 256, 80, 201
    audio, text = (32, 64, 1, 1), (448, 64, 1, 1)  # context, width, heads, layers
    header = struct.pack("<14i", 0x67676D6C, words, *audio, *text, mels, 1, mels, frequencies)
    path.write_bytes(header + bytes(4 * mels * frequencies) + struct.pack("<i", 0))
    return path


def test_whisper_is_rescued(machine):
    """It takes the first GPU that it sees, so the plugin must be kept from it."""
    prefix = prefix_of("whisper-1.8.3")
    backend = odd_backend(machine, "name=Bad,abort=no kernel image", prefix=prefix)
    machine.env["GGML_BACKEND_PATH"] = str(backend)
    whisper_model = empty_whisper_model(machine.root / "whisper.bin")
    command = prefix / "bin/whisper-bench", "-m", whisper_model, "-t", 1
    assert machine.execute(*command).status == -signal.SIGABRT
    result = machine.gpuvet("run", "--", *command)
    assert result.status == 0, result.err
    assert "Bad" in "".join(result.said)
    assert "encode time" in result.err


def test_every_check_holds_on_ggmls_vulkan_backend(machine):
    machine.vulkan("vk", f"name=Good,uuid=a0,pci={A}", f"name=Wrong,uuid=b0,pci={B},fault=wrong")
    # With a cold cache, lavapipe compiles these shaders for many minutes.
    result = machine.gpuvet("scan", "--json", "--deep", "--for", machine.program, limit=1800)
    assert result.status == 0, result.err
    found = verdicts(json.loads(result.out))
    assert found == {"Good": ("ok", None), "Wrong": ("wrong-result", "multiply-f16-64")}


@pytest.fixture(scope="module")
def python_package():
    return llama_cpp_python()


@pytest.fixture
def llama_cpp(machine, python_package):
    """A private copy of the package, so that backends can be put among its libraries."""
    shutil.copytree(python_package / "llama_cpp", machine.root / "site/llama_cpp")
    machine.env["PYTHONPATH"] = f"{machine.root}/site:{python_package}"
    return "site/llama_cpp/lib"


def test_the_declarations_match_backend_api_3(python_package):
    assert_declarations_match(python_package / "include")


def test_devices_are_judged_through_llama_cpp_python(machine, python_package, llama_cpp):
    odd_backend(machine, *DEVICES, file=f"{llama_cpp}/libggml-odd.so", prefix=python_package)
    assert_judged(machine.scan("--deep", "--ggml", machine.root / llama_cpp))
