"""Builds for other systems. They stay in build/NAME, so that a second run is quick."""

import hashlib
import os

from .parts import REPOSITORY, call, locked

BUILDS = REPOSITORY / "build"


def source_of(library):
    return call(REPOSITORY / "scripts/library-source", library).strip()


def build(source, name, *options, env=None):
    folder = BUILDS / name
    with locked(f"build-{hashlib.sha256(bytes(folder)).hexdigest()[:20]}"):
        call("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options, env=env)
        call("cmake", "--build", folder, "-j", os.cpu_count(), "--", "-k", "0", env=env)
    return folder


def build_gpuvet(name, *options, env=None):
    """With warnings as errors."""
    return build(REPOSITORY, name, "-DGPUVET_WERROR=ON", *options, env=env)


def toolchain(name):
    """The option that picks one of cmake/toolchains."""
    return f"-DCMAKE_TOOLCHAIN_FILE={REPOSITORY}/cmake/toolchains/{name}.cmake"
