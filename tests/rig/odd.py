"""Helpers for the tests of the ggml probe. odd_ggml.c describes the backend's settings."""

from .parts import RIG, call, compile_library, llama_prefix


def odd_backend(machine, *devices, file="bin/libggml-odd.so", settings="", prefix=None, flags=()):
    """Install a backend that gpuvet has never heard of, built for the ggml under `prefix`."""
    prefix = prefix or llama_prefix()
    ggml = f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"
    built = compile_library("odd_ggml.c", *flags, *ggml, "-lggml-base", "-lggml-cpu", "-ldl")
    machine.env["LLAMA_ARG_OVERRIDE_TENSOR"] = "^$=CPU"  # makes a linked build load plugins
    return machine.install_driver(built, file, settings, devices)


def assert_declarations_match(include, *flags):
    """Compile gpuvet's declarations of ggml's ABI against the headers in a folder."""
    call("cc", "-std=c11", "-fsyntax-only", f"-I{include}", *flags, RIG / "ggml_declarations.c")
