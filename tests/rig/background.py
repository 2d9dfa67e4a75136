"""Waiting for what goes on in the background."""

import contextlib
import time
from pathlib import Path


def eventually(condition, seconds=60):
    """Whether the condition comes to hold. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds


def processes_in(machine):
    """The ids of the live processes that inherited this machine's environment."""
    mark, found = f"HOME={machine.root}".encode(), set()
    for entry in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in entry.read_bytes().split(b"\0"):
                found.add(int(entry.parent.name))
    return found
