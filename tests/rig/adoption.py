"""A user's project that adopts gpuvet, and the rescue that shows that it works."""

import os

from .machine import reference_text
from .parts import call, source
from .report import BAD, GOOD, A

LAUNCHER = source("launcher.c")


def rescues(machine, *launcher):
    machine.ggml("hip", BAD + ",fault=mulmat:abort", GOOD)
    machine.env["PATH"] = os.devnull  # so that no other gpuvet can serve as the probe
    result = machine.complete(*launcher)
    print(result.err[-2000:])
    right = result.status == 0 and result.out.strip("\n") == reference_text()
    return right and machine.used() == {f"hip {A}"}


def build_project(folder, lines, *options, target="gpuvet::gpuvet"):
    """Build the launcher in a CMake project that gets gpuvet through `lines`."""
    project = f"""
        cmake_minimum_required(VERSION 3.19)
        project(user C)
        {lines}
        add_executable(launcher "{LAUNCHER}")
        target_link_libraries(launcher PRIVATE {target})
    """
    (folder / "CMakeLists.txt").write_text(project)
    call("cmake", "-S", folder, "-B", folder / "build", *options)
    call("cmake", "--build", folder / "build", "-j", 2, "--target", "launcher")
    return next((folder / "build").rglob("launcher"))
