"""Ollama on a pretend machine, laid out as its archive is."""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import socket
import urllib.request
from pathlib import Path

from . import parts
from .background import eventually
from .machine import PROMPT, end, reference_text

PACKAGE = "ollama ==0.24.0 cpu*"
APIS = {"rocm": "hip", "cuda": "cuda"}


def prefix():
    return parts.conda_prefix("ollama", PACKAGE)


def patched_standin(*more):
    flags = "-DOLLAMA", "-fvisibility=hidden", "-isystem", parts.llama_prefix() / "include"
    base = f"-L{prefix()}/lib/ollama", "-lggml-base", "-ldl", *more
    return parts.compile_library(*parts.standin_sources(), *flags, *base, name="standin_ollama.so")


class Ollama:
    """The real Ollama 0.24. Like its own, its GPU backends have no search path built in."""

    standin = staticmethod(patched_standin)

    def __init__(self, machine):
        self.machine, self.home = machine, machine.root / "ollama"
        self.libraries, self.store = self.home / "lib/ollama", machine.root / ".ollama/models"
        self.program = self.home / "bin/ollama"
        self.libraries.mkdir(parents=True)
        self.program.parent.mkdir()
        self.install()
        with socket.socket() as finder:
            finder.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{finder.getsockname()[1]}"
        machine.env.update(
            OLLAMA_HOST=self.address, OLLAMA_NO_CLOUD="1", OLLAMA_CONTEXT_LENGTH="512"
        )

    def install(self):
        for library in prefix().glob("lib/ollama/*"):
            if "-cpu-" not in library.name or library.name.endswith("-x64.so"):
                shutil.copy(library, self.libraries, follow_symlinks=False)
        for library in *prefix().glob("lib/libstdc++.so*"), *prefix().glob("lib/libgcc_s.so*"):
            (self.home / "lib" / library.name).symlink_to(library)
        try:
            os.link(prefix() / "bin/ollama", self.program)
        except OSError:
            shutil.copy(prefix() / "bin/ollama", self.program)

    def backend(self, folder, *devices, driver="", built=None):
        """Add or replace the stand-in in lib/ollama/FOLDER, such as rocm or cuda_v13."""
        api = APIS[folder.partition("_")[0]]
        path = self.libraries / folder / f"libggml-{api}.so"
        driver = f"backend={api},{driver}"
        return self.machine.install_driver(built or self.standin(), path, driver, devices)

    def plan(self, *options, env=None):
        return self.machine.scan("--for", self.program, *options, env=env)

    def processes(self):
        """The ids of this install's servers and runners."""
        found = []
        for entry in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                found += [entry.parent.name] * (entry.readlink() == self.program.resolve())
        return found

    def ask(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.address}{path}", data, timeout=120) as reply:
            return json.load(reply)

    @contextlib.contextmanager
    def serving(self, *launcher, env=None):
        """`ollama serve`, on its own or behind a launcher. Gives the file of its output."""
        log = self.machine.root / "ollama.log"
        with log.open("w") as file:
            command = *launcher, self.program, "serve"
            process = self.machine.start(*command, env=env, stdout=file, stderr=file)

        def answers():
            assert process.poll() is None, log.read_text()
            with contextlib.suppress(OSError):
                return self.ask("/api/version")

        try:
            assert eventually(answers)
            yield log
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            end(process)

    def add_model(self, name="tiny", kind="f32", file=None):
        """Put a model into the store, as `ollama create` does."""
        weights = (file or parts.model(kind)).read_bytes()
        config = json.dumps({"model_format": "gguf", "model_family": "llama"}).encode()
        manifest = {
            "schemaVersion": 2,
            "config": self._layer("vnd.docker.container.image.v1+json", config),
            "layers": [self._layer("vnd.ollama.image.model", weights)],
        }
        model, _, tag = name.partition(":")
        path = self.store / "manifests/registry.ollama.ai/library" / model / (tag or "latest")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(manifest))
        return path

    def _layer(self, kind, data):
        digest = hashlib.sha256(data).hexdigest()
        (self.store / "blobs").mkdir(parents=True, exist_ok=True)
        if not (blob := self.store / f"blobs/sha256-{digest}").exists():
            blob.write_bytes(data)
        return {"mediaType": f"application/{kind}", "digest": f"sha256:{digest}", "size": len(data)}

    def generate(self, *launcher, env=None, kind="f32"):
        """Serve a model once: whether its text is the CPU's, where it ran, and gpuvet's lines."""
        self.add_model(f"served-{kind}", kind)
        options = {"temperature": 0, "repeat_penalty": 1, "num_predict": 8, "num_thread": 1}
        request = {"prompt": PROMPT, "raw": True, "stream": False, "options": options}
        with self.serving(*launcher, env=env) as log:
            self.machine.log.unlink(missing_ok=True)
            text = self.ask("/api/generate", {"model": f"served-{kind}", **request})["response"]
        said = [line for line in log.read_text().splitlines() if line.startswith("gpuvet:")]
        return text == reference_text(kind), self.machine.used("ollama"), "\n".join(said)

    def run(self, uses, *options, env=None, kind="f32"):
        """Under `gpuvet run` it must give the CPU's text, computed on exactly `uses`."""
        launcher = self.machine.executable, "run", *options, "--"
        is_right, used, said = self.generate(*launcher, env=env, kind=kind)
        assert (is_right, used) == (True, uses), said
        return said


class NewOllama(Ollama):
    """The layout of 0.30 and later, around llama.cpp's libraries. The program does nothing."""

    standin = staticmethod(parts.standin_ggml)

    def install(self):
        real = parts.llama_prefix() / "lib"
        registry = parts.compile_with_ggml("plugin_registry.c", "-Wl,-soname,libggml.so.0")
        self.machine.install(registry, self.libraries / "libggml.so.0")
        for pattern in "libggml-base.so*", "libggml-cpu.so.*", "libllama.so*":
            for library in real.glob(pattern):
                (self.libraries / library.name).symlink_to(library)
        flags = "-DENTRY=ggml_backend_cpu_reg", "-lggml-cpu", f"-Wl,-rpath,{real}"
        cpu = parts.compile_with_ggml("plugin_registry.c", *flags)
        self.machine.install(cpu, self.libraries / "libggml-cpu-x64.so")
        for library in *real.glob("libstdc++.so*"), *real.glob("libgomp.so*"):
            (self.libraries / library.name).symlink_to(library)
        (self.libraries / "llama-server").symlink_to(parts.llama_prefix() / "bin/llama-server")
        shutil.copy(shutil.which("true"), self.program)
