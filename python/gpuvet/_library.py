"""libgpuvet through ctypes, which releases the GIL for each call."""

from __future__ import annotations

import ctypes
import functools
import itertools
import json
import logging
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

log = logging.getLogger("gpuvet")


class Error(Exception):
    """gpuvet could not do what was asked. A faulty device or driver is a result, not an error."""


class BadRequest(Error, ValueError):
    """An option, a device's name, or a file of settings or rules is wrong."""


class BadProgram(Error):
    """The command's program does not exist, or cannot be started."""


class NoGPU(Error):
    """`require_gpu` is not met. The message says why."""


# By gpuvet_result and gpuvet_level.
ERRORS = {1: BadRequest, 2: BadRequest, 3: MemoryError, 6: NoGPU, 7: BadProgram, 8: BadProgram}
LEVELS = {0: logging.WARNING, 1: logging.INFO}

Words = POINTER(c_char_p)
OnLog = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)
OnProgress = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_double)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "request_new": (c_void_p,),
    "request_free": (None, c_void_p),
    "request_error": (c_char_p, c_void_p),
    "request_load_defaults": (c_int, c_void_p),
    "request_set": (c_int, c_void_p, c_char_p, c_char_p),
    "request_set_wrapper": (c_int, c_void_p, Words, c_char_p),
    "request_on_log": (None, c_void_p, OnLog, c_void_p),
    "request_on_progress": (None, c_void_p, OnProgress, c_void_p),
    "decide": (c_int, c_void_p, POINTER(c_void_p)),
    "plan_free": (None, c_void_p),
    "plan_error": (c_char_p, c_void_p),
    "plan_json": (c_char_p, c_void_p),
    "plan_item": (c_void_p, c_void_p),
    "plan_edits": (c_int, c_void_p, POINTER(Words)),
    "plan_environment": (c_int, c_void_p, POINTER(Words)),
    "item_at": (c_void_p, c_void_p, c_char_p, c_size_t),
    "item_text": (c_char_p, c_void_p, c_char_p),
}
HERE = Path(__file__).absolute().parent


@functools.cache
def library() -> ctypes.CDLL:
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    try:
        opened = ctypes.CDLL(str(HERE / f"libgpuvet.{suffix}"))
    except OSError as error:
        raise ImportError(f"{error}; install gpuvet with pip, for this system") from None
    for name, (returns, *takes) in SIGNATURES.items():
        function = getattr(opened, f"gpuvet_{name}")
        function.restype, function.argtypes = returns, takes
    return opened


def installed_probe() -> Path | None:
    """The wheel's executable, which need not be on PATH.

    Every installer puts it in a folder beside one of the four that lead down to the package.
    """
    name = "gpuvet.exe" if sys.platform == "win32" else "gpuvet"
    paths = (up / folder / name for up in list(HERE.parents)[:4] for folder in ("bin", "Scripts"))
    return next(filter(os.path.isfile, paths), None)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise BadRequest(f"{text!r} has a null character in it")
    return encoded


class Request(NamedTuple):
    options: Sequence[tuple[bytes, bytes]]
    command: Sequence[bytes] = ()  # without one, nothing will be started
    program: bytes | None = None


class Answer(NamedTuple):
    report: dict[str, Any]
    command: list[str]
    edits: dict[str, str | None]
    environment: dict[str, str]


def _check(result: int, message: Callable[[Any], bytes], handle: object) -> None:
    if result:
        raise ERRORS.get(result, Error)(message(handle).decode(errors="replace"))


def _until_null(member: Callable[[int], Any]) -> Iterable[Any]:
    return itertools.takewhile(lambda found: found is not None, map(member, itertools.count()))


def _variables(function: Callable[..., int], plan: c_void_p) -> dict[str, Any]:
    entries = Words()
    _check(function(plan, byref(entries)), library().gpuvet_plan_error, plan)
    parts = (os.fsdecode(entry).partition("=") for entry in _until_null(entries.__getitem__))
    return {name: value if sign else None for name, sign, value in parts if name}


def _read(plan: c_void_p, launches: bool) -> Answer:
    c = library()
    edits = _variables(c.gpuvet_plan_edits, plan) if launches else {}
    environment = _variables(c.gpuvet_plan_environment, plan) if launches else {}
    text = c.gpuvet_plan_json(plan)
    if not text:
        raise MemoryError
    # The items have a file name's own bytes, which JSON cannot carry.
    words = _until_null(lambda i: c.gpuvet_item_at(c.gpuvet_plan_item(plan), b"command", i))
    command = [os.fsdecode(c.gpuvet_item_text(word, None)) for word in words]
    return Answer(json.loads(text), command, edits, environment)


def _decide(asked: Request, on_log: object, on_progress: object) -> Answer:
    c = library()
    request, plan = c.gpuvet_request_new(), c_void_p()
    if not request:
        raise MemoryError

    def call(function: Callable[..., int], *arguments: object) -> None:
        _check(function(request, *arguments), c.gpuvet_request_error, request)

    try:
        c.gpuvet_request_on_log(request, on_log, None)
        c.gpuvet_request_on_progress(request, on_progress, None)
        call(c.gpuvet_request_set, b"probe", encode(installed_probe() or ""))
        call(c.gpuvet_request_load_defaults)
        for name, value in asked.options:
            call(c.gpuvet_request_set, name, value)
        if asked.command:
            words = (c_char_p * (len(asked.command) + 1))(*asked.command)
            call(c.gpuvet_request_set_wrapper, words, asked.program)
        call(c.gpuvet_request_set, b"purpose", b"launch" if asked.command else b"report")
        call(c.gpuvet_decide, byref(plan))
        return _read(plan, launches=bool(asked.command))
    finally:
        c.gpuvet_plan_free(plan)
        c.gpuvet_request_free(request)


def decide(asked: Request) -> Answer:
    """The library works in a thread of its own, and this one logs what it says.

    On this thread, Ctrl-C would be raised inside a callback, where ctypes discards it.
    """
    news: queue.SimpleQueue[tuple[int, bytes] | BaseException | Answer] = queue.SimpleQueue()
    unwanted = threading.Event()

    def work() -> None:
        on_log = OnLog(lambda _, level, line: news.put((level, line)))
        try:
            news.put(_decide(asked, on_log, OnProgress(lambda *_: unwanted.is_set())))
        except BaseException as error:
            news.put(error)

    worker = threading.Thread(target=work, name="gpuvet")
    try:
        worker.start()
        while True:
            try:
                item = news.get(timeout=0.1)  # On Windows, Ctrl-C does not end a wait.
            except queue.Empty:
                continue
            if isinstance(item, Answer):
                return item
            if isinstance(item, BaseException):
                raise item
            log.log(LEVELS.get(item[0], logging.DEBUG), "%s", item[1].decode(errors="replace"))
    finally:
        unwanted.set()
        if worker.is_alive():
            worker.join()  # until it has ended its children
