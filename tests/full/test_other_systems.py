"""The code for macOS is linted. Linux on aarch64 is run under qemu-user."""

import os
import re

import pytest

import rig
from rig.cross import build, build_gpuvet, source_of
from rig.parts import call

QEMU = "qemu-aarch64"


@pytest.fixture(scope="module")
def zig():
    return rig.conda_prefix("zig", "zig 0.15.*")


def test_macos_layer_passes_clang_tidy(zig):
    tidy = rig.need_program("clang-tidy-14", "clang-tidy")
    headers = next(zig.glob("lib/zig/libc/include/any-*-any/libproc.h")).parent
    flags = ["-target", "arm64-apple-macos12", "-nostdlibinc", "-std=c11", "-D_DARWIN_C_SOURCE"]
    sources = list((rig.REPOSITORY / "src/os/macos").rglob("*.c"))
    assert sources
    for source in sources:
        call(tidy, "--quiet", source, "--", *flags, "-isystem", headers, f"-I{rig.REPOSITORY}/src")


@pytest.fixture(scope="module")
def aarch64():
    compiler = rig.need_program("aarch64-linux-gnu-gcc")
    emulator = rig.need_program(QEMU)
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        f"-DCMAKE_C_COMPILER={compiler}",
    ]
    source = source_of("cmocka")
    cmocka = build(source, "cmocka-aarch64", *cross, "-DWITH_EXAMPLES=OFF")
    return build_gpuvet(
        "linux-aarch64",
        *cross,
        f"-DCMAKE_CROSSCOMPILING_EMULATOR={emulator}",
        "-DCMAKE_BUILD_TYPE=None",
        "-DGPUVET_TESTS=ON",
        f"-DCMOCKA_LIBRARY={cmocka}/src/libcmocka.so",
        f"-DCMAKE_C_FLAGS=-isystem {source}/include",
    )


def emulated(*command, cwd=None):
    # Debian's C library for cross builds comes without iconv's modules.
    sysroot = rig.conda_prefix("glibc-aarch64", "sysroot_linux-aarch64 2.28.*")
    modules = next(sysroot.glob("*/sysroot/usr/lib64/gconv"))
    env = {**os.environ, "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu", "GCONV_PATH": str(modules)}
    result = rig.execute(command, env, cwd, limit=900)
    assert result.status == 0, result.out + result.err
    return result.out


def test_aarch64_unit_tests(aarch64):
    report = emulated("ctest", "--output-on-failure", "-j", os.cpu_count(), cwd=aarch64)
    programs = len(list((rig.REPOSITORY / "tests/unit").glob("test_*.c")))
    assert int(re.search(r" 0 tests failed out of (\d+)", report)[1]) >= programs


def test_aarch64_command_starts_a_program(aarch64, tmp_path):
    command = QEMU, aarch64 / "gpuvet", "run", "--", "echo", "started"
    folders = f"GPUVET_CACHE_DIR={tmp_path}", f"GPUVET_STATE_DIR={tmp_path}"
    assert emulated("env", *folders, *command) == "started\n"
