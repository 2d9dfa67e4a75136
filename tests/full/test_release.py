"""What scripts/release makes, unoptimised, installed in each way that the manual shows."""

import hashlib
import os
import re
import shutil
import signal
import struct
import sys
import tarfile
import zipfile

import pytest
import test_windows_python as windows
from windows_pc import PC, Wine, windows_path

import rig
from rig import CACHE, REPOSITORY, conda_prefix, docs, parts, python
from rig.machine import PROMPT, reference_text
from rig.parts import call
from rig.report import BAD, GOOD, A

ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"
# The platform of each target's wheel, and the format and processor of its executable.
TARGETS = {
    "linux-x86_64": ("manylinux_2_28_x86_64", ELF, 0x3E),
    "linux-aarch64": ("manylinux_2_28_aarch64", ELF, 0xB7),
    "windows-amd64": ("win_amd64", b"MZ", 0x8664),
    "windows-arm64": ("win_arm64", b"MZ", 0xAA64),
    "macos-arm64": ("macosx_13_0_arm64", MACH_O, 0x0C),
}
UNOPTIMISED = {"SKBUILD_CMAKE_BUILD_TYPE": "None"}
CHECK = REPOSITORY / "tests/installed/check.py"


def shown(start):
    (line,) = {line for line in docs.commands("sh") if line.startswith(start)}
    return line


