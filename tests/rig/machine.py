"""One pretend machine in a folder. The faults are simulated; the reactions to them are real."""

import contextlib
import ctypes.util
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import parts

PROGRAM = "llama-completion"
PROMPT = "the quick brown fox jumps over the lazy dog and runs far away"
LONG_PROMPT = " ".join([PROMPT] * 5)  # more than 256 tokens
LIMIT_SECONDS = 400
# llama-completion's log thread races its exit, and may drop or repeat the last tokens. On a loaded
# machine that happens in a third of all runs.
TRIES = 16
# It comes with lavapipe, and is the one implicit layer of the host's that a machine has.
MESA_LAYER = Path("/usr/share/vulkan/implicit_layer.d/VkLayer_MESA_device_select.json")


class Result(NamedTuple):
    status: int | str  # negative for a signal, "hang" at the time limit
    out: str
    err: str

    @property
    def said(self):
        """gpuvet's own lines on stderr, but for those that come only when a machine is slow."""
        lines = self.err.splitlines()
        return [
            each for each in lines if each.startswith("gpuvet:") and "still waiting" not in each
        ]


class Event(NamedTuple):
    program: str
    what: str  # "load" or "compute" from a driver; the backend's name from the ggml stand-in
    device: str


def execute(command, env, cwd, limit=LIMIT_SECONDS, stdin=""):
    """Run a command to its end, or to the limit."""
    # Files, not pipes: a daemon may outlive the command and keep its streams.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            list(map(str, command)),
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            process.communicate(stdin.encode(), limit)
            status = process.returncode
        except subprocess.TimeoutExpired:
            status = "hang"
        finally:
            end(process)
        out.seek(0)
        err.seek(0)
        return Result(status, *(file.read().decode(errors="replace") for file in (out, err)))


def end(process):
    """End a process that leads its own group, unless it has ended."""
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@functools.cache
def _shim():
    return str(parts.compile_library("shut_out.c", "-ldl"))


def without_host(folder):
    """Variables under which the host has no accelerator. FOLDER/system stands in for its files."""
    own = folder.parent, parts.CACHE, parts.REPOSITORY, os.environ.get("LLAMA_PREFIX")
    spellings = {f"{spell(path)}/" for path in own if path for spell in (str, os.path.realpath)}
    return {
        "LD_PRELOAD": _shim(),
        "LD_AUDIT": _shim(),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "PRETEND_ROOT": str(folder / "system"),
        "PRETEND_OWN": ":".join(sorted(spellings)),
    }


def completion_arguments(model, prompt=PROMPT):
    options = "--no-display-prompt -n 8 --temp 0 -no-cnv -t 1"
    return ["-m", parts.model(model), "-p", prompt, *options.split()]


def reference_text(model="f32", prompt=PROMPT):
    """The CPU's text: the longest that several tries agree on."""
    program = parts.llama_prefix() / "bin" / PROGRAM
    command = [program, *completion_arguments(model, prompt), "-dev", "none"]

    def make(path):
        runs = [execute(command, {"GGML_DISABLE_VULKAN": "1"}, path.parent) for _ in range(TRIES)]
        texts = [run.out.strip("\n") for run in runs]
        text = max((text for text in texts if texts.count(text) > 1), key=len, default="")
        assert text, f"llama.cpp gives no text on the CPU:\n{runs[0].err}"
        path.write_text(text)

    return parts.cached("reference.txt", command, make).read_text()


