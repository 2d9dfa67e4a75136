"""`--model`: a model of Ollama's store, checked through a private Ollama."""

import pytest

from rig.ollama import Ollama

A = "0000:03:00.0"
GOOD = f"name=Good,uuid=a0,pci={A},mem=16384"
IN_ATTENTION = "trap=wrong/op:FLASH_ATTN_EXT"  # which a quick check leaves out


@pytest.fixture
def ollama(machine):
    machine.env.update(GPUVET_QUICK="yes", GPUVET_MODEL_CHECK="yes")
    return Ollama(machine)


def state_of(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in folder.rglob("*")}


def test_cure_is_found_beside_the_store_and_kept(ollama):
    machine = ollama.machine
    ollama.backend("rocm", f"{GOOD},{IN_ATTENTION}")
    ollama.add_model("private-name")
    (ollama.store / "blobs/sha256-partial").touch()  # which Ollama would prune
    before = state_of(ollama.store.parent)

    model = ollama.plan("--model", "Private-Name")["model"]
    assert (model["status"], model["cures"]) == ("ok", ["flash-attention-off"])
    assert state_of(ollama.store.parent) == before
    assert not list(machine.root.glob("cache/server-*"))

    said = ollama.run({f"hip {A}"}, "--verbose")
    assert "with flash attention off" in said
    runs = [line for line in said.splitlines() if line.startswith("gpuvet: ran ")]
    assert {"(cached)" in line for line in runs} == {True}
    assert "private-name" not in str(machine.record("--for", ollama.program)).lower()
    assert machine.gpuvet("forget", "private-name").status == 0
    assert ollama.plan()["env"] == {}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("tinny", "did you mean tiny:1b?"),
        ("../../../x", "no name of a model"),
        ("cut", "missing or cut short"),
        ("damaged", "manifest is damaged"),
    ],
)
def test_model_that_cannot_be_had_is_named(ollama, name, words):
    ollama.backend("rocm", GOOD)
    ollama.add_model("tiny:1b")
    ollama.add_model("damaged").write_text('{"config": {"digest": "sha256:../../x"')
    cut = ollama.add_model("cut")
    cut.write_text(cut.read_text().replace('"size": ', '"size": 9'))
    scan = ollama.machine.gpuvet("scan", "--for", ollama.program, "--model", name)
    assert (scan.status, words in scan.err) == (2, True), scan.err
    launch = ollama.machine.gpuvet("env", "--for", ollama.program, "--model", name)
    assert (launch.status, words in launch.err) == (0, True), launch.err