@pytest.fixture(scope="session")
def dist(tmp_path_factory, worker_id):
    """Made once, for all the workers of a run."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder if worker_id == "master" else folder.parent) / "dist"
    with parts.locked("release"):
        if not (folder / "SHA256SUMS").exists():
            env = {**os.environ, **UNOPTIMISED, "DIST": str(folder)}
            result = rig.execute([REPOSITORY / shown("scripts/release")], env, None, limit=3600)
            assert result.status == 0, result.err[-5000:]
            folder.with_suffix(".log").write_text(result.err)
    return folder


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


def unpacked(dist, target, folder):
    shutil.unpack_archive(only(dist, f"*-{target}.*"), folder)
    return only(folder, f"gpuvet-*-{target}")


def processor(image):
    if image.startswith(b"MZ"):
        return struct.unpack_from("<H", image, struct.unpack_from("<I", image, 0x3C)[0] + 4)[0]
    return struct.unpack_from("<H", image, 18 if image.startswith(ELF) else 4)[0]


def test_no_compiler_warns(dist):
    assert re.findall(r".*: warning: .*", dist.with_suffix(".log").read_text()) == []


def test_every_file_has_its_checksum(dist):
    sums = dict(line.split()[::-1] for line in (dist / "SHA256SUMS").read_text().splitlines())
    files = [file for file in dist.iterdir() if file.name != "SHA256SUMS"]
    assert len(files) == 2 * len(TARGETS) + 1
    assert sums == {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


@pytest.mark.parametrize("target", TARGETS)
def test_the_archive_and_the_wheel_are_for_their_system(dist, tmp_path, target):
    platform, magic, machine_type = TARGETS[target]
    zipfile.ZipFile(only(dist, f"*-py3-none-{platform}.whl")).extractall(tmp_path / "wheel")
    files = [
        only(unpacked(dist, target, tmp_path), "bin/gpuvet*"),
        only(tmp_path, "wheel/*.data/scripts/*"),
        only(tmp_path, "wheel/gpuvet/libgpuvet.*"),
    ]
    for image in (file.read_bytes() for file in files):
        assert image.startswith(magic) and processor(image) == machine_type
    assert files[2].suffix == {ELF: ".so", MACH_O: ".dylib"}.get(magic, ".dll")
    assert only(tmp_path, "wheel/*.dist-info/licenses/LICENSE.yyjson").stat().st_size


def rescues(machine, *gpuvet):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD)
    result = machine.complete(*gpuvet, "run", "--")
    assert (result.status, result.out.strip("\n")) == (0, reference_text()), result.err[-2000:]
    assert machine.used() == {f"hip {A}"}


def test_the_executable_alone_rescues_llama_cpp_on_glibc_2_28(machine, dist, tmp_path):
    """In a root that has no other C library. The stand-in has to be built for it too."""
    sysroot = only(conda_prefix("glibc-2.28", "sysroot_linux-64 2.28.*"), "*-linux-gnu/sysroot")
    bwrap = conda_prefix("bubblewrap", "bubblewrap") / "bin/bwrap"
    gpuvet = machine.install(unpacked(dist, "linux-x86_64", tmp_path) / "bin/gpuvet", "gpuvet")
    llama, zig = rig.llama_prefix(), conda_prefix("zig", "zig 0.15.*") / "bin/zig"
    call(
        *(zig, "cc", "-target", "x86_64-linux-gnu.2.28", "-O1", "-shared", "-fvisibility=hidden"),
        *(f"-I{parts.DRIVERS}", f"-I{llama}/include", *parts.standin_sources()),
        "-Dclosefrom=exit",  # which that glibc lacks, and these faults do not use
        *(f"-L{llama}/lib", "-lggml-base", "-o"),
        machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD),
    )
    old = [bwrap, "--unshare-user", "--bind", machine.root, machine.root, "--dev", "/dev"]
    old += ["--ro-bind", "/proc", "/proc", "--unsetenv", "LD_PRELOAD", "--unsetenv", "LD_AUDIT"]
    for inside, outside in ("/lib64", sysroot / "lib64"), ("/usr", sysroot / "usr"), (llama, llama):
        old += ["--ro-bind", outside, inside]
    old += ["--ro-bind", CACHE / "parts", CACHE / "parts"]

    version = machine.execute(*old, gpuvet, "run", "--", "/usr/bin/getconf", "GNU_LIBC_VERSION")
    assert version.out == "glibc 2.28\n", version.err
    assert machine.complete(*old).status != 0
    result = machine.complete(*old, gpuvet, "run", "--")
    assert (result.status, result.out.strip("\n")) == (0, reference_text()), result.err[-2000:]
    assert machine.used() == {f"hip {A}"}

    # The filters inside it are libraries, whose needs auditwheel cannot see.
    needs = re.findall(rb"GLIBC_2\.(\d+)", gpuvet.read_bytes())
    assert gpuvet.read_bytes().count(ELF + b"\2\1\1") > 2 and max(map(int, needs)) <= 28


def test_the_executable_for_aarch64_starts_a_program(dist, tmp_path):
    gpuvet = unpacked(dist, "linux-aarch64", tmp_path) / "bin/gpuvet"
    env = {"QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu", "GPUVET_CACHE_DIR": str(tmp_path / "cache")}
    env["GPUVET_STATE_DIR"] = str(tmp_path / "state")
    emulator = rig.need_program("qemu-aarch64")
    assert call(emulator, gpuvet, "run", "--", "/bin/echo", "started", env=env) == "started\n"


def installers():
    def install(folder):
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/pip", "install", "pipx", "uv")

    return parts.cached_folder("installers", install) / "bin"


@pytest.fixture
def install(machine, dist):
    """Runs a line of the manual in a new virtual environment, with the host's package index."""
    (machine.root / "dist").symlink_to(dist)
    python.venv(machine)
    pip = f'exec "{installers()}/pip" --python "{machine.root}/.venv/bin/python" "$@"'
    docs.write_script(machine.root / ".venv/bin/pip", pip)  # sooner than installing one
    own = f"{machine.root}/.venv/bin:{machine.root}/.local/bin"
    machine.env["PATH"] = f"{own}:{os.environ['PATH']}:{installers()}"
    env = {**os.environ, **UNOPTIMISED, "PATH": machine.env["PATH"]}
    env.update(PIPX_HOME=f"{machine.root}/pipx", PIPX_BIN_DIR=f"{machine.root}/.local/bin")
    env.update(PIPX_MAN_DIR=f"{machine.root}/man")

    def run(line, cwd=machine.root):
        result = rig.execute(["bash", "-c", line], env, cwd, limit=1800)
        assert result.status == 0, result.out + result.err

    return run


def passes_its_checks(machine, *which):
    result = machine.execute("python", CHECK, *which)
    assert result.status == 0, result.err
    rescues(machine, "gpuvet")


def test_no_command_is_left_out():
    lines = docs.commands("sh")
    starts = "scripts/release", "tar", "pip install dist", 'pip install "git', "pipx", "uvx"
    found = {line for line in lines for program in docs.INSTALLERS if docs.starts(line, program)}
    assert found == set(map(shown, starts))


def test_the_archive(machine, install):
    docs.run(machine, shown("tar"))
    passes_its_checks(machine, "Command")


