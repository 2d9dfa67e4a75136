"""Helpers for the tests of the ggml probe. odd_ggml.c describes the backend's settings."""

import json
import subprocess

from .parts import REPOSITORY, RIG, compile_library, llama_prefix


def odd_backend(machine, *devices, file="bin/libggml-odd.so", settings="", prefix=None, flags=()):
    """Install a backend that gpuvet has never heard of, built for the ggml under `prefix`."""
    prefix = prefix or llama_prefix()
    ggml = f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"
    built = compile_library("odd_ggml.c", *flags, *ggml, "-lggml-base", "-lggml-cpu", "-ldl")
    machine.env["LLAMA_ARG_OVERRIDE_TENSOR"] = "^$=CPU"  # makes a linked build load plugins
    return machine.install_driver(built, file, settings, devices)


def routes(report):
    """Each device's best route, by the device's name."""
    return {device["name"]: device["routes"][0] for device in report["devices"] if device["routes"]}


def verdicts(report):
    """(status, failed check) of each device's best route."""
    return {name: (route["status"], route.get("check")) for name, route in routes(report).items()}


def first_trial(machine, library, *options):
    """The trial in which a backend was first loaded by itself, from `gpuvet record`."""
    path = machine.root / "record.json"
    result = machine.gpuvet("record", *options, path)
    assert result.status == 0, result.err
    record = json.loads(path.read_text())
    trials = record.get("survey", record)["trials"]
    return next(trial for trial in trials if trial["order"]["drivers"][0].endswith(library.name))


def assert_declarations_match(include, *flags):
    """Compile gpuvet's declarations of ggml's ABI against the headers in a folder."""
    command = [
        "cc",
        "-std=c11",
        "-fsyntax-only",
        f"-I{include}",
        *flags,
        RIG / "ggml_declarations.c",
    ]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
