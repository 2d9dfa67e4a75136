"""A pretend machine has nothing of the host's. scripts/packages.txt installs runtimes to miss."""

import sys
from pathlib import Path

import pytest

from rig import compile_library, need, runtimes
from rig.report import GOOD

NO_VARIABLES = dict.fromkeys(["VK_DRIVER_FILES", "OCL_ICD_VENDORS"])


def loads(machine, library, **env):
    script = f"import ctypes; ctypes.CDLL({str(library)!r})"
    return machine.execute(sys.executable, "-c", script, env=env).status == 0


def test_a_bare_machine_has_no_driver_and_no_adapter(machine):
    inventory = machine.record(env=NO_VARIABLES)["inventory"]
    assert not inventory.get("drivers") and not inventory.get("adapters")
    assert [layer["name"] for layer in inventory["layers"]] == ["VK_LAYER_MESA_device_select"]
    assert machine.execute("clinfo", "-l", env=NO_VARIABLES).out == ""


@pytest.mark.parametrize("library", ["libamdhip64.so.5", "libze_loader.so.1"])
def test_a_program_cannot_load_the_hosts_runtime(machine, library):
    need(loads(machine, library, LD_AUDIT=None), library)
    assert not loads(machine, library)


@pytest.mark.parametrize(
    "name",
    [
        *("libcuda.so.1", "libnvidia-ml.so.1", "libcublas.so.12", "libOpenCL.so.1"),
        *("libamdhip64.so.6", "libhiprtc.so.6", "librocblas.so.4", "libggml-base.so"),
    ],
)
def test_vendors_libraries_exist_only_in_the_tests_folders(machine, name):
    library = machine.install(compile_library("marker.c", "-ldl"), f"toolkit/{name}")
    # The search goes on past a folder of the host's.
    assert loads(machine, name, LD_LIBRARY_PATH=f"/usr:{library.parent}")
    library.with_name(f"{name}.loaded").unlink()
    elsewhere = {"LD_LIBRARY_PATH": library.parent, "PRETEND_OWN": "/elsewhere/"}
    loads(machine, name, **elsewhere)
    assert not machine.record(env=elsewhere)["inventory"].get("drivers")
    assert not list(library.parent.glob("*.loaded"))


def test_a_machine_has_the_adapters_and_runtimes_that_it_is_given(machine):
    card = machine.root / "system/sys/bus/pci/devices/0000:03:00.0"
    card.mkdir(parents=True)
    (card / "class").write_text("0x030000\n")
    (card / "vendor").write_text("0x1002\n")
    library = runtimes.hip(machine, GOOD)
    inventory = machine.record(env={"LD_PRELOAD": "libm.so.6"})["inventory"]
    assert [adapter["pci"] for adapter in inventory["adapters"]] == [card.name]
    assert [Path(driver["library"]).name for driver in inventory["drivers"]] == [library.name]