class Machine:
    """Starts with no driver. Device lines use the grammar at the top of each driver's source."""

    def __init__(self, root, executable):
        self.root, self.executable = root, executable
        self.log = root / "events.log"
        self._manifests, self._started = [], []
        for folder in "bin", "vendors", "data", "config", "tmp":
            (root / folder).mkdir(parents=True)
        if MESA_LAYER.exists():
            self.install(MESA_LAYER, f"system{MESA_LAYER}")
        self.env = {
            **without_host(root),
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "TMPDIR": str(root / "tmp"),
            "XDG_CONFIG_HOME": str(root / "config"),
            "XDG_DATA_HOME": str(root / "data"),
            "GPUVET_CACHE_DIR": str(root / "cache"),
            "VK_DRIVER_FILES": str(root / "none.json"),
            "OCL_ICD_VENDORS": str(root / "vendors"),
            "GGML_NO_BACKTRACE": "1",
            "GPUVET_MODEL_CHECK": "no",  # it starts two servers; its own tests turn it on
            "MESA_SHADER_CACHE_DIR": str(parts.CACHE / "mesa-cache"),
            "POCL_CACHE_DIR": str(parts.CACHE / "pocl-cache"),
        }

    def close(self):
        for process in self._started:
            end(process)

    # Fitting the machine out.

    def llama(self, name):
        """Install one of llama.cpp's programs in bin/, where ggml plugins also go."""
        path = self.root / "bin" / name
        if not path.exists():
            # Were it open for writing here, another thread's child could keep it from being run.
            parts.call("cp", parts.llama_prefix() / "bin" / name, path)
        if not (self.root / "lib").exists():
            (self.root / "lib").symlink_to(parts.llama_prefix() / "lib")
        return path

    @property
    def program(self):
        return self.llama(PROGRAM)

    def install(self, built, name):
        """Copy a compiled part to `name` under the machine's folder."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        shutil.copy(built, path)
        return path

    def install_driver(self, built, name, driver, devices):
        """Install a fault driver with its settings file; it logs to events()."""
        path = self.install(built, name)
        first = ",".join(filter(None, [driver, f"log={self.log}"]))
        Path(f"{path}.conf").write_text("\n".join([first, *devices]) + "\n")
        return path

    def vulkan(self, name, *devices, driver=""):
        """Add or replace the Vulkan driver NAME.so, and return its manifest's path."""
        built = parts.compile_library("fault_vk_icd.c", "-ldl")
        library = self.install_driver(built, f"{name}.so", driver, devices)
        manifest = library.with_suffix(".json")
        icd = {"library_path": f"./{library.name}", "api_version": "1.3.0"}
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": icd}))
        if str(manifest) not in self._manifests:
            self._manifests.append(str(manifest))
        self.env["VK_DRIVER_FILES"] = ":".join(self._manifests)
        self.env["GPUVET_QUICK"] = "yes"  # lavapipe compiles the other checks for minutes
        return str(manifest)

    def opencl(self, name, *devices, driver=""):
        """Add or replace the OpenCL driver NAME.so, and return its path."""
        built = parts.compile_library("fault_cl_icd.c", "-ldl")
        library = self.install_driver(built, f"{name}.so", driver, devices)
        (self.root / "vendors" / f"{name}.icd").write_text(f"{library}\n")
        return library

    def pocl(self):
        """Add the host's PoCL, a real OpenCL driver that compiles kernels for the CPU."""
        library = parts.need(ctypes.util.find_library("pocl"), "PoCL")
        (self.root / "vendors/pocl.icd").write_text(f"{library}\n")

    def ggml(self, backend, *devices, driver="", folder="bin"):
        """Add or replace the stand-in for a ggml backend plugin, and return its path."""
        self.env["LLAMA_ARG_OVERRIDE_TENSOR"] = "^$=CPU"  # makes this linked build load plugins
        name = f"{folder}/libggml-{backend}.so"
        driver = f"backend={backend},{driver}"
        return self.install_driver(parts.standin_ggml(), name, driver, devices)

    def plugin_build(self):
        """Make llama.cpp a build that links no backend. Call this before anything installs it."""
        real = parts.llama_prefix() / "lib"
        source = "plugin_registry.c"
        registry = parts.compile_with_ggml(source, "-Wl,-soname,libggml.so.0")
        folder = self.install(registry, "lib/libggml.so.0").parent
        for library in real.glob("*.so*"):
            if not library.name.startswith(("libggml.", "libggml-vulkan", "libggml-blas")):
                (folder / library.name).symlink_to(library)
        for name, entry in ("cpu", "cpu"), ("vulkan", "vk"):
            flags = f"-DENTRY=ggml_backend_{entry}_reg", f"-lggml-{name}", f"-Wl,-rpath,{real}"
            self.install(parts.compile_with_ggml(source, *flags), f"bin/libggml-{name}.so")

    def broken_layer(self, fault="device"):
        """Add an implicit layer. It crashes at "device" or "alloc", or its listing is "short"."""
        flags = {"device": [], "alloc": ["-DALLOC"], "short": ["-DSHORT"]}[fault]
        path = "data/vulkan/implicit_layer.d/fault_vk_layer"
        self.install(parts.compile_library("fault_vk_layer.c", *flags), f"{path}.so")
        self.install(parts.source("fault_vk_layer.json"), f"{path}.json")

    # Running things on it.

    def environment(self, changes=None):
        """The machine's variables with some changed; None removes one."""
        merged = {**self.env, **(changes or {})}
        if _shim() not in (preloaded := str(merged.get("LD_PRELOAD") or "")):
            merged["LD_PRELOAD"] = f"{preloaded} {_shim()}".strip()
        return {name: str(value) for name, value in merged.items() if value is not None}

    def execute(self, *command, env=None, limit=LIMIT_SECONDS, stdin="", cwd=None):
        return execute(command, self.environment(env), cwd or self.root, limit, stdin)

    def start(self, *command, env=None, **popen):
        """Start a command in the background. It is ended with the test."""
        popen = {"cwd": self.root, "stdin": subprocess.DEVNULL, "start_new_session": True, **popen}
        process = subprocess.Popen(list(map(str, command)), env=self.environment(env), **popen)
        self._started.append(process)
        return process

    def gpuvet(self, *arguments, **options):
        return self.execute(self.executable, *arguments, **options)

    def scan(self, *options, env=None):
        """The report of `gpuvet scan --json`."""
        result = self.gpuvet("scan", "--json", *options, env=env)
        assert result.status == 0, result.err
        return json.loads(result.out)

    def record(self, *options, env=None):
        """The survey, as `gpuvet record` saves it in record.json."""
        result = self.gpuvet("record", "record.json", *options, env=env)
        assert result.status == 0, result.err
        return json.loads((self.root / "record.json").read_text())

    def complete(self, *launcher, arguments=(), env=None, model="f32", prompt=PROMPT):
        """Have llama.cpp generate text, on its own or behind a launcher. Clears the events."""
        wanted = reference_text(model, prompt)
        command = [*launcher, self.program, *completion_arguments(model, prompt), *arguments]
        first = None
        for _ in range(TRIES):
            self.log.unlink(missing_ok=True)
            with self._turn_to_compile():
                result = self.execute(*command, env=env)
            first, text = first or result, result.out.strip("\n")
            if result.status != 0 or text == wanted or not wanted.startswith(text[:-1]):
                break
        # gpuvet may say something else to a repeat launch.
        return result._replace(err=first.err) if result.status == 0 else result

    @contextlib.contextmanager
    def _turn_to_compile(self):
        """Until lavapipe has run a model, each test would compile the same shaders."""
        done = parts.CACHE / "mesa-cache/has-run-a-model"
        if self._manifests:
            with parts.locked(done.name):
                if not done.exists():
                    yield
                    if done.parent.exists() and any("vulkan" in each for each in self.used()):
                        done.touch()
                    return
        yield

    def generate(
        self, uses, options=(), arguments=(), names=None, env=None, model="f32", prompt=PROMPT
    ):
        """Under `gpuvet run`, llama.cpp must print the CPU's text, computed on exactly `uses`.

        `uses` is a set as from used(), or a list of acceptable sets. `names` must appear in a line
        of gpuvet's own.
        """
        launcher = self.executable, "run", *options, "--"
        result = self.complete(*launcher, arguments=arguments, env=env, model=model, prompt=prompt)
        said = "\n".join(result.said)
        assert result.status == 0, f"{said}\n...\n{result.err[-2000:]}"
        assert result.out.strip("\n") == reference_text(model, prompt), said
        assert self.used() in (uses if isinstance(uses, list) else [uses]), said
        assert names is None or names in said
        return result

    # What the drivers saw.

    def events(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [Event(*line.split(" ", 3)[1:]) for line in lines]

    def used(self, program=PROGRAM):
        """Where a program computed, as {"vulkan NAME", "hip PCI", "hexagon NAME"}."""
        return {
            f"{'vulkan' if event.what == 'compute' else event.what} {event.device}"
            for event in self.events()
            if event.program == program and event.what != "load"
        }
