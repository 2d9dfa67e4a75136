"""The docs' commands for Python programs, with the real llama-cpp-python and PyTorch."""

import signal
import sys
import zipfile

import pytest

from rig import conda_prefix, docs, parts, python, runtimes
from rig.machine import PROMPT, reference_text
from rig.odd import odd_backend
from rig.parts import llama_cpp_python
from rig.report import BAD, GOOD

CHAT = f"""
import llama_cpp
llama_cpp.llama_cpp._lib.ggml_backend_load_all()
model = llama_cpp.Llama("model.gguf", n_gpu_layers=-1, verbose=False)
print(model("{PROMPT}", max_tokens=8, temperature=0)["choices"][0]["text"])
"""
TRAIN = """
import os
print(os.environ.get("CUDA_VISIBLE_DEVICES"))
def train(): import torch
"""

# PyTorch cannot compute on a stand-in. With this, its cards are the CPU, and the function that
# SPOILT names is 5% off on the card Bad.
PRETEND_CUDA = """
import os, sys, types
if "-c" in sys.orig_argv:
    import torch
    mask = os.environ.get("CUDA_VISIBLE_DEVICES", "0,1").split(",")
    names = ["Bad" if each == "0" or each.startswith("GPU-6230") else "Good" for each in mask]
    torch.cuda.init = lambda: None
    torch.cuda.device_count = lambda: len(names)
    torch.cuda.get_device_properties = lambda index: types.SimpleNamespace(
        name=names[index], total_memory=16 << 30, major=9, minor=0)

    def to(tensor, where, convert=torch.Tensor.to):
        if not isinstance(where, str):
            return convert(tensor, where)
        tensor = tensor.clone()
        tensor.card = names[torch.device(where).index]
        return tensor
    torch.Tensor.to = to

    spoilt = os.environ["SPOILT"]
    owner = torch if spoilt == "matmul" else torch.nn.functional
    real = getattr(owner, spoilt)
    off = lambda tensor: 1.05 if getattr(tensor, "card", "") == "Bad" else 1
    setattr(owner, spoilt, lambda *operands: real(*operands) * off(operands[0]))
"""


def shown(word):
    (line,) = {line for line in docs.commands("sh") if word in line}
    return line


def test_no_command_is_left_out():
    tested = {shown(word) for word in ("app.py", "llama_cpp/lib", "--for python")}
    assert {line for line in docs.commands("sh") if "python" in line} == tested


def add_chat(machine, prefix):
    """A program for llama-cpp-python, and a plugin whose one card aborts."""
    plugin = odd_backend(machine, "name=Bad,abort=no kernel image", prefix=prefix)
    machine.env["GGML_BACKEND_PATH"] = plugin
    (machine.root / "app.py").write_text(CHAT)


@pytest.fixture
def wheel(machine):
    site = (docs.fit_out(machine).root / docs.LLAMA_CPP).parent
    site.parent.mkdir(parents=True)
    site.symlink_to(llama_cpp_python())
    machine.env["PYTHONPATH"] = site
    (machine.root / "bin/python").symlink_to(sys.executable)
    add_chat(machine, llama_cpp_python())
    return machine


@pytest.fixture
def conda(machine):
    prefix = conda_prefix(
        "conda-llama-cpp-python", "llama-cpp-python=0.3.16=py311h1ddb823_1", "jinja2"
    )
    machine.env["PATH"] = f"{prefix}/bin:{docs.fit_out(machine).env['PATH']}"
    add_chat(machine, prefix)
    return machine


@pytest.mark.parametrize("install", ["wheel", "conda"])
def test_a_script_that_uses_llama_cpp_python_is_rescued(request, install):
    chat = request.getfixturevalue(install)
    assert chat.execute("python", "app.py").status == -signal.SIGABRT
    result = docs.run(chat, shown("app.py"))
    assert result.out.strip("\n") == reference_text()
    assert "skipping Bad" in result.said[0]


def test_llama_cpp_pythons_libraries_are_scanned(wheel):
    assert "crashed" in docs.run(wheel, shown("llama_cpp/lib")).out


def test_the_ggml_in_pywhispercpps_wheel_is_found(machine):
    site = python.venv(machine)
    with zipfile.ZipFile(parts.wheel("pywhispercpp==1.4.1")) as archive:
        archive.extractall(site)
    runtimes.cuda(machine, f"{GOOD},arch=90")
    report = machine.scan("--for", "python")
    assert report["packages"] == ["pywhispercpp 1.4.1"] and "libggml-base-" in report["ggml"]
    assert "no-devices" in {each["status"] for each in report["drivers"] if each["api"] == "cpu"}
    assert "GGML_CUDA=1 pip install" in machine.gpuvet("run", "--", "python", "-c", "pass").err


@pytest.fixture
def train(machine):
    """PyTorch's build for the CPU, and two cards that pass gpuvet's own kernels."""
    prefix = conda_prefix("pytorch", "pytorch-cpu")
    machine.env["PATH"] = f"{prefix}/bin:{docs.fit_out(machine).env['PATH']}"
    runtimes.cuda(machine, f"{BAD},arch=90", f"{GOOD},arch=90")
    (machine.root / "app.py").write_text(TRAIN)
    return machine, next(prefix.glob("lib/python3.*/site-packages/torch"))


def test_pytorchs_build_for_the_cpu_is_known_as_such(train):
    machine, _ = train
    assert "torch" in docs.run(machine, shown("--for python")).out
    assert machine.gpuvet("run", "--require-gpu", "--", "python", "app.py").status == 125


@pytest.mark.parametrize(
    "function, check",
    [
        ("matmul", "multiply-f32"),
        ("conv2d", "convolution"),
        ("scaled_dot_product_attention", "attention"),
    ],
)
def test_the_check_tells_right_from_wrong_in_the_real_pytorch(train, function, check):
    machine, real = train
    folder = machine.root / "site/torch"
    version = (real / "version.py").read_text()
    python.write(folder / "version.py", f"{version}\ncuda = '12.8'\n")
    for file in real.iterdir():
        if file.name not in ("version.py", "__pycache__"):
            (folder / file.name).symlink_to(file)
    python.write(folder.parent / "sitecustomize.py", PRETEND_CUDA)
    result = docs.run(
        machine, shown("app.py"), env={"PYTHONPATH": folder.parent, "SPOILT": function}
    )
    skipped, used = result.said
    assert "skipping Bad" in skipped and f"torch-{check}" in skipped and "using Good" in used
    assert result.out.startswith("GPU-6130") and "," not in result.out
