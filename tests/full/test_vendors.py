"""The native probes against vendors' real headers, runtimes and compilers, with no device."""

import tempfile
import zipfile
from pathlib import Path

import pytest

from rig import REPOSITORY, compile_program, conda_prefix, need_program, runtimes
from rig.child import probe
from rig.parts import cached_folder, call, wheel

HERE = Path(__file__).parent
KERNELS = REPOSITORY / "src/probe/native/kernels.c"
LIBRARIES = "usr/lib/x86_64-linux-gnu"


def debian(name, *packages):
    """Unpacked into the cache, since a pretend machine sees no runtime of the system's."""
    need_program("apt-get")

    def fill(folder):
        with tempfile.TemporaryDirectory() as scratch:
            call("sh", "-c", 'cd "$0" && apt-get -qq download "$@"', scratch, *packages)
            for package in Path(scratch).glob("*.deb"):
                call("dpkg", "-x", package, folder)

    return cached_folder(name, fill)


def hip_5():
    runtime = "libamdhip64-5", "libamd-comgr2", "libhsa-runtime64-1", "libhsakmt1"
    return debian("hip-5", "libamdhip64-dev", "libhiprtc-builtins5", "libnuma1", *runtime)


def hip_6():
    return conda_prefix("hip-6", "hip-runtime-amd ==6.3.3")


def level_zero():
    return debian("level-zero", "libze-dev", "libze1")


def cuda():
    parts = "cuda-cudart-dev", "cuda-driver-dev", "cuda-nvml-dev", "libcublas-dev"
    compiler = "cuda-nvcc-tools", "cuda-nvcc-dev_linux-64"
    return conda_prefix("cuda-12", "cuda-version ==12.1", *parts, *compiler)


def triton_headers(version):
    """Debian 12 and conda-forge have no headers of HIP 6 or 7. Triton's wheels carry AMD's."""
    inside = "triton/backends/amd/include"

    def fill(folder):
        with zipfile.ZipFile(wheel(f"triton=={version}", "--python-version=3.11")) as files:
            files.extractall(folder, [name for name in files.namelist() if name.startswith(inside)])

    return cached_folder(f"triton-{version}", fill) / inside


HEADERS = {
    "CUDA": lambda: cuda() / "targets/x86_64-linux/include",
    "HIP=5": lambda: hip_5() / "usr/include",
    "HIP=6": lambda: triton_headers("3.3.1"),
    "HIP=7": lambda: triton_headers("3.6.0"),
    "ZE": lambda: level_zero() / "usr/include",
}


@pytest.mark.parametrize("vendor", HEADERS)
def test_declarations_agree_with_the_header(vendor):
    folders = "-I", REPOSITORY / "src", "-isystem", HEADERS[vendor]()
    source = HERE / "native_declarations.cpp"
    call(need_program("g++"), "-std=c++17", "-fsyntax-only", f"-D{vendor}", *folders, source)


@pytest.mark.parametrize(
    ("api", "folder", "name"),
    [
        ("hip", lambda: hip_5() / LIBRARIES, "libamdhip64.so.5"),
        ("hip", lambda: hip_6() / "lib", "libamdhip64.so.6"),
        ("level-zero", lambda: level_zero() / LIBRARIES, "libze_loader.so.1"),
    ],
    ids=["hip-5", "hip-6", "level-zero"],
)
def test_a_real_runtime_says_that_it_has_no_device(machine, api, folder, name):
    hidden = {"HIP_VISIBLE_DEVICES": "99", "ZE_AFFINITY_MASK": "99"}
    path = folder() / name
    trial = probe(machine, [(api, path)], env={"LD_LIBRARY_PATH": path.parent, **hidden})
    assert (trial.outcome["status"], trial.done) == ("no-devices", True)
    assert path.resolve() in [Path(loaded).resolve() for loaded in trial.loaded]


def test_the_real_cuda_stub_is_named(machine):
    stub = machine.install(
        cuda() / "targets/x86_64-linux/lib/stubs/libcuda.so", "stubs/libcuda.so.1"
    )
    report = machine.scan(env={"LD_LIBRARY_PATH": stub.parent})
    [driver] = [driver for driver in report["drivers"] if driver["api"] == "cuda"]
    assert driver["status"] == "error"
    assert f"{stub} is the toolkit's stub" in driver["detail"]


def test_the_real_hiprtc_compiles_the_kernel(machine):
    """The stand-in runtime loads only a code object with the kernel, for the device's target."""
    targets = ["gfx1036", "gfx1151", "gfx1201", "gfx90a:sramecc+:xnack-"]
    devices = [f"name={target},arch={target}" for target in targets]
    library = runtimes.hip(machine, *devices, hiprtc=False, rocblas=False)
    (library.parent / "libhiprtc.so.6").symlink_to(hip_6() / "lib/libhiprtc.so.6")
    path = f"{library.parent}:{hip_6() / 'lib'}"
    trial = probe(machine, [("hip", library)], env={"LD_LIBRARY_PATH": path})
    assert [(seen.get("status"), seen.get("detail")) for seen in trial.sightings] == [
        ("ok", None)
    ] * 4


def kernel(tmp_path, which):
    printer = compile_program(HERE / "print_kernel.c", KERNELS, "-I", REPOSITORY / "src")
    call(printer, which, tmp_path / which)
    return tmp_path / which


@pytest.mark.parametrize("card", ["sm_50", "sm_75", "sm_90"])
def test_ptxas_accepts_the_ptx(tmp_path, card):
    call(cuda() / "bin/ptxas", f"-arch={card}", kernel(tmp_path, "ptx"), "-o", tmp_path / "cubin")
    assert b"multiply" in (tmp_path / "cubin").read_bytes()


def test_the_level_zero_kernel_is_valid(tmp_path):
    validator = need_program("spirv-val")
    call(validator, "--target-env", "opencl1.2", kernel(tmp_path, "spirv"))


def test_the_level_zero_kernel_multiplies(tmp_path):
    """Intel's driver reads SPIR-V with this translator too. Here its result runs on the CPU."""
    translator = need_program("llvm-spirv-14")
    clang = need_program("clang-14")
    call(translator, "-r", kernel(tmp_path, "spirv"), "-o", tmp_path / "kernel.bc")
    spir = "--target=spir64", "-S", "-emit-llvm"
    code = call(clang, *spir, tmp_path / "kernel.bc", "-o", "-")
    for word in "spir_kernel", "spir_func", "addrspace(1)":
        code = code.replace(word, "")
    (tmp_path / "kernel.ll").write_text(code)
    call(clang, "-w", tmp_path / "kernel.ll", HERE / "run_kernel.c", "-o", tmp_path / "run")
    assert call(tmp_path / "run") == "4096 right\n"
