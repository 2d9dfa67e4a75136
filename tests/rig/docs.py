"""The commands that the docs show, and a machine that has what they name."""

import re
import shlex

from .parts import REPOSITORY, model

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
# These install, build or run for minutes. tests/full/test_slow_commands.py has a test for each.
ELSEWHERE = "scripts/test", "tests/fuzz/run", "bench/bench.py", "cmake", "pytest"
# And these make or install a release. tests/full/test_release.py runs them.
INSTALLERS = "scripts/release", "tar", "pip", "pipx", "uvx"
# This needs a real server, which would never end under `gpuvet run`, so it has a test of its own.
BENCH = "gpuvet bench"
LLAMA_CPP = ".venv/lib/python3.12/site-packages/llama_cpp"


def blocks(page, language):
    return [text for kind, text in BLOCK.findall(page.read_text()) if kind == language]


def starts(line, program):
    return re.match(rf"(\S*/)?{re.escape(program)}( |$)", line)


def commands(*languages):
    """Every line of the blocks in these languages."""
    texts = (text for page in PAGES for kind in languages for text in blocks(page, kind))
    return "".join(texts).splitlines()


def quick_script(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    slow = *ELSEWHERE, *INSTALLERS, BENCH
    return "\n".join(line for line in lines if not any(starts(line, each) for each in slow))


def run(machine, script, **options):
    result = machine.execute("bash", "-e", "-o", "pipefail", "-c", script, **options)
    assert result.status == 0, f"{result.out[-3000:]}\n{result.err[-3000:]}"
    return result


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def add_program(machine, name, target):
    """Put a program on the machine's PATH. It is not linked, since Python would lose its prefix."""
    write_script(machine.root / "bin" / name, f'exec {shlex.quote(str(target))} "$@"')


def fit_out(machine):
    """gpuvet on PATH, a model, and the repository's examples."""
    machine.env["PATH"] = f"{machine.root}/bin:{machine.env['PATH']}"
    (machine.root / "bin/gpuvet").symlink_to(machine.executable)
    (machine.root / "model.gguf").symlink_to(model())
    (machine.root / "examples").symlink_to(REPOSITORY / "examples")
    return machine
