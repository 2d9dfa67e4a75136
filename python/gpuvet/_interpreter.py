"""What gpuvet has to know about the running interpreter."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any


def _arguments(modules: Sequence[str]) -> list[str]:
    if modules:
        return ["-c", f"import {', '.join(modules)}"]
    main = sys.modules.get("__main__")
    script = getattr(main, "__file__", None)
    package = getattr(main, "__spec__", None)
    if package and package.name != "__main__":
        return ["-m", package.name.removesuffix(".__main__")]
    return ["--", script] if script and os.path.isfile(script) else []


def _folders_in_front(arguments: Sequence[str]) -> list[str] | None:
    """What sys.path has before the standard library, unless a new interpreter would have it too."""
    library = os.path.dirname(os.__file__)
    if library not in sys.path:
        return None
    front = [
        folder for folder in sys.path[: sys.path.index(library)] if os.path.isdir(folder or ".")
    ]
    named = os.environ.get("PYTHONPATH")
    entry = os.path.dirname(os.path.realpath(arguments[1])) if arguments[:1] == ["--"] else "."
    usual = filter(os.path.isdir, [entry, *(named.split(os.pathsep) if named else [])])
    have, would_have = ([*dict.fromkeys(map(os.path.realpath, each))] for each in (front, usual))
    return None if have == would_have else have


def command(modules: Sequence[str]) -> list[str]:
    """A command that would find the packages that this process finds, and use the same of them."""
    if getattr(sys, "frozen", False):
        return [sys.executable]
    arguments = _arguments(modules)
    flags = ["-s"] * sys.flags.no_user_site + ["-S"] * sys.flags.no_site
    front = _folders_in_front(arguments)
    launcher = [] if front is None else ["env", f"PYTHONPATH={os.pathsep.join(front)}"]
    return [*launcher, sys.executable, *flags, *arguments]


def _is_loaded(path: str) -> bool:
    if os.path.isdir(path):
        return os.path.basename(path) in sys.modules
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.GetModuleHandleW.restype = ctypes.c_void_p
        return bool(kernel.GetModuleHandleW(path.replace("/", "\\")))
    try:
        ctypes.CDLL(path, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def started(report: dict[str, Any]) -> list[str]:
    """The names of the plan's drivers and engines that this process has already loaded."""
    paths = [report["ggml"], *(driver["library"] for driver in report["drivers"])]
    return [*dict.fromkeys(os.path.basename(path) for path in paths if path and _is_loaded(path))]