def test_pip(machine, install):
    install(shown("pip install dist"))
    passes_its_checks(machine)

    typed = "import gpuvet\nname: int = gpuvet.scan(deep='very').devices[0].name\n"
    mypy = sys.executable, "-m", "mypy", "--strict", "--python-executable", ".venv/bin/python"
    errors = machine.execute(*mypy, "-c", typed).out
    assert sorted(re.findall(r"\[([a-z-]+)\]$", errors, re.M)) == ["arg-type", "assignment"]


def test_pipx(machine, install):
    install(shown("pipx"))
    passes_its_checks(machine, "Command")


def test_uvx(machine, install):
    machine.env.update(UV_OFFLINE="1")
    docs.run(machine, shown("uvx"))
    rescues(machine, "uvx", "--from", only(machine.root, "dist/*manylinux*x86_64.whl"), "gpuvet")


def test_pip_builds_from_git_what_the_source_package_holds(machine, install, dist, tmp_path):
    with tarfile.open(only(dist, "gpuvet-*.?.tar.gz")) as source:
        source.extractall(tmp_path)
    checkout = only(tmp_path, "gpuvet-*")
    (checkout / "PKG-INFO").unlink()
    commit = "git -c user.name=test -c user.email=test@example.org commit -qm All"
    install(f"git init -q && git add . && {commit} && " + shown('pip install "git'), cwd=checkout)
    shutil.rmtree(checkout)
    passes_its_checks(machine)


def test_apply_rescues_the_real_llama_cpp_python(machine, install):
    install(shown("pip install dist"))
    plugin = machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD, folder="plugins")
    flags = f"-I{parts.llama_cpp_python()}/include", f"-L{parts.llama_cpp_python()}/llama_cpp/lib"
    flags = *flags, "-DBACKEND_API_3", "-fvisibility=hidden", "-lggml-base"
    built = parts.compile_library(*parts.standin_sources(), *flags, name="hip.so")
    machine.env.update(PYTHONPATH=parts.llama_cpp_python(), GGML_BACKEND_PATH=plugin)
    shutil.copy(built, plugin)
    chat = f"""import llama_cpp
llama_cpp.llama_cpp._lib.ggml_backend_load_all()
model = llama_cpp.Llama("{rig.model()}", n_gpu_layers=-1, verbose=False)
print(model("{PROMPT}", max_tokens=8, temperature=0)["choices"][0]["text"])
"""
    assert machine.execute("python", "-c", chat).status == -signal.SIGABRT
    machine.log.unlink()
    script = python.write(machine.root / "chat.py", f"import gpuvet\ngpuvet.apply()\n{chat}")
    result = machine.execute("python", script)
    assert (result.status, result.out.strip("\n")) == (0, reference_text()), result.err[-2000:]
    assert machine.used(python.BASE.name) == {f"hip {A}"}


@pytest.fixture
def pc(dist, tmp_path):
    wine = Wine(tmp_path / "wine")
    try:
        yield PC(wine, unpacked(dist, "windows-amd64", tmp_path) / "bin", tmp_path / "pc")
    finally:
        wine.close()


def test_the_wheel_for_windows_under_wine(dist, pc):
    base = parts.cached_folder("python-for-windows", windows.install) / "python.exe"
    windows.run(pc, base, "-m", "venv", "--without-pip", pc.folder / "env")
    scripts, site = pc.folder / "env/Scripts", pc.folder / "env/Lib/site-packages"
    zipfile.ZipFile(only(dist, "*win_amd64.whl")).extractall(site)
    only(site, "*.data/scripts/gpuvet.exe").rename(scripts / "gpuvet.exe")

    python.torch(site, "cuda", BAD, GOOD)
    python.torch(pc.folder / "vendored", "cuda", f"{BAD},matmul=wrong", GOOD)
    early = "import gpuvet, sys\nsys.path.insert(0, 'vendored')\ngpuvet.apply()\n"
    python.write(pc.folder / "app.py", f"{early}{python.TORCH_APP}gpuvet.apply()")
    output = windows.run(pc, scripts / "python.exe", "app.py")
    assert "Good" in output.splitlines() and "app.py:6: RuntimeWarning" in output

    shutil.rmtree(site / "torch")
    pc.env["WINEPATH"] += f";{windows_path(scripts)}"
    assert "\nOK\n" in windows.run(pc, scripts / "python.exe", CHECK)
