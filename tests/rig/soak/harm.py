"""A user's llama.cpp command on a random machine: what works alone must work under gpuvet."""

import os
import random

from .. import parts
from ..machine import PROGRAM, TRIES, completion_arguments, reference_text

LABELS = {"cuda": "CUDA", "hip": "ROCm"}
VARIABLES = {
    "-dev": "LLAMA_ARG_DEVICE",
    "-mg": "LLAMA_ARG_MAIN_GPU",
    "-sm": "LLAMA_ARG_SPLIT_MODE",
    "-ts": "LLAMA_ARG_TENSOR_SPLIT",
}
OUTPUT = "saved.bin"


def event_of(route):
    """As Machine.used gives it."""
    api, pci, name = route.key
    return f"{api} {pci or name}"


class RandomCommand:
    """It is valid on its machine, and names no bad device; it may well count one."""

    def __init__(self, oracle):
        self.random = random.Random(f"command {oracle.drawn.seed}")
        routes = {(r.driver.api, r.card): r for r in oracle.routes if not r.driver.fault}
        listed = {
            f"{label}{place}": routes[api, card]
            for api, label in LABELS.items()
            for place, card in enumerate(oracle.unmasked[api])
            if (api, card) in routes
        }
        sound = [name for name, route in listed.items() if not oracle.is_bad(route)]
        count = sum(route.card.kind == "discrete" for route in listed.values())

        options = {}
        if sound and self.random.random() < 0.3:
            count = self.random.randint(1, min(len(sound), 3))
            options["-dev"] = ",".join(self.random.sample(sound, count))
        kind = self.random.choice(["-mg", "-ts"] * 2 + [None]) if count else None
        if kind == "-mg":
            options |= {"-sm": "none", "-mg": str(self.random.randrange(count))}
        elif kind == "-ts":
            # The model is too small to give more than two cards a layer for sure.
            working = self.random.sample(range(count), min(count, self.random.randint(1, 2)))
            options["-ts"] = ",".join(str(int(place in working)) for place in range(count))
        self.says_which = bool(kind) or "," not in options.get("-dev", ",")
        self.has_one_card = kind == "-mg"

        inherited = [flag for flag in options if self.random.random() < 0.3]
        self.env = {VARIABLES[flag]: options.pop(flag) for flag in inherited}
        self.arguments = [word for option in options.items() for word in option]
        self.folder = self.random.choice([".", "bin", "bin", "data"])

    def __str__(self):
        words = [f"{name}={value}" for name, value in self.env.items()]
        return " ".join([f"  in {self.folder}:", *words, PROGRAM, *self.arguments])

    def run(self, machine, *launcher):
        """With relative paths. Gives the result, and what was wrong with it."""
        folder, wanted = machine.root / self.folder, reference_text()
        program = os.path.join(".", os.path.relpath(machine.program, folder))
        _, model, *rest = completion_arguments("f32")
        files = "-m", os.path.relpath(model, folder), "--prompt-cache", OUTPUT
        for _ in range(TRIES):
            for stale in machine.log, folder / OUTPUT:
                stale.unlink(missing_ok=True)
            command = *launcher, program, *files, *rest, *self.arguments
            result = machine.execute(*command, env=self.env, cwd=folder)
            text = result.out.strip("\n")
            if result.status != 0 or text == wanted or not wanted.startswith(text[:-1]):
                break
        if result.status != 0 or text != wanted:
            return result, f"the command failed: status {result.status}, text {text!r}"
        return result, None if (folder / OUTPUT).exists() else "its output went elsewhere"


def try_command(machine, oracle):
    """The lines that tell the story, and the faults."""
    command = RandomCommand(oracle)
    by_event = {event_of(route): route for route in oracle.routes}
    alone = None
    if "hang" not in str(oracle.drawn) and not command.run(machine)[1]:
        alone = machine.used()
    if alone and any(oracle.is_bad(by_event[event]) for event in alone):
        alone = None

    result, problem = command.run(machine, machine.executable, "run", "--timeout=1", "--")
    story = [str(command), *result.said]
    if problem:
        return [*story, result.err[-600:]], [problem]
    used = machine.used()
    faults = [f"bad device used: {e}" for e in used if oracle.is_bad(by_event[e])]
    if alone is not None and (used != alone if command.says_which else alone and not used):
        faults.append(f"other devices than alone: {sorted(used)}, not {sorted(alone)}")
    line = "".join(line for line in result.said if line.startswith("gpuvet: using"))
    untold = [event for event in used if by_event[event].card.name not in line]
    if untold or (command.has_one_card and (line.count("Card") > 1 or " x " in line)):
        faults.append(f"a false line: it used {sorted(used)}")
    return story, faults


def once_faulty(drawn):
    """A sound driver that has had a bad moment, or None."""
    chooser = random.Random(f"passing {drawn.seed}")
    sound = [driver for driver in drawn.drivers if not driver.fault and driver.routes]
    return chooser.choice(sound) if sound and chooser.random() < 0.25 else None


def pass_through_a_fault(machine, drawn, arguments):
    """Launches while that driver's devices fail; then that passes, and so do five minutes."""
    driver = once_faulty(drawn)
    if not driver:
        return []
    fault = "fault=wrong" if driver.is_backend or driver.api == "vulkan" else "kernel=wrong"
    name = f"libggml-{driver.api}.so" if driver.is_backend else driver.file
    (settings,) = machine.root.rglob(f"{name}*.conf")
    text = settings.read_text()
    first, *devices = text.splitlines()
    settings.write_text("".join([f"{first}\n", *(f"{line},{fault}\n" for line in devices)]))
    # From the first launch on, since another LD_PRELOAD would void the cache.
    machine.env["LD_PRELOAD"] += f":{parts.compile_library('shifted_clocks.c', '-ldl')}"
    machine.gpuvet("run", *arguments)
    settings.write_text(text)
    machine.env["LATER"] = "300"
    return [f"  {driver.name} had {fault} five minutes ago"]
