"""The real Ollama outlives its runner, which a card ends in a long run."""

import contextlib

from rig.background import eventually
from rig.ollama import Ollama

LATE = "name=Card,pci=0000:03:00.0,trap=abort/graphs:300"


def test_ollama_is_restarted_under_the_cure(machine):
    ollama = Ollama(machine)
    ollama.backend("cuda_v13", f"{LATE},unless=GGML_CUDA_DISABLE_GRAPHS")
    ollama.add_model()
    options = {"temperature": 0, "num_predict": 8, "num_thread": 1}
    request = {"model": "tiny", "prompt": "a b", "raw": True, "stream": False, "options": options}

    def has_restarted():
        with contextlib.suppress(OSError):
            ollama.ask("/api/generate", request)
        return "so trying GGML_CUDA_DISABLE_GRAPHS=1" in log.read_text()

    def answers():
        with contextlib.suppress(OSError):
            return [ollama.ask("/api/generate", request) for _ in range(60)]

    with ollama.serving(machine.executable, "run", "--quick", "--restart", "--") as log:
        assert eventually(has_restarted, seconds=120), log.read_text()[-3000:]
        assert eventually(answers)
    assert log.read_text().count("died (its engine) on Card") == 1
    assert machine.used("ollama") == {"cuda 0000:03:00.0"}


def test_a_log_tells_why_a_restart_has_to_wait(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.llama("llama-server")
    machine.ggml("cuda", "name=Worn,pci=0000:03:00.0,trap=abort/file:worn")
    machine.generate({"cuda 0000:03:00.0"})
    (machine.root / "bin/worn").touch()
    said = machine.complete(machine.executable, "run", "--watch", "--").said
    assert "checking the devices and the model again" in said[1] and "died" in said[-1], said
