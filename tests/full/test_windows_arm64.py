"""Windows on ARM64 compiles and links. The first run is slow: zig builds its C runtime."""

import os
import struct

from rig import conda_prefix
from rig.cross import build_gpuvet, toolchain


def processor_of(image):
    header = struct.unpack_from("<I", image, 0x3C)[0]
    return struct.unpack_from("<H", image, header + 4)[0]


def test_it_builds_for_arm64():
    env = os.environ | {"PATH": f"{conda_prefix('zig', 'zig 0.15.*')}/bin:{os.environ['PATH']}"}
    # -pedantic refuses the extensions that MSVC lacks.
    options = (
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_C_FLAGS=-O0 -g0 -pedantic -fno-sanitize=all -Qunused-arguments",
    )

    folder = build_gpuvet("arm64", toolchain("zig-windows-arm64"), *options, env=env)

    executable, library = ((folder / f).read_bytes() for f in ("gpuvet.exe", "filter/OpenCL.dll"))
    assert processor_of(executable) == processor_of(library) == 0xAA64
    assert library in executable
