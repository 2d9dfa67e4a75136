"""Python's real build for Windows under Wine, with the stand-in for PyTorch."""

import os
import sys
from pathlib import Path

import pytest
from windows_parts import mingw_build
from windows_pc import PC, Wine, windows_path

from rig import REPOSITORY, python
from rig.parts import cached_folder, call
from rig.report import BAD, GOOD


def install(prefix):
    installer = sys.executable, REPOSITORY / "scripts/conda_install.py"
    call(*installer, prefix, "python=3.11", env={**os.environ, "CONDA_SUBDIR": "win-64"})


@pytest.fixture
def pc(tmp_path_factory):
    wine = Wine(tmp_path_factory.mktemp("wine"))
    try:
        yield PC(wine, mingw_build(), tmp_path_factory.mktemp("pc"))
    finally:
        wine.close()


def run(pc, *command):
    """Under Wine, Python does not start with a Unix file for its output, so cmd opens one."""
    words = (f'"{windows_path(word)}"' if isinstance(word, Path) else word for word in command)
    python.write(pc.folder / "run.bat", f"@{' '.join(words)} <nul >out.txt 2>&1\r\n")
    status = pc.run("cmd", "/c", "run.bat").status
    output = (pc.folder / "out.txt").read_text()
    assert status == 0, output
    return output


@pytest.mark.parametrize("place", ["venv", "user"])
def test_a_card_that_fails_in_pytorch_is_masked(pc, place):
    interpreter = cached_folder("python-for-windows", install) / "python.exe"
    pc.env["APPDATA"] = pc.env["PYTHONUSERBASE"] = windows_path(pc.folder / "user")
    site = pc.folder / "user/Python311/site-packages"
    if place == "venv":
        run(pc, interpreter, "-m", "venv", "--without-pip", pc.folder / "my env")
        interpreter = pc.folder / "my env/Scripts/python.exe"
        site = pc.folder / "my env/Lib/site-packages"
    folder = python.torch(site, "cuda", f"{BAD},attention=wrong", GOOD)
    python.write(pc.folder / "app.py", python.TORCH_APP)

    for _ in "first", "repeat":
        python.imports(folder)
        output = run(pc, pc.exe, "run", "--", interpreter, "app.py")
        assert output.endswith("\nGood\n")
        assert "skipping Bad" in output and "torch-attention" in output
    assert python.imports(folder) == ["app.py"]
