"""OpenCL drivers without a platform, and what a scan did with them."""

from .parts import compile_library


def add(machine, name, mode="plain", built=None):
    """Add or replace drivers/NAME.so, and return its path. `mode` is one of actions.h."""
    built = built or compile_library("fault_cl_icd.c", "-ldl")
    settings = (
        "load=plain,platforms=crowded" if mode == "crowded" else f"load={mode},platforms=error"
    )
    library = machine.install_driver(built, f"drivers/{name}.so", settings, [])
    (machine.root / "vendors" / f"{name}.icd").write_text(f"{library}\n")
    return library


def loads(machine):
    """The drivers that were loaded since the last call, sorted, once for each time."""
    names = sorted(event.device for event in machine.events() if event.what == "load")
    machine.log.unlink(missing_ok=True)
    return [name.removesuffix(".so") for name in names]
