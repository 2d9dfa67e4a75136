"""Each way of adopting gpuvet ends in a rescue, away from the checkout and after a move."""

import re
import shlex
import shutil

import pytest

from rig import REPOSITORY, need, need_program
from rig.adoption import LAUNCHER, build_project, rescues
from rig.parts import call

STRICT = "-Wall", "-Wextra", "-Wconversion", "-pedantic-errors", "-Werror"


@pytest.fixture(scope="module")
def build(gpuvet_path):
    need((gpuvet_path.parent / "libgpuvet.so").exists(), "a complete build around $GPUVET")
    return gpuvet_path.parent


@pytest.fixture
def prefix(build, tmp_path):
    """An install that has been moved."""
    call("cmake", "--install", build, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


def library_folder(prefix):
    return next(prefix.rglob("libgpuvet.so")).parent


def symbols(*options):
    return [line.split()[-1] for line in call("nm", *options).splitlines() if " " in line]


def test_exports_are_the_headers_functions_and_have_a_version(build):
    header = (REPOSITORY / "include/gpuvet.h").read_text()
    declared = re.findall(r"^GPUVET_API [^(]*?(\w+)\(", header, re.M)
    names = symbols("-D", "--defined-only", build / "libgpuvet.so")
    versions = dict(name.split("@@") for name in names if not name.startswith("GPUVET_"))
    assert declared and set(versions) == set(declared)
    assert list(versions.values()).count("GPUVET_0.1") == 30  # a released version never changes


def test_static_library_keeps_to_its_prefixes(build):
    names = symbols("-g", "--defined-only", build / "libgpuvet.a")
    assert names and [name for name in names if not name.startswith(("gpuvet_", "gv_"))] == []


@pytest.mark.parametrize("name", ["gpuvet", "libgpuvet.so"])
def test_no_gpu_library_is_linked(build, name):
    """Nor is libm, which would slow each launch: see src/os/posix/probe/mathematics.c."""
    needed = set(re.findall(r"NEEDED.*\[(lib\w+)", call("readelf", "-d", build / name)))
    assert "libc" in needed and needed <= {"libc", "libdl", "libpthread", "libyyjson"}


@pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++20"])
def test_header_is_strict(standard):
    language = standard.rstrip("0123456789")
    header = REPOSITORY / "include/gpuvet.h"
    call("cc", "-x", language, f"-std={standard}", *STRICT, "-fsyntax-only", header)


def test_install_holds_the_manual(prefix):
    for name in (
        "man/man1/gpuvet.1",
        "bash-completion/completions/gpuvet",
        "zsh/site-functions/_gpuvet",
        "fish/vendor_completions.d/gpuvet.fish",
        "doc/gpuvet/copyright",
        "doc/gpuvet/docs/install.md",
        "doc/gpuvet/examples/fleet/gpuvet-health",
    ):
        assert (prefix / "share" / name).stat().st_size


def pkg_config(machine, prefix, *options):
    env = {"PKG_CONFIG_PATH": library_folder(prefix) / "pkgconfig"}
    result = machine.execute("pkg-config", *options, "gpuvet", env=env)
    assert result.status == 0, result.err
    return shlex.split(result.out)


def test_pkg_config_from_cpp(machine, prefix):
    launcher, flags = machine.root / "launcher", pkg_config(machine, prefix, "--cflags", "--libs")
    rpath = f"-Wl,-rpath,{library_folder(prefix)}"
    call("c++", "-x", "c++", LAUNCHER, *STRICT, *flags, rpath, "-o", launcher)
    assert rescues(machine, launcher)

    # Without the install's own probe there is no rescue, so that is the one that was used.
    (prefix / "bin/gpuvet").unlink()
    shutil.rmtree(machine.root / "cache")
    assert not rescues(machine, launcher)


def test_pkg_config_static(machine, prefix):
    flags = pkg_config(machine, prefix, "--static", "--cflags", "--libs")
    for shared in library_folder(prefix).glob("libgpuvet.so*"):
        shared.unlink()
    call("cc", LAUNCHER, *flags, "-o", prefix / "bin/launcher")
    assert rescues(machine, prefix / "bin/launcher")


def test_find_package(machine, prefix, tmp_path):
    lines, where = "find_package(gpuvet 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}"
    assert rescues(machine, build_project(tmp_path, lines, where))


def test_find_package_static(machine, prefix, tmp_path):
    lines = """find_package(gpuvet REQUIRED)
        file(GENERATE OUTPUT probe.txt CONTENT $<TARGET_FILE:gpuvet::probe>)"""
    where = f"-DCMAKE_PREFIX_PATH={prefix}"
    launcher = build_project(tmp_path, lines, where, target="gpuvet::static")
    shutil.copy((launcher.parent / "probe.txt").read_text(), launcher.parent)
    assert rescues(machine, launcher)


def package(build, generator, folder, pattern):
    call("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", folder)
    (path,) = folder.glob(pattern)
    return path


def test_tarball(machine, build, tmp_path):
    call("tar", "-xf", package(build, "TGZ", tmp_path, "*.tar.gz"), "-C", machine.root)
    (gpuvet,) = machine.root.glob("gpuvet-*/bin/gpuvet")
    assert rescues(machine, gpuvet, "run", "--")


def test_deb(machine, build, tmp_path):
    need_program("dpkg-shlibdeps")
    deb = package(build, "DEB", tmp_path, "gpuvet_*.deb")
    assert "libc6" in call("dpkg-deb", "--field", deb, "Depends")
    call("dpkg", "-x", deb, tmp_path / "unpacked")
    assert rescues(machine, tmp_path / "unpacked/usr/bin/gpuvet", "run", "--")
