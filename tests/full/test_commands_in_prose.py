"""The commands that stand in the manual's sentences and tables, outside any block."""

import re

from rig import REPOSITORY, docs, runtimes
from rig.ollama import Ollama
from rig.report import GOOD

PAGES = REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))
LAUNCH = "llama-server -m model.gguf"
BLANKS = {
    r" \[.*\]| \.\.\.": "",
    r"PROGRAM ARG\.\.\.": LAUNCH,
    "ENGINE": "llama-server",
    "NAME": "gemma3:4b",
    "COMMAND": "run",
    "FILE": "saved.json",
    "--for$": "--for llama-server",
    "^(gpuvet bench( --json)?)$": rf"\1 -- {LAUNCH}",
    "^(gpuvet run( --[a-z-]+)*)( --)?$": r"\1 -- true",
    f"^(gpuvet run --) {LAUNCH}": r"\1 true",  # a server would never end
}


def filled_in(line):
    for blank, words in BLANKS.items():
        line = re.sub(blank, words, line)
    return line


def test_each_succeeds(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.env.update(LLAMA_ARG_THREADS="1", LLAMA_ARG_CTX_SIZE="128", GPUVET_COMPUTE="gpu")
    runtimes.cuda(machine, f"{GOOD},arch=90")
    machine.ggml("cuda", GOOD)
    docs.fit_out(machine).llama("llama-server")
    ollama = Ollama(machine)
    ollama.backend("cuda_v12", GOOD)
    ollama.add_model("gemma3:4b")
    (machine.root / "bin/ollama").symlink_to(ollama.program)
    for build in "cuda", "vulkan":
        (machine.root / build).symlink_to("bin")
    for program in "koboldcpp", "Jan.AppImage", "bin/lms":
        docs.write_script(machine.root / program, "")

    text = " ".join(docs.BLOCK.sub("", page.read_text()).replace("\n", " ") for page in PAGES)
    lines = set(map(filled_in, re.findall(r"`(gpuvet [^`]*)`", text)))
    assert len(lines) > 20
    # Forgetting needs something to forget, and with no name it leaves nothing.
    for line in sorted(lines, key=lambda line: (line == "gpuvet forget", "forget" in line, line)):
        docs.run(machine, f"set -x; {line}")
