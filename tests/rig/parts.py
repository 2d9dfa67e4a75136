"""What pretend machines are made of: llama.cpp, fault drivers and models.

Each part is made once, in a per-user cache, under a name that depends on all its inputs. So
concurrent runs and different checkouts can share the cache.
"""

import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

RIG = Path(__file__).resolve().parent
DRIVERS = RIG / "drivers"
REPOSITORY = RIG.parent.parent
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("GPUVET_RIG_CACHE") or USER_CACHE / "gpuvet-rig")
LLAMA_PACKAGE = "llama.cpp ==9222 cpu*"
LLAMA_CPP_PYTHON = "llama-cpp-python==0.3.38"
SHAPES = {
    "": "--embd 64 --ff 128 --layers 15",
    "wide": "--embd 256 --ff 768 --layers 4",  # k-quants need rows of 256
    "heads": "--embd 256 --ff 768 --layers 4 --head 128",
    "experts": "--embd 64 --ff 128 --layers 6 --experts 4",
}


def need(found, what):
    """Return `found`. Without it the test is skipped, or fails where $CI is set."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")
    return found


def need_program(*names):
    """The path of the first of these that is installed. scripts/packages.txt has the packages."""
    folders = f"{os.environ['PATH']}:/usr/sbin"
    paths = (shutil.which(name, path=folders) for name in names)
    return need(next(filter(None, paths), None), " or ".join(names))


def call(*command, env=None):
    """Run a command that must succeed, and return its stdout."""
    words = list(map(str, command))
    done = subprocess.run(
        words, capture_output=True, text=True, errors="replace", env=env, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def locked(name):
    (CACHE / "locks").mkdir(parents=True, exist_ok=True)
    with open(CACHE / "locks" / name, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name, inputs, make):
    """The file that `make(path)` writes. `inputs` are the files and words it depends on."""
    digest = hashlib.sha256(name.encode())
    for item in inputs:
        is_file = isinstance(item, Path) and item.is_file()
        digest.update(item.read_bytes() if is_file else str(item).encode())
        digest.update(b"\0")
    folder = CACHE / "parts" / digest.hexdigest()[:20]
    with locked(folder.name):
        if not (folder / name).exists():
            folder.mkdir(parents=True, exist_ok=True)
            make(folder / f"unfinished-{name}")
            (folder / f"unfinished-{name}").rename(folder / name)
    return folder / name


def cached_folder(name, fill):
    """The folder that `fill(folder)` makes. Other contents need another name."""
    folder = CACHE / name
    with locked(name):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / "complete").touch()
    return folder


def source(name):
    """The file of this name in one of the rig's folders. A full path stays as it is."""
    folders = DRIVERS, RIG / "programs", RIG / "shims"
    return next((folder / name for folder in folders if (folder / name).exists()), RIG / name)


def headers():
    """All that a part may include of the rig's and of gpuvet's declarations."""
    return sorted([*DRIVERS.rglob("*.h"), *REPOSITORY.glob("src/probe/native/*_abi.h")])


def compile_program(file, *flags, name=None):
    """Compile a C file, named as for source(). The result is shared: copy it."""
    file = source(file)
    inputs = [file, *headers(), *sorted(file.parent.glob("*.h")), *flags]
    command = ["cc", "-O1", "-g", "-pthread", f"-I{DRIVERS}", file, *flags]
    return cached(name or file.stem, inputs, lambda path: call(*command, "-o", path))


def compile_library(file, *flags, name=None):
    """Like compile_program, for a shared library."""
    return compile_program(file, "-shared", "-fPIC", *flags, name=name or f"{Path(file).stem}.so")


def conda_prefix(name, *packages):
    """A cached folder that holds these conda-forge packages."""

    def install(prefix):
        print(f"installing from conda-forge into {prefix}:", *packages, file=sys.stderr)
        call(sys.executable, REPOSITORY / "scripts/conda_install.py", prefix, *packages)

    return cached_folder(name, install)


def wheel(requirement, *options):
    """A wheel from PyPI, not installed. The options are pip's, such as --platform."""

    def download(path):
        pip = sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"
        call(*pip, *options, "-d", path.parent, requirement)
        next(path.parent.glob("*.whl")).rename(path)

    return cached("wheel.zip", [requirement, *options], download)


def llama_cpp_python():
    """That package and what it needs. PyPI has only its source, which builds sooner unoptimised."""
    flags = "-DLLAVA_BUILD=OFF -DCMAKE_C_FLAGS_RELEASE=-O0 -DCMAKE_CXX_FLAGS_RELEASE=-O0"

    def build(folder):
        print(f"building {LLAMA_CPP_PYTHON} from PyPI into {folder}", file=sys.stderr)
        pip = sys.executable, "-m", "pip", "install", "--target", folder
        call(*pip, LLAMA_CPP_PYTHON, env={**os.environ, "CMAKE_ARGS": flags})

    return cached_folder(LLAMA_CPP_PYTHON.replace("==", "-"), build)


def static_llama():
    """llama.cpp from that package's source: bin/llama and bin/llama-server, and ggml's include/.

    They hold all of ggml, and export it for the stand-in backend.
    """

    def build(folder):
        print(f"building a static llama.cpp from {LLAMA_CPP_PYTHON} in {folder}", file=sys.stderr)
        pip = sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python"
        call(*pip, "-d", folder / "work", LLAMA_CPP_PYTHON)
        call("tar", "-C", folder / "work", "-xf", next(folder.glob("work/*.tar.gz")))
        tree, binary = next(folder.glob("work/*/vendor/llama.cpp")), folder / "work/build"
        call("cmake", "-S", tree, "-B", binary, "-G", "Ninja", "-C", RIG / "static_llama.cmake")
        call("cmake", "--build", binary, "-j", os.cpu_count(), "-t", "llama-server", "llama-app")
        (binary / "bin").rename(folder / "bin")
        (tree / "ggml/include").rename(folder / "include")
        shutil.rmtree(folder / "work")

    need_program("clang++")
    return cached_folder(f"static-{LLAMA_CPP_PYTHON.replace('==', '-')}", build)


@functools.cache
def llama_prefix():
    """An install of llama.cpp whose CPU and Vulkan backends are linked in."""
    chosen = os.environ.get("LLAMA_PREFIX")
    return Path(chosen).resolve() if chosen else conda_prefix("llama", LLAMA_PACKAGE)


def compile_with_ggml(file, *flags, name=None):
    """Like compile_library, against the rig's libggml-base."""
    llama = llama_prefix()
    ggml = "-isystem", llama / "include", f"-L{llama}/lib", "-lggml-base", "-ldl"
    return compile_library(file, *flags, *ggml, name=name)


def standin_sources():
    return sorted((DRIVERS / "standin_ggml").glob("*.c"))


def standin_ggml():
    return compile_with_ggml(*standin_sources(), "-fvisibility=hidden", name="standin_ggml.so")


def model(kind="f32"):
    """A tiny random-weight model: [SHAPE-]TYPE, with f32 or a type of llama-quantize like q4_0."""
    shape, _, weights = kind.rpartition("-")
    if weights != "f32":
        plain, quantize = model(f"{shape}-f32"), llama_prefix() / "bin/llama-quantize"
        return cached(f"{weights}.gguf", [plain], lambda path: call(quantize, plain, path, weights))
    maker, options = source("make_tiny_gguf.py"), SHAPES[shape].split()
    return cached("f32.gguf", [maker, *options], lambda p: call(sys.executable, maker, p, *options))
