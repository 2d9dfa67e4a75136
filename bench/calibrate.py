#!/usr/bin/env python3
"""Prints the margins of the model check: how near sound devices come to its limit, and how far
planted faults pass it. docs/internals/checks.md has the method.

The models are made as in trained.py, unless the folder has them. Faults are planted in the tests'
stand-in for a ggml backend, which needs a C compiler and ggml's headers.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trained import MODELS, TYPES, Model, call, make

REPOSITORY = Path(__file__).resolve().parent.parent
MILLION = 1e6
USUAL_TYPE = "q4_k_m"  # the other types run only with the default options
OPTIONS = "-fa off", "-ngl 4", "-ub 16", "-ub 2048", "-ctk q8_0 -ctv q8_0", "-ctk q4_0 -ctv q4_0"
ENCODER_OPTIONS = OPTIONS[:2]  # they have no cache, and read all in one micro-batch
FAULTS = {
    "multiplies: half the signs": "wrong/op:MUL_MAT",
    "multiplies: no result": "noop/op:MUL_MAT",
    "multiplies of batches: half the signs": "wrong/op:MUL_MAT/tokens:32",
    "multiplies of single tokens: half the signs": "wrong/op:MUL_MAT/most:1",
    "multiplies of small batches: half the signs": "wrong/op:MUL_MAT/tokens:5/most:32",
    "attention: half the signs": "wrong/op:FLASH_ATTN_EXT",
    "multiplies: half are 20% low": "off/op:MUL_MAT",
    "one multiply a layer: half are 20% low": "off/op:MUL_MAT/width:{inner_width}",
    "attention: half are 20% low": "off/op:FLASH_ATTN_EXT",
}
LAYOUTS = ("Bad", "Good"), ("Good", "Bad"), ("Good", "Bad", "Fine")
COLUMNS = "Model", "Type", "Devices", "Case", "Confidence", "Distance", "Limit", "Ratio", "Verdict"


@dataclass(frozen=True)
class Row:
    words: tuple[str, ...]
    attempt: dict[str, Any]
    verdict: str

    def __str__(self) -> str:
        values = [self.attempt.get(key, 0) / MILLION for key in ("confidence", "distance", "limit")]
        figures = [f"{value:.4f}" if value else "" for value in values]
        ratio = f"{values[1] / values[2]:.2f}" if values[2] else ""
        return f"| {' | '.join([*self.words, *figures, ratio, self.verdict])} |"


@dataclass
class Lab:
    arguments: argparse.Namespace
    folder: Path

    def model_file(self, model: Model, weights: str) -> Path:
        quantize = self.arguments.server.with_name("llama-quantize")
        return make(model, weights, self.arguments.folder, quantize)

    def gpuvet(self, action: Sequence[object], command: Sequence[object]) -> bytes:
        threads = max(1, (os.cpu_count() or 1) // self.arguments.jobs)
        env = {
            **os.environ,
            "GPUVET_CACHE_DIR": str(self.folder / "cache"),
            "GPUVET_STATE_DIR": str(self.folder / "state"),
            "GPUVET_RULES": str(self.folder / "no-cures.ini"),
            "LLAMA_ARG_THREADS": str(threads),
        }
        # With --deep, a model of any size is compared with the CPU.
        words = [str(word) for word in (self.arguments.gpuvet, *action, "--deep", "--", *command)]
        return subprocess.run(words, env=env, stdout=subprocess.PIPE, check=False).stdout

    def scan(self, words: Sequence[str], command: Sequence[object]) -> Any:
        report = json.loads(self.gpuvet(["scan", "--json"], command))
        if self.arguments.records:
            name = re.sub(r"\W+", "-", " ".join(words))
            self.gpuvet(["record", self.arguments.records / f"{name}.json"], command)
        return report


def first_attempt(report: Any) -> dict[str, Any]:
    attempts = (report.get("model") or {}).get("attempts")
    return dict(attempts[0]) if attempts else {"summary": "did not run"}


def sound(lab: Lab, model: Model, weights: str, options: str) -> Iterator[Row]:
    command = lab.arguments.server, "-m", lab.model_file(model, weights), *model.options
    attempt = first_attempt(lab.scan((model.name, weights, options), (*command, *options.split())))
    devices = attempt.get("what", "").removeprefix("on ")
    yield Row((model.name, weights, devices, options), attempt, attempt["summary"])


def compile_standin(lab: Lab) -> None:
    prefix = lab.arguments.server.parent.parent
    sources = sorted((REPOSITORY / "tests/rig/drivers/standin_ggml").glob("*.c"))
    flags = "-O2", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden"
    ggml = "-isystem", prefix / "include", f"-L{prefix}/lib", "-lggml-base", "-ldl"
    call("cc", *flags, *sources, *ggml, "-o", lab.folder / "standin.so")


def faulty(lab: Lab, model: Model, weights: str, cards: Sequence[str]) -> Iterator[Row]:
    place = lab.folder / "-".join([model.name, weights, *cards])
    (place / "bin").mkdir(parents=True)
    (place / "lib").symlink_to(lab.arguments.server.parent.parent / "lib")
    server = Path(shutil.copy(lab.arguments.server, place / "bin"))
    plugin = Path(shutil.copy(lab.folder / "standin.so", place / "bin/libggml-hip.so"))

    def plant(setting: str) -> None:
        lines = [
            f"name={card},pci=0000:{bus:02x}:00.0{setting if card == 'Bad' else ''}\n"
            for bus, card in enumerate(cards, 0xA0)
        ]
        Path(f"{plugin}.conf").write_text("".join(["backend=hip\n", *lines]))

    bare = server, "-ot", "^$=CPU"  # which makes a build with linked backends look for plugins
    for name, trap in FAULTS.items():
        if model.options and "most:" in trap:
            continue
        # The checks of single operations would find the fault first, so they pass before it is set.
        plant("")
        plugin.touch()
        lab.gpuvet(["scan"], bare)
        plant(f",trap={trap.format(**vars(model))}")
        words = model.name, weights, f"card {cards.index('Bad') + 1} of {len(cards)}", name
        report = lab.scan(words, (*bare, "-m", lab.model_file(model, weights), *model.options))
        dropped = {device["name"] for device in report["devices"] if not device["selected"]}
        attempt = first_attempt(report)
        verdict = f"{attempt['summary']}; dropped: {', '.join(dropped & set(cards)) or 'none'}"
        yield Row(words, attempt, verdict)


def cases(lab: Lab) -> Iterator[Iterator[Row]]:
    arguments = lab.arguments
    for model in (MODELS[name] for name in arguments.models):
        for weights in arguments.types:
            lab.model_file(model, weights)
            if arguments.side == "faults":
                yield from (faulty(lab, model, weights, cards) for cards in LAYOUTS)
                continue
            yield sound(lab, model, weights, "")
            if weights == USUAL_TYPE and not arguments.defaults_only:
                for options in ENCODER_OPTIONS if model.options else OPTIONS:
                    yield sound(lab, model, weights, options)


def executable(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise argparse.ArgumentTypeError(f"{name} is not an executable")
    return Path(found).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["sound", "faults"], help="this machine's, or planted")
    parser.add_argument("--gpuvet", type=executable, default=str(REPOSITORY / "build/gpuvet"))
    parser.add_argument("--server", type=executable, default="llama-server")
    parser.add_argument("--folder", type=Path, default=REPOSITORY / "build/models")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--types", nargs="+", default=TYPES)
    parser.add_argument("--defaults-only", action="store_true", help="try no other options")
    parser.add_argument("--jobs", type=int, default=1, help="cases that run side by side")
    parser.add_argument("--records", type=Path, help="a folder for a record of each case")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    for path in filter(None, (arguments.folder, arguments.records)):
        path.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        lab = Lab(arguments, Path(folder))
        # Only the first verdict is wanted, and the card that it blames.
        cures = re.findall(r"^\[.*]$", (REPOSITORY / "rules/50-model-cures.ini").read_text(), re.M)
        (lab.folder / "no-cures.ini").write_text("".join(f"{c}\ndisabled = yes\n" for c in cures))
        if arguments.side == "faults":
            compile_standin(lab)
        print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)

        def show(rows: Iterator[Row]) -> None:
            for row in rows:
                sys.stdout.write(f"{row}\n")
                sys.stdout.flush()

        list(pool.map(show, list(cases(lab))))


if __name__ == "__main__":
    main()
