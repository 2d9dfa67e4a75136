"""Fits a machine with stand-ins for vendors' runtimes. standin_runtime.h has their settings."""

from .child import probe
from .parts import compile_library

FOLDER = "runtimes/lib"


def _build(source, soname, *flags):
    return compile_library(source, *flags, f"-Wl,-soname,{soname}", "-ldl")


def _install(machine, source, soname, driver, devices, *flags):
    machine.env["LD_LIBRARY_PATH"] = str(machine.root / FOLDER)
    built = _build(source, soname, *flags)
    return machine.install_driver(built, f"{FOLDER}/{soname}", driver, devices)


def _add(machine, source, soname, *flags):
    machine.install(_build(source, soname, *flags), f"{FOLDER}/{soname}")


def cuda(machine, *devices, driver="", cublas=True):
    """Add or replace libcuda, with NVML, and return its path."""
    _add(machine, "standin_cuda.c", "libnvidia-ml.so.1", "-DNVML")
    if cublas:
        _add(machine, "standin_cuda.c", "libcublas.so.12", "-DCUBLAS")
    return _install(machine, "standin_cuda.c", "libcuda.so.1", f"{driver},version=12080", devices)


def hip(machine, *devices, driver="", version=(6, 3), hiprtc=True, rocblas=True):
    """Add or replace the HIP runtime, and return its path."""
    major, minor = version
    source, flag = "standin_hip.c", f"-DMAJOR={major}"
    if hiprtc:
        _add(machine, source, f"libhiprtc.so.{major}", flag, "-DHIPRTC")
    if rocblas:
        _add(machine, source, f"librocblas.so.{major - 2}", flag, "-DROCBLAS")
    driver += f",version={major * 10_000_000 + minor * 100_000 + 42}"
    return _install(machine, source, f"libamdhip64.so.{major}", driver, devices, flag)


def level_zero(machine, *devices, driver=""):
    """Add or replace Level Zero's loader, and return its path."""
    driver += ",version=0x01037000"
    if any("npu=1" in device for device in devices):
        _add(machine, "part.c", "libze_intel_npu.so.1")
    return _install(machine, "standin_level_zero.c", "libze_loader.so.1", driver, devices)


def opencl(machine, *devices, driver=""):
    """Like machine.opencl. With no device it answers as NVIDIA's driver does."""
    return machine.opencl(
        "vendor", *devices, driver=driver if devices else f"{driver},platforms=-1"
    )


def listing(machine, api, library, env):
    """The trial in which a runtime only lists its devices, under these variables."""
    return probe(machine, [(api, library)], env=env, action="list")
