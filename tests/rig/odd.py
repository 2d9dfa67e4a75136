"""Helpers for the tests of the ggml probe. standin_ggml/standin.h has the backend's settings."""

from .parts import call, compile_library, llama_prefix, source, standin_sources


def odd_backend(machine, *devices, file="bin/libggml-odd.so", settings="", prefix=None, flags=()):
    """Install a backend that gpuvet has never heard of, built for the ggml under `prefix`."""
    prefix = prefix or llama_prefix()
    ggml = "-isystem", f"{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"
    flags = *flags, "-DLINKS_CPU", "-fvisibility=hidden", *ggml, "-lggml-base", "-lggml-cpu", "-ldl"
    built = compile_library(*standin_sources(), *flags, name="odd_ggml.so")
    machine.env["LLAMA_ARG_OVERRIDE_TENSOR"] = "^$=CPU"  # makes a linked build load plugins
    return machine.install_driver(built, file, settings, devices)


def assert_declarations_match(include, *flags):
    """Compile gpuvet's declarations of ggml's ABI against the headers in a folder."""
    call("cc", "-std=c11", "-fsyntax-only", f"-I{include}", *flags, source("ggml_declarations.c"))
