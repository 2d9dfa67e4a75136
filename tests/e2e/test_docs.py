"""The commands that the docs show are run, and what they point to exists."""

import re
import shlex
import sys

import pytest

from rig import CACHE, REPOSITORY, docs, llama_prefix
from rig.docs import BLOCK, PAGES, blocks
from rig.ollama import NewOllama

OLLAMA = REPOSITORY / "docs/ollama.md"


@pytest.fixture
def desktop(machine):
    """Has what the docs' examples name. Its llama-server generates a few tokens and ends."""
    machine.ggml(
        "hip",
        "name=AMD Radeon Graphics,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort",
        "name=AMD Radeon RX 9070 XT,pci=0000:03:00.0,mem=16304",
    )
    root = docs.fit_out(machine).root
    machine.program.rename(root / "bin/llama-server")
    (root / docs.LLAMA_CPP).mkdir(parents=True)
    (root / docs.LLAMA_CPP / "lib").symlink_to(llama_prefix() / "lib")
    # tests/full/test_python_commands.py has the real PyTorch and llama-cpp-python.
    for name in "python", "python3":
        docs.write_script(root / "bin" / name, 'test -f "$1"')
    (root / "app.py").touch()
    docs.write_script(root / "start-server.sh", "exec llama-server -m model.gguf")
    run = shlex.quote(str(REPOSITORY / "scripts/run"))
    docs.write_script(root / "scripts/run", f'exec {run} "$@"')
    (root / "build").mkdir()
    (root / "build/gpuvet").symlink_to(machine.executable)
    machine.env.update(LLAMA_ARG_N_PREDICT="2", LLAMA_ARG_THREADS="1")
    return machine


def add_ollama(machine):
    """One whose server ends at once."""
    ollama = NewOllama(machine)
    ollama.backend("rocm_v7_2", "name=AMD Radeon RX 9070 XT,pci=0000:03:00.0")
    ollama.add_model("gemma3:4b")
    return docs.install_ollama(ollama)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if docs.quick_script(page) and page != OLLAMA],
    ids=lambda page: page.name,
)
def test_commands_succeed(desktop, page):
    if " ollama" in docs.quick_script(page):
        add_ollama(desktop)
    docs.run(desktop, "set -x\n" + docs.quick_script(page))


def test_ollamas_service_and_container_start_through_gpuvet(desktop):
    host = add_ollama(desktop)
    result = docs.run(desktop, "set -x\n" + docs.quick_script(OLLAMA))
    calls = (host / "calls.log").read_text().splitlines()
    assert {call.split()[0] for call in calls} == set(docs.ADMINISTRATORS)
    assert "gpuvet: using AMD Radeon RX 9070 XT" in result.out  # from the journal
    assert any((host / "usr/share/ollama/.cache/gpuvet").iterdir())
    assert any((host / "volumes/ollama/gpuvet/cache").iterdir())


def test_the_bench_times_a_model(machine):
    (line,) = {line for line in docs.commands("sh") if docs.starts(line, docs.BENCH)}
    machine.ggml("hip", "name=Good,pci=0000:03:00.0")
    docs.fit_out(machine).llama("llama-server")
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.env.update(LLAMA_ARG_THREADS="1", LLAMA_ARG_CTX_SIZE="128", GPUVET_COMPUTE="gpu")
    assert re.search(r"Good \(hip\) +yes +yes +\d", docs.run(machine, line).out)


def test_the_example_of_a_test_passes(machine):
    names = {}
    exec(blocks(REPOSITORY / "docs/internals/testing.md", "python")[0], names)
    names["test_card_that_aborts_in_blas"](machine)


def test_no_command_hides_in_a_block_that_is_not_run():
    shown = [(page.name, text) for page in PAGES for text in blocks(page, "text")]
    command = rf"^(gpuvet\b[^:]|(PS)?> |({'|'.join(docs.ADMINISTRATORS)}) )"
    assert [name for name, text in shown if re.search(command, text, re.M)] == []


def test_the_readme_shows_what_the_demo_prints(machine):
    shown = blocks(REPOSITORY / "README.md", "text")[0]
    env = {
        "PYTHONPATH": REPOSITORY / "tests",
        "GPUVET_RIG_CACHE": CACHE,
        "LLAMA_PREFIX": llama_prefix(),
    }
    result = machine.execute(sys.executable, "-m", "rig.demo", machine.executable, env=env)
    assert result.status == 0, result.err
    said = [line for line in result.out.splitlines() if "still waiting" not in line]
    assert shown.rstrip() in "\n".join(said)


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
