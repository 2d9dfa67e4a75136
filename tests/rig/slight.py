"""Drivers from slight_icd.c, and what a scan did with them."""

import time

from .parts import compile_library


def add(machine, name, mode="plain", built=None):
    """Add or replace the OpenCL driver drivers/NAME.so, and return its path."""
    built = built or compile_library("slight_icd.c", "-ldl")
    library = machine.install_driver(built, f"drivers/{name}.so", mode, [])
    (machine.root / "vendors" / f"{name}.icd").write_text(f"{library}\n")
    return library


def loads(machine):
    """The drivers that were loaded since the last call, sorted, once for each time."""
    names = sorted(event.device for event in machine.events() if event.what == "load")
    machine.log.unlink(missing_ok=True)
    return [name.removesuffix(".so") for name in names]


def driver(report, name):
    """A driver's entry in the report of `scan --json`."""
    (found,) = (d for d in report["drivers"] if d["library"].endswith(f"/{name}.so"))
    return found


def wait_until(condition, limit=60):
    deadline = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
