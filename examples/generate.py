#!/usr/bin/env python3
"""Complete a prompt with llama-cpp-python, on the devices that work.

    python3 generate.py model.gguf "Once upon a time" 32

libgpuvet must be where the system looks for libraries, or on LD_LIBRARY_PATH.
"""

import argparse
import ctypes
import importlib
import importlib.util
import itertools
import os
import sys
from pathlib import Path

GPUVET_INFO = 1
GPUVET_LIBRARY, GGML_LIBRARY = {
    "win32": ("libgpuvet.dll", "ggml.dll"),
    "darwin": ("libgpuvet.0.dylib", "libggml.dylib"),
}.get(sys.platform, ("libgpuvet.so.0", "libggml.so"))
Log = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)


def open_gpuvet() -> ctypes.CDLL:
    gpuvet = ctypes.CDLL(GPUVET_LIBRARY)
    handle, text, result = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
    signatures: dict[str, tuple[type | None, list[type]]] = {
        "request_new": (handle, []),
        "request_free": (None, [handle]),
        "request_error": (text, [handle]),
        "request_load_defaults": (result, [handle]),
        "request_set": (result, [handle, text, text]),
        "request_on_log": (None, [handle, Log, handle]),
        "decide": (result, [handle, ctypes.POINTER(handle)]),
        "plan_apply": (result, [handle]),
        "plan_backend": (text, [handle, ctypes.c_size_t]),
        "plan_error": (text, [handle]),
        "plan_free": (None, [handle]),
    }
    for name, (returns, takes) in signatures.items():
        function = getattr(gpuvet, f"gpuvet_{name}")
        function.restype, function.argtypes = returns, takes
    return gpuvet


def show(_user: int | None, level: int, line: bytes) -> None:
    if level <= GPUVET_INFO:
        print("gpuvet:", line.decode(), file=sys.stderr)


def vet(ggml_folder: Path) -> list[bytes]:
    """Hide from this process what does not work. Returns the ggml plugins that do."""
    gpuvet, log = open_gpuvet(), Log(show)
    request, plan = gpuvet.gpuvet_request_new(), ctypes.c_void_p()
    if not request:
        raise MemoryError
    try:
        gpuvet.gpuvet_request_on_log(request, log, None)
        if (
            gpuvet.gpuvet_request_load_defaults(request)
            or gpuvet.gpuvet_request_set(request, b"ggml", os.fsencode(ggml_folder))
            or gpuvet.gpuvet_decide(request, ctypes.byref(plan))
        ):
            raise RuntimeError(gpuvet.gpuvet_request_error(request).decode())
        if gpuvet.gpuvet_plan_apply(plan):
            raise RuntimeError(gpuvet.gpuvet_plan_error(plan).decode())
        backends = (gpuvet.gpuvet_plan_backend(plan, i) for i in itertools.count())
        return list(itertools.takewhile(bool, backends))
    finally:
        gpuvet.gpuvet_plan_free(plan)
        gpuvet.gpuvet_request_free(request)


def load_plugins(ggml_folder: Path, plugins: list[bytes]) -> None:
    if not plugins:
        return
    ggml = ctypes.CDLL(str(ggml_folder / GGML_LIBRARY))
    ggml.ggml_backend_load.argtypes = [ctypes.c_char_p]
    for plugin in plugins:
        ggml.ggml_backend_load(plugin)


def main() -> None:
    parser = argparse.ArgumentParser(description="Complete a prompt on the devices that work.")
    parser.add_argument("model")
    parser.add_argument("prompt")
    parser.add_argument("tokens", type=int)
    arguments = parser.parse_args()

    # Importing llama_cpp loads its GPU libraries, so the package is only located at first.
    package = importlib.util.find_spec("llama_cpp")
    if not package or not package.origin:
        sys.exit("llama-cpp-python is not installed")
    ggml_folder = Path(package.origin).parent / "lib"
    load_plugins(ggml_folder, vet(ggml_folder))

    llama_cpp = importlib.import_module("llama_cpp")
    model = llama_cpp.Llama(arguments.model, n_gpu_layers=-1, verbose=False)
    answer = model(arguments.prompt, max_tokens=arguments.tokens, temperature=0)
    print(answer["choices"][0]["text"])


if __name__ == "__main__":
    main()
