"""Cross-compiles gpuvet, and the fault DLLs and programs in parts/."""

import functools
from pathlib import Path

from rig import cached, need_program
from rig.cross import build_gpuvet, toolchain
from rig.parts import call

PARTS = Path(__file__).resolve().parent / "parts"
COMPILER = "x86_64-w64-mingw32-gcc"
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
        "-isystem",
        mingw_build() / "khronos",
    ]


def compiled(name, source, *flags):
    """`flags` may name DLLs to import."""
    kind = ["-shared", "-Wl,--export-all-symbols"] if name.endswith(".dll") else []

    def make(path):
        # The name inside a DLL is what its importers ask for, so it is made under the final one.
        scratch = path.parent / "scratch" / name
        scratch.parent.mkdir(exist_ok=True)
        call(COMPILER, *part_flags(), "-Werror", *kind, PARTS / source, *flags, "-o", scratch)
        scratch.rename(path)

    return cached(name, [PARTS / source, *sorted(PARTS.glob("*.h")), *flags], make)


def tool():
    return compiled("tool.exe", "tool.c", "-municode")


def opencl_loader():
    return compiled("OpenCL.dll", "opencl_loader.c")


def opencl_driver(needs_absent_dll=False):
    if not needs_absent_dll:
        return compiled("driver.dll", "opencl_driver.c")
    absent = compiled("absent.dll", "opencl_loader.c", "-DclGetPlatformIDs=absent")
    return compiled("driver.dll", "opencl_driver.c", "-DNEEDS_ABSENT_DLL", absent)


def ggml_base():
    return compiled("ggml-base.dll", "ggml_base.c")


def ggml_plugin():
    return compiled("plugin.dll", "ggml_backend.c", ggml_base())


def ggml_program(links_opencl):
    """The files of the program's folder."""
    libraries = [ggml_base()]
    flags = ["-DLINKS_OPENCL"] if links_opencl else []
    if links_opencl:
        imports = ggml_base(), opencl_loader()
        libraries.append(compiled("ggml-opencl.dll", "ggml_backend.c", *flags, *imports))
    libraries.append(compiled("ggml.dll", "ggml_registry.c", *flags, *libraries))
    return [compiled("program.exe", "ggml_program.c", libraries[-1], ggml_base()), *libraries]
