"""The docs' commands for Python programs, with the real llama-cpp-python and PyTorch."""

import signal
import sys

import pytest

from rig import conda_prefix, docs, runtimes
from rig.machine import PROMPT, reference_text
from rig.odd import odd_backend
from rig.parts import llama_cpp_python
from rig.report import BAD, GOOD

CHAT = f"""
import ctypes
ctypes.CDLL("{docs.LLAMA_CPP}/lib/libggml.so").ggml_backend_load_all()
import llama_cpp
model = llama_cpp.Llama("model.gguf", n_gpu_layers=-1, verbose=False)
print(model("{PROMPT}", max_tokens=8, temperature=0)["choices"][0]["text"])
"""
TRAIN = 'import os, torch; print(os.environ.get("CUDA_VISIBLE_DEVICES"))'

# PyTorch cannot compute on a stand-in. With this, .cuda() stays on the CPU, and is 5% off under
# the mask that shows only the card Bad.
PRETEND_CUDA = """
import os, torch
is_bad = os.environ.get("CUDA_VISIBLE_DEVICES", "").startswith("GPU-6230")
torch.Tensor.cuda = lambda tensor: tensor * (1.05 if is_bad else 1)
"""


def shown(word):
    (line,) = (line for line in docs.commands("sh") if word in line)
    return line


def test_no_command_is_left_out():
    tested = {shown(word) for word in ("chat.py", "llama_cpp/lib", "train.py")}
    assert {line for line in docs.commands("sh") if "python" in line} == tested


@pytest.fixture
def chat(machine):
    """llama-cpp-python where the docs have it, and a plugin whose one card aborts."""
    site = (docs.fit_out(machine).root / docs.LLAMA_CPP).parent
    site.parent.mkdir(parents=True)
    site.symlink_to(llama_cpp_python())
    plugin = odd_backend(machine, "name=Bad,abort=no kernel image", prefix=llama_cpp_python())
    machine.env.update(PYTHONPATH=site, GGML_BACKEND_PATH=plugin)
    docs.add_program(machine, "python", sys.executable)
    (machine.root / "chat.py").write_text(CHAT)
    return machine


def test_a_script_that_uses_llama_cpp_python_is_rescued(chat):
    assert chat.execute("python", "chat.py").status == -signal.SIGABRT
    result = docs.run(chat, shown("chat.py"))
    assert result.out.strip("\n") == reference_text()
    assert "skipping Bad" in result.said[0]


def test_llama_cpp_pythons_libraries_are_scanned(chat):
    assert "crashed" in docs.run(chat, shown("llama_cpp/lib")).out


@pytest.fixture
def train(machine):
    """PyTorch's build for the CPU, and two cards that pass gpuvet's own kernels."""
    python = conda_prefix("pytorch", "pytorch-cpu") / "bin/python3"
    docs.add_program(docs.fit_out(machine), "python3", python)
    runtimes.cuda(machine, f"{BAD},arch=90", f"{GOOD},arch=90")
    (machine.root / "train.py").write_text(TRAIN)
    return machine


def test_a_pytorch_without_kernels_for_the_cards_fails_them(train):
    result = docs.run(train, shown("train.py"))
    assert result.out == "-1\n"
    explain = shown("train.py").replace("gpuvet run", "gpuvet explain").split(" -- ")[0]
    assert "Torch not compiled with CUDA" in docs.run(train, explain).out


def test_the_check_for_pytorch_tells_a_right_product_from_a_wrong_one(train):
    (train.root / "sitecustomize.py").write_text(PRETEND_CUDA)
    result = docs.run(train, shown("train.py"), env={"PYTHONPATH": train.root})
    skipped, used = result.said
    assert "skipping Bad" in skipped and "--check" in skipped and "using Good" in used
    assert result.out.startswith("GPU-6130") and "," not in result.out
