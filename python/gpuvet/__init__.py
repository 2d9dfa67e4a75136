"""Find out which accelerators really work, and keep a program to those.

    import gpuvet
    gpuvet.apply()
    import torch

Drivers are only ever loaded in child processes. The user's settings, rules and GPUVET_* variables
apply as they do to the gpuvet command. Messages go to the logger "gpuvet". Other threads run while
a call waits, and Ctrl-C cancels it.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypedDict, Union

from . import _interpreter, _library
from ._library import BadProgram, BadRequest, Error, NoGPU

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "BadProgram",
    "BadRequest",
    "Device",
    "Error",
    "NoGPU",
    "Options",
    "Plan",
    "Scan",
    "apply",
    "plan",
    "scan",
]
__version__: str = _library.library().gpuvet_version().decode()
# Tracebacks should name them as they are caught.
BadProgram.__module__ = BadRequest.__module__ = Error.__module__ = NoGPU.__module__ = __name__

_Path = Union[str, "os.PathLike[str]"]


class Options(TypedDict, total=False):
    """The options of the gpuvet command, with _ for -. None leaves one as it is."""

    compute: str | Sequence[str] | None
    api: str | Sequence[str] | None
    device: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    max_devices: int | None
    require_gpu: bool | None
    allow_software: bool | None
    model: str | None
    model_check: bool | None
    quick: bool | None
    deep: bool | None
    fresh: bool | None
    timeout: float | None
    busy_timeout: float | None
    check: str | None
    ggml: _Path | None
    rules: _Path | Sequence[_Path] | None


@dataclass(frozen=True)
class Device:
    """An accelerator. Its name comes from a driver, so escape it for wherever you show it."""

    id: str
    name: str
    kind: str  # "discrete", "integrated", "npu" or "software"
    memory_bytes: int | None
    selected: bool
    reason: str  # why it was chosen or left
    next_step: str | None  # what to do about it, if it failed
    api: str | None  # of the chosen way to it


@dataclass(frozen=True)
class Scan:
    devices: tuple[Device, ...]  # the chosen ones first, best first
    why_not: str | None  # why the work would be on the CPU, or on a lesser device
    report: Mapping[str, Any] = field(repr=False)  # as `gpuvet scan --json` prints it


@dataclass(frozen=True)
class Plan(Scan):
    """For subprocess.run(plan.command, env=plan.env)."""

    command: list[str]  # with device names translated, and any cure's options
    edits: Mapping[str, str | None]  # None removes a variable
    env: Mapping[str, str] = field(repr=False)  # this process's variables, with the edits


def scan(program: _Path | None = None, **options: Unpack[Options]) -> Scan:
    """Check the devices, for a program if one is named, as `gpuvet scan` does."""
    report = _library.decide(_library.Request(_spelt({**options, "for": program}))).report
    if options.get("require_gpu") and "refusal" in report:
        raise NoGPU(report["refusal"])
    return Scan(*_findings(report))


def plan(
    command: Sequence[_Path], *, program: _Path | None = None, **options: Unpack[Options]
) -> Plan:
    """Decide how `gpuvet run` would start a command. Nothing in this process is changed.

    If the command only leads to the program, as a start script does, name that in `program`.
    """
    if isinstance(command, (str, bytes, os.PathLike)):
        split = os.fsdecode(command).split()
        raise TypeError(f"the command must be a list of words, as in {split}")
    words = [_library.encode(word) for word in command]
    if not words:
        raise BadRequest("the command is empty")
    behind = None if program is None else _library.encode(program)
    answer = _library.decide(_library.Request(_spelt(options), words, behind))
    return Plan(*_findings(answer.report), answer.command, answer.edits, answer.environment)


def apply(*modules: str, **options: Unpack[Options]) -> Scan:
    """Check this interpreter's engines, and edit os.environ so that they use what works.

    Call it before importing them. It checks the `modules` that you name, such as "torch"; else
    those that the main script imports; else all that are installed.
    """
    for module in modules:
        if not isinstance(module, str) or not all(map(str.isidentifier, module.split("."))):
            raise BadRequest(f"{module!r} is not a name to import, such as 'llama_cpp'")
    if "GPUVET_INSIDE_CHECK" in os.environ:
        # gpuvet itself has started this process, to try a device under the variables that it has.
        return Scan((), None, {})
    for package in (module.partition(".")[0] for module in modules):
        if package not in sys.modules and not importlib.util.find_spec(package):
            _library.log.warning("this Python has no module %r, so that is not checked", package)
    made = plan(_interpreter.command(modules), **options)
    # That one only told the probes what sys.path holds.
    edits = {name: value for name, value in made.edits.items() if name != "PYTHONPATH"}

    if started := _interpreter.started(dict(made.report)):
        warnings.warn(
            f"gpuvet.apply() came after {', '.join(started)} had been loaded, and may have no "
            "effect on that; call it before importing any GPU library",
            RuntimeWarning,
            stacklevel=2,
        )
    for name, value in edits.items():
        if name.startswith(("LD_", "DYLD_")) and value != os.environ.get(name):
            _library.log.warning(
                "the plan needs %s, which only counts as a process starts, so it does not hold in "
                "this one; start Python with `gpuvet run --`",
                name,
            )
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return Scan(made.devices, made.why_not, made.report)


def _spelt(options: Mapping[str, object]) -> list[tuple[bytes, bytes]]:
    """Names and values as the library reads them. It is the judge of both."""

    def text(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)

    pairs = []
    for name, value in options.items():
        if value is None:
            continue
        if not isinstance(value, Iterable) or isinstance(value, (str, bytes)):
            pairs.append((name, text(value)))
        elif name == "rules":
            pairs += [(name, text(file)) for file in value]
        else:
            items = (f'"{item}"' if "," in item else item for item in map(text, value))
            pairs.append((name, ",".join(items)))
    return [(_library.encode(name), _library.encode(value)) for name, value in pairs]


def _device(found: dict[str, Any]) -> Device:
    chosen = (route["api"] for route in found["routes"] if found["selected"] and route["selected"])
    given = {each.name: found.get(each.name) for each in fields(Device)}
    values: dict[str, Any] = {**given, "api": next(chosen, None)}
    tried = [route for route in found["routes"] if route["status"] != "untested"]
    if tried and not found["selected"] and all(route["status"] != "ok" for route in tried):
        faults = "; ".join(f"{route['api']}: {route['summary']}" for route in tried)
        values["reason"] += f" ({faults})"
    return Device(**values)


def _findings(report: dict[str, Any]) -> tuple[tuple[Device, ...], str | None, dict[str, Any]]:
    why = report.get("why_not", {})
    phrases = [why[key] for key in ("reason", "next_step", "command") if why.get(key)]
    return tuple(map(_device, report["devices"])), "; ".join(phrases) or None, report
