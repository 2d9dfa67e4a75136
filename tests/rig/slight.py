"""Drivers from slight_icd.c, and what a scan did with them."""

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
