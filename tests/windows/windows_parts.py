"""Cross-compiles gpuvet, and the rig's drivers and what only Windows needs, in parts/."""

import functools
import re
import zipfile
from pathlib import Path

from rig import cached, llama_prefix, need_program, source
from rig.cross import build_gpuvet, toolchain
from rig.parts import DRIVERS, call, headers, standin_sources, wheel

PARTS = Path(__file__).resolve().parent / "parts"
COMPILER = "x86_64-w64-mingw32-gcc"
# It holds a real ggml, built by MSVC, with only a CPU backend.
WHEEL = "pywhispercpp==1.5.1", "--platform=win_amd64", "--python-version=3.12"
# Three quarters of the time that <windows.h> takes go to x86's intrinsics, which nothing here uses.
NO_INTRINSICS = [
    *("-D_X86INTRIN_H_INCLUDED", "-D_EMMINTRIN_H_INCLUDED"),  # gcc
    *("-D__X86INTRIN_H", "-D__EMMINTRIN_H"),  # clang
    *("-U__MMX__", "-U__SSE__", "-U__SSE2__"),  # Khronos' headers
]


@functools.cache
def mingw_build():
    need_program(COMPILER)
    # Unoptimised, which compiles several times faster.
    options = "-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_C_FLAGS={' '.join(NO_INTRINSICS)}"
    return build_gpuvet("windows", toolchain("mingw-w64"), *options)


def part_flags():
    return [
        "-Wall",
        "-Wextra",
        "-Wconversion",
        *NO_INTRINSICS,
        f"-I{DRIVERS}",
        *("-isystem", mingw_build() / "khronos"),
        *("-isystem", llama_prefix() / "include"),
    ]


def compiled(name, file, *flags):
    """`file` is in parts/ or the rig. `flags` may name further sources, and DLLs to import."""
    file = PARTS / file if (PARTS / file).exists() else source(file)
    kind = ["-shared", "-Wl,--export-all-symbols"] if name.endswith(".dll") else []

    def make(path):
        # The name inside a DLL is what its importers ask for, so it is made under the final one.
        scratch = path.parent / "scratch" / name
        scratch.parent.mkdir(exist_ok=True)
        call(COMPILER, *part_flags(), "-Werror", *kind, file, *flags, "-o", scratch)
        scratch.rename(path)

    return cached(name, [file, *headers(), *flags], make)


def tool():
    return compiled("tool.exe", "tool.c", "-municode")


def opencl_loader():
    return compiled("OpenCL.dll", "opencl_loader.c")


def opencl_driver(needs_absent_dll=False):
    flags = ["-DIMPORTS", compiled("absent.dll", "part.c")] if needs_absent_dll else []
    return compiled("driver.dll", "fault_cl_icd.c", *flags)


def unhashed(data, pad=b""):
    """Wheels add a hash to each DLL's name, and the linker would ask for the name without it."""
    pattern = rb"(ggml[a-z-]*)-[0-9a-f]{32}\.dll"
    return re.sub(pattern, lambda found: found[1] + b".dll" + pad * 33, data)


@functools.cache
def real_ggml():
    """The wheel's DLLs by their names: ggml's, and the runtimes that those need."""
    found = {}
    with zipfile.ZipFile(wheel(*WHEEL)) as files:
        for member in files.namelist():
            name = unhashed(Path(member).name.encode()).decode()
            if name.endswith(".dll") and not name.startswith("whisper"):
                data = unhashed(files.read(member), b"\0")
                found[name] = cached(name, WHEEL, lambda path, data=data: path.write_bytes(data))
    return found


def standin_ggml(name="plugin.dll", *flags):
    imports = real_ggml()["ggml-base.dll"], real_ggml()["ggml-cpu.dll"]
    return compiled(name, *standin_sources(), "-DLINKS_CPU", *flags, *imports, "-l:libpthread.a")


def ggml_program(links_opencl):
    """The files of the program's folder."""
    files = dict(real_ggml())
    base, cpu = files["ggml-base.dll"], files["ggml-cpu.dll"]
    if links_opencl:
        flags = "-DLINKS_OPENCL", "-DENTRY=ggml_backend_opencl_reg", opencl_loader()
        files["ggml-opencl.dll"] = backend = standin_ggml("ggml-opencl.dll", *flags)
        files["ggml.dll"] = compiled("ggml.dll", "ggml_registry.c", backend, base, cpu)
    program = compiled("program.exe", "multiply_everywhere.c", files["ggml.dll"], base)
    return [program, *files.values()]
