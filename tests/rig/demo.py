"""What scripts/demo shows: llama.cpp on a machine with two faulty GPUs, alone and rescued."""

import resource
import signal
import sys
import tempfile
from pathlib import Path

from .machine import PROGRAM, Machine, reference_text

INTRODUCTION = """\
A pretend machine: HIP lists an iGPU that aborts in any matrix multiply, then a card that aborts
in flash attention only.
llama.cpp is real and unmodified. The model has random weights, so its text is nonsense."""
IGPU = "name=AMD Radeon Graphics,pci=0000:0e:00.0,mem=50246,fault=mulmat:abort,fault=poison"
CARD = "name=AMD Radeon RX 9070 XT,pci=0000:03:00.0,mem=16304,trap=abort/op:FLASH_ATTN_EXT"


def show(command, result, lines):
    status = result.status
    ending = signal.Signals(-status).name if isinstance(status, int) and status < 0 else status
    print(f"\n$ {command} -m f32.gguf -p ...", *lines, f"[status: {ending}]", sep="\n", flush=True)


def main():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gpuvet = Path(sys.argv[1])
    wanted = reference_text()
    print(INTRODUCTION)
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder), gpuvet)
        del machine.env["GPUVET_MODEL_CHECK"]
        machine.llama("llama-server")
        machine.ggml("hip", IGPU, CARD)
        alone = machine.complete()
        show(PROGRAM, alone, alone.err.splitlines()[-2:])
        rescued = machine.complete(gpuvet, "run", "--")
        text = rescued.out.strip("\n")
        show(f"gpuvet run -- {PROGRAM}", rescued, [*rescued.said, text])
        if rescued.status != 0 or text != wanted:
            sys.exit("\nThe rescue failed.")
        print(f"\nThat is the text that the CPU gives, computed on: {', '.join(machine.used())}")


if __name__ == "__main__":
    main()
