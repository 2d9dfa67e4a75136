"""The commands that the docs show are run, and what they point to exists."""

import re
import shlex
import sys

import pytest

from rig import CACHE, REPOSITORY, llama_prefix, model

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
# These install, build or run for minutes. Other tests, or this very run, go through them.
ELSEWHERE = re.compile(r"(scripts/test|tests/fuzz/run|bench/bench.py|cmake|pytest)\b")

# The GPUs here are simulated, so PyTorch has none to check: this stands in for both of its scripts.
PYTHON = '#!/bin/sh\ntest -f "$1"\n'


def blocks(page, language):
    return [text for kind, text in BLOCK.findall(page.read_text()) if kind == language]


def script_of(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return "\n".join(line for line in lines if not ELSEWHERE.search(line))


def executable(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def desktop(machine):
    """Has what the docs' examples name. Its llama-server generates a few tokens and ends."""
    machine.ggml(
        "hip",
        "name=AMD Radeon Graphics,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort",
        "name=AMD Radeon RX 9070 XT,pci=0000:03:00.0,mem=16304",
    )
    root, tools = machine.root, machine.root / "bin"
    machine.program.rename(tools / "llama-server")
    (tools / "gpuvet").symlink_to(machine.executable)
    (root / "model.gguf").symlink_to(model("f32"))
    for name in "examples", "tests":
        (root / name).symlink_to(REPOSITORY / name)
    package = root / ".venv/lib/python3.12/site-packages/llama_cpp"
    package.mkdir(parents=True)
    (package / "lib").symlink_to(llama_prefix() / "lib")
    for name in "python", "python3":
        executable(tools / name, PYTHON)
    for name in "chat.py", "train.py":
        (root / name).touch()
    executable(root / "start-server.sh", "#!/bin/sh\nexec llama-server -m model.gguf\n")
    (root / "scripts").mkdir()
    run = shlex.quote(str(REPOSITORY / "scripts/run"))
    executable(root / "scripts/run", f'#!/bin/sh\nexec {run} "$@"\n')
    machine.env["PATH"] = f"{tools}:{machine.env['PATH']}"
    machine.env.update(LLAMA_ARG_N_PREDICT="2", LLAMA_ARG_THREADS="1")
    return machine


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_commands_succeed(desktop, page):
    result = desktop.execute("bash", "-ex", "-o", "pipefail", "-c", script_of(page))
    assert result.status == 0, result.err[-3000:]


def test_no_command_hides_in_a_block_that_is_not_run():
    shown = [(page.name, text) for page in PAGES for text in blocks(page, "text")]
    assert [name for name, text in shown if re.search(r"^gpuvet\b[^:]", text, re.M)] == []


def test_the_readme_shows_what_the_demo_prints(machine):
    shown = blocks(REPOSITORY / "README.md", "text")[0]
    env = {
        "PYTHONPATH": REPOSITORY / "tests",
        "GPUVET_RIG_CACHE": CACHE,
        "LLAMA_PREFIX": llama_prefix(),
    }
    result = machine.execute(sys.executable, "-m", "rig.demo", machine.executable, env=env)
    assert result.status == 0, result.err
    assert shown in result.out


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_and_paths_lead_somewhere():
    broken = []
    for page in PAGES:
        text = page.read_text()
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
        for path in re.findall(r"`((?:src|tests|scripts|examples|cmake|bench)/[a-z_./-]+)`", text):
            if not (REPOSITORY / path).exists():
                broken.append((page.name, path))
    assert broken == []


def test_folders_use_only_what_the_architecture_allows():
    table = (REPOSITORY / "ARCHITECTURE.md").read_text().split("## Folders")[1].split("\n## ")[0]
    allowed = {
        folder: {folder, *re.findall(r"`(\w+)`", uses)}
        for folder, uses in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", table, re.M)
    }
    for source in (REPOSITORY / "src").glob("*/**/*.[ch]"):
        used = set(re.findall(r'^#include "(\w+)/', source.read_text(), re.M))
        assert used <= allowed[source.relative_to(REPOSITORY).parts[1]], source
