"""Python environments on a pretend machine, with packages laid out as the real ones are."""

import os
import subprocess
import sys
from pathlib import Path

from . import runtimes
from .parts import llama_prefix, source

BASE = Path(os.path.realpath(sys.executable))
SITE = f"lib/python3.{sys.version_info.minor}/site-packages"
# Prints the cards that it sees, in order.
TORCH_APP = """import torch
print(*(torch.cuda.get_device_properties(i).name for i in range(torch.cuda.device_count())))
"""
BUILDS = {"cuda": "12.8", "hip": "6.3.42134", "xpu": "20250101"}


def venv(machine, name=".venv", *options):
    """Make a virtual environment, put it on PATH, and return its site-packages."""
    folder = machine.root / name
    subprocess.run([BASE, "-m", "venv", "--without-pip", *options, folder], check=True)
    machine.env["PATH"] = f"{folder}/bin:{machine.env['PATH']}"
    return folder / SITE


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)
    return path


def torch(site, build, *cards):
    """Add the stand-in for PyTorch, built for "cuda", "hip", "xpu" or "cpu"; return its folder."""
    folder = site / "torch"
    write(folder / "__init__.py", source("standin_torch.py").read_text())
    write(folder / "cards.txt", "".join(f"{card}\n" for card in cards))
    lines = (
        f"{key}: object = {value if key == build else None!r}\n" for key, value in BUILDS.items()
    )
    write(folder / "version.py", f"__version__ = '2.9.0+{build}'\n{''.join(lines)}")
    return folder


def cuda_torch(machine, site, *cards):
    """The same on cards that CUDA lists, and that pass gpuvet's own kernels."""
    runtimes.cuda(machine, *(f"{card},arch=90" for card in cards))
    return torch(site, "cuda", *cards)


def imports(torch_folder):
    """Who has imported the stand-in since the last call: "-c" is gpuvet's check."""
    log = torch_folder / "imports.log"
    lines = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return lines


def ggml_package(site, module="llama_cpp", folder="llama_cpp/lib", name="lib{}.so", vulkan=False):
    """Add a package with the rig's ggml in a folder, and return that.

    Without `vulkan` it has no libggml, which would bring that backend along.
    """
    write(site / module / "__init__.py")
    (site / folder).mkdir(parents=True, exist_ok=True)
    for stem in ["ggml-base", "ggml-cpu"] + ["ggml", "ggml-blas", "ggml-vulkan"] * vulkan:
        for file in name.format(stem), f"lib{stem}.so.0":
            (site / folder / file).symlink_to(llama_prefix() / f"lib/lib{stem}.so.0")
    for needed in llama_prefix().glob("lib/libmkl*") if vulkan else []:
        (site / folder / needed.name).symlink_to(needed)
    return site / folder
