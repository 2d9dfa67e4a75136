"""The commands that the docs show, and a machine that has what they name."""

import re
import shlex
import shutil
import sys

from .parts import REPOSITORY, model, source

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
# These install, build or run for minutes. tests/full/test_slow_commands.py has a test for each.
ELSEWHERE = "scripts/test", "tests/fuzz/run", "bench/bench.py", "cmake", "pytest"
# And these make or install a release. tests/full/test_release.py runs them.
INSTALLERS = "scripts/release", "tar", "pip", "pipx", "uvx"
# This needs a real server, which would never end under `gpuvet run`, so it has a test of its own.
BENCH = "gpuvet bench"
# Only their stand-ins are ever run.
ADMINISTRATORS = "sudo", "systemctl", "journalctl", "docker"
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
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def add_program(machine, name, target):
    """Put a program on the machine's PATH. It is not linked, since Python would lose its prefix."""
    write_script(machine.root / "bin" / name, f'exec {shlex.quote(str(target))} "$@"')


def fit_out(machine):
    """gpuvet on PATH, a model, the repository's examples, and the administrator's stand-ins."""
    host = machine.root / "host"
    machine.env["PRETEND_HOST"] = str(host)
    for name in ADMINISTRATORS:
        line = shlex.join([sys.executable, "-S", str(source("administer.py")), name])
        for folder in machine.root / "bin", host / "usr/bin":
            write_script(folder / name, f'exec {line} "$@"')
    for name in "env", "install":
        (host / "usr/bin" / name).symlink_to(shutil.which(name))
    machine.env["PATH"] = f"{machine.root}/bin:{machine.env['PATH']}"
    (machine.root / "bin/gpuvet").symlink_to(machine.executable)
    (machine.root / "model.gguf").symlink_to(model())
    (machine.root / "examples").symlink_to(REPOSITORY / "examples")
    return machine


def install_ollama(ollama):
    """For the user, as its installer leaves it, and as its image with gpuvet added."""
    root = ollama.machine.root
    host, image = root / "host", root / "host/images/ollama"
    links = {
        root / "bin/ollama": ollama.program,
        root / "CMakeLists.txt": REPOSITORY / "CMakeLists.txt",
        host / "usr/local/bin/ollama": ollama.program,
        host / "usr/share/ollama/.ollama/models": ollama.store,
        host / "volumes/ollama/models": ollama.store,
        image / "usr/local/bin/ollama": ollama.program,
        image / "usr/local/bin/gpuvet": ollama.machine.executable,
    }
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    (image / "root").mkdir()
    unit = "[Service]\nExecStart=/usr/local/bin/ollama serve\nUser=ollama\n"
    for file in host / "etc/systemd/system/ollama.service", host / "run/ollama.unit":
        file.parent.mkdir(parents=True)
        file.write_text(unit)
    return host
