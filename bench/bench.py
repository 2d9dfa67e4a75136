#!/usr/bin/env python3
"""Measures gpuvet against what it stands in front of. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RIG = HERE.parent / "tests/rig/drivers"
TOOLS: dict[str, list[object]] = {
    "timer": [HERE / "timer.c"],
    "bare": [HERE / "bare.c"],
    "floor": [HERE / "floor.c"],
    "fault_vk.so": [RIG / "fault_vk_icd.c", "-shared", "-fPIC"],
    "fault_cl.so": [RIG / "fault_cl_icd.c", "-shared", "-fPIC"],
}
BESIDE = "--beside--"  # separates commands that run side by side
CACHE_VARIABLES = (
    "GPUVET_CACHE_DIR",
    "XDG_CACHE_HOME",
    "CUDA_CACHE_PATH",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
)
Command = Sequence[object]


class Unavailable(Exception):
    """This machine lacks what a case needs."""


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    resident_kib: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.2f} ms" if self.seconds < 0.1 else f"{self.seconds:.3f} s"


@dataclass
class Figure:
    name: str
    value: float
    basis: str
    most: float | None = None
    least: float | None = None

    def __str__(self) -> str:
        verdict = ""
        if self.most is not None:
            verdict = f"at most {self.most:g}: {'met' if self.value <= self.most else 'MISSED'}"
        if self.least is not None:
            verdict = f"at least {self.least:g}: {'met' if self.value >= self.least else 'MISSED'}"
        return f"| {self.name} | {self.value:.2f} | {self.basis} | {verdict} |"


def ratio(name: str, a: Cost, b: Cost, **target: float) -> Figure:
    return Figure(name, a.seconds / b.seconds, f"{a} / {b}", **target)


@dataclass
class Bench:
    gpuvet: Path
    llama: Path | None
    models: list[Path]
    tools: Path
    folder: Path
    effort: float
    env: dict[str, str]

    def tool(self, name: str) -> Path:
        """Compiles it unless it is up to date, or there is no compiler to do better."""
        path, source = self.tools / name, Path(str(TOOLS[name][0]))
        stale = not path.exists() or path.stat().st_mtime < source.stat().st_mtime
        if stale and shutil.which("cc"):
            self.tools.mkdir(parents=True, exist_ok=True)
            flags = map(str, TOOLS[name])
            subprocess.run(["cc", "-O2", "-pthread", *flags, "-ldl", "-o", path], check=False)
        if not path.exists():
            raise Unavailable(f"{path} cannot be compiled here; use --prepare elsewhere")
        return path

    def measure(self, command: Command, env: dict[str, str]) -> Cost:
        words = [str(word) for word in (self.tool("timer"), BESIDE, *command)]
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Unavailable(f"`{' '.join(words[2:])}` fails")
        return Cost(*map(float, done.stdout.split()))

    def compare(
        self, rounds: int, *commands: Command, envs: Sequence[dict[str, str]] = ()
    ) -> list[Cost]:
        """Medians. The commands take turns, after one round that warms every cache."""
        runs = list(zip(commands, envs or [self.env] * len(commands), strict=True))
        count = 1 + max(1, round(rounds * self.effort))
        table = [[self.measure(*run) for run in runs] for _ in range(count)]
        return [
            Cost(*map(statistics.median, zip(*(vars(c).values() for c in column), strict=True)))
            for column in zip(*table[1:], strict=True)
        ]

    def working_routes(self, *options: object, env: dict[str, str] | None = None) -> list[Any]:
        """A fast scan counts only if it found something to check."""
        words = [str(word) for word in (self.gpuvet, "scan", "-q", "--json", *options)]
        report = json.loads(subprocess.check_output(words, env=env or self.env))
        return [
            (device["kind"], route["api"])
            for device in report["devices"]
            for route in device["routes"]
            if route["status"] == "ok"
        ]

    def calls(self, command: Command) -> list[str]:
        """Its system calls on files and processes, up to the start of another program."""
        log = self.folder / "calls"
        words = [str(w) for w in ("strace", "-xx", "-e", "%file,%process", "-o", log, *command)]
        if subprocess.run(words, env=self.env, capture_output=True, check=False).returncode:
            raise Unavailable(f"`{' '.join(words)}` fails")
        return log.read_text().split("\nexecve(")[0].splitlines()

    def floor(self, command: Command, *then: str) -> list[Command]:
        """A command that only looks at what this one does when cached; none without strace."""
        if not shutil.which("strace"):
            print("a floor was not measured: it needs strace", file=sys.stderr)
            return []
        traces = (self.calls(command) for _ in range(5))
        calls = next(
            (t for t in traces if not re.search("^(clone|v?fork)", "\n".join(t), re.M)), []
        )
        ways: dict[bytes, bytes] = {}
        for call in calls[len(self.calls([self.gpuvet, "--version"])) - 2 :]:
            found = re.search(r'"((?:\\x\w\w)+)"', call)
            path = bytes.fromhex(found[1].replace("\\x", "")) if found else b""
            # The floor makes its own search of PATH.
            if path and os.fsdecode(os.path.basename(path)) not in then[:1]:
                opened = b"l" if "O_DIRECTORY" in call else b"r"
                ways[path] = opened if call.startswith("open") else ways.get(path, b"s")
        if not ways:
            raise Unavailable("no launch is served from the cache")
        paths = self.folder / "paths"
        paths.write_bytes(b"".join(way + path + b"\n" for path, way in ways.items()))
        return [[self.tool("floor"), paths, *then]]

    def program(self) -> Path:
        if not self.llama:
            raise Unavailable("name a llama.cpp program with --llama")
        return self.llama

    def completions(self, prompt: str = "Hello", tokens: int = 1) -> dict[str, list[object]]:
        """For each model, a command that loads it, completes the prompt and ends."""
        if not self.models:
            raise Unavailable("name a trained model with --model")
        options = "-p", prompt, "-n", tokens, "-no-cnv", "-c", 2048
        return {path.stem: [self.program(), "-m", path, *options] for path in self.models}

    def require_proof(self, command: Command, env: dict[str, str]) -> None:
        """A quick launch counts only if the model was checked on a device."""
        words = [str(word) for word in (self.gpuvet, "scan", "-q", "--json", "--", *command)]
        model = json.loads(subprocess.check_output(words, env=env)).get("model") or {}
        if model.get("status") != "ok":
            raise Unavailable(model.get("summary", "no device checks the model"))

    def require_gpu(self) -> None:
        if all(kind == "software" for kind, _ in self.working_routes()):
            raise Unavailable("it needs a GPU")

    def llama_has_cuda(self) -> bool:
        command = [str(self.program()), "--list-devices"]
        listing = subprocess.run(command, capture_output=True, check=False)
        return b"CUDA0" in listing.stdout + listing.stderr

    def pretend_machine(self, name: str) -> tuple[Path, dict[str, str]]:
        """A folder, and an environment in which the only drivers are those put there."""
        folder = self.folder / name
        folder.mkdir()
        return folder, {
            **self.env,
            "VK_DRIVER_FILES": str(folder),
            "OCL_ICD_VENDORS": str(folder),
            "OCL_ICD_FILENAMES": "",
            "CUDA_VISIBLE_DEVICES": "-1",
        }


def cached_run(bench: Bench) -> Iterator[Figure]:
    command = [bench.gpuvet, "run", "--", "true"]
    ours, theirs, *floor = bench.compare(
        300, command, ["env", "true"], *bench.floor(command, "true")
    )
    yield ratio("Cached `gpuvet run -- true` / `env true`", ours, theirs, most=1.6)
    yield from (ratio("Its floor / `env true`", cost, theirs) for cost in floor)
    yield Figure("Its resident size in MiB", ours.resident_kib / 1024, "", most=5)


def cached_env(bench: Bench) -> Iterator[Figure]:
    llama = bench.program()
    command = [bench.gpuvet, "env", "--for", llama]
    ours, theirs, *floor = bench.compare(
        100, command, [llama, "--list-devices"], *bench.floor(command)
    )
    least = 200 if bench.llama_has_cuda() else 30
    yield ratio("`--list-devices` / cached `gpuvet env --for`", theirs, ours, least=least)
    yield from (ratio("`--list-devices` / its floor", theirs, cost) for cost in floor)


def fresh_software(bench: Bench) -> Iterator[Figure]:
    routes = bench.working_routes()
    if set(routes) != {("software", "vulkan"), ("software", "opencl")}:
        raise Unavailable("it needs lavapipe, PoCL and no GPU")
    ours, clinfo, vulkaninfo = bench.compare(
        15, [bench.gpuvet, "scan", "--fresh"], ["clinfo", "-l"], ["vulkaninfo", "--summary"]
    )
    both = Cost(clinfo.seconds + vulkaninfo.seconds, 0, 0)
    yield ratio("`scan --fresh` / (`clinfo -l` + `vulkaninfo --summary`)", ours, both, most=1.5)


def fresh_gpu(bench: Bench) -> Iterator[Figure]:
    apis = {api for kind, api in bench.working_routes() if kind != "software"}
    if not apis >= {"cuda", "vulkan", "opencl"}:
        raise Unavailable("it needs a GPU that passes through CUDA, Vulkan and OpenCL")
    bare = bench.tool("bare")
    three = [bare, "cuda", BESIDE, bare, "vulkan", BESIDE, bare, "opencl"]
    ours, theirs = bench.compare(9, [bench.gpuvet, "scan", "--fresh"], three)
    yield ratio("`scan --fresh` / three bare programs side by side", ours, theirs, most=1.25)


def fresh_llama(bench: Bench) -> Iterator[Figure]:
    llama = bench.program()
    if not bench.llama_has_cuda():
        raise Unavailable("it needs llama.cpp's CUDA build and a GPU")
    if all(api != "cuda" for _, api in bench.working_routes("--for", llama)):
        raise Unavailable("CUDA does not pass")
    ours, theirs = bench.compare(
        9, [bench.gpuvet, "scan", "--fresh", "--for", llama], [llama, "--list-devices"]
    )
    yield ratio("`scan --fresh --for` / `--list-devices`", ours, theirs, most=2.5)


def model_launch(bench: Bench) -> Iterator[Figure]:
    bench.require_gpu()
    for name, command in bench.completions().items():
        bench.require_proof(command, bench.env)
        ours, theirs = bench.compare(5, [bench.gpuvet, "run", "--fresh", "--", *command], command)
        more, basis = ours.seconds - theirs.seconds, f"{ours} - {theirs}"
        yield Figure(f"{name}: seconds added to a first launch", more, basis)
        # The program's own start varies by more than this takes, so it is left out.
        (repeat,) = bench.compare(30, [bench.gpuvet, "env", "--", *command])
        yield Figure(f"{name}: ms added to a repeat launch", repeat.seconds * 1000, "", most=30)


def cold_model(bench: Bench) -> Iterator[Figure]:
    """Once, and side by side, since the driver's compiler takes minutes on one processor."""
    bench.require_gpu()
    # A full micro-batch, or the program would leave most of its kernels for later.
    prompt = "\n".join(str(number) for number in range(1, 151))
    name, command = next(iter(bench.completions(prompt, 8).items()))
    envs = []
    for side in "ours", "theirs":
        caches = bench.folder / f"cold-{side}"
        caches.mkdir()
        envs.append({**bench.env, **dict.fromkeys(CACHE_VARIABLES, str(caches))})
    with ThreadPoolExecutor() as pool:
        ours, theirs = pool.map(
            bench.measure, [[bench.gpuvet, "run", "--", *command], command], envs
        )
    bench.require_proof(command, envs[0])
    yield ratio(f"{name}, cold compiler caches: first launch / its own", ours, theirs, most=1.3)


def hung(bench: Bench) -> Iterator[Figure]:
    count, timeout = 12, 2
    folder, env = bench.pretend_machine("hung")
    for number in range(count):
        library = shutil.copy(bench.tool("fault_cl.so"), folder / f"hung{number}.so")
        Path(f"{library}.conf").write_text("fault=platforms:hang\n")
        (folder / f"hung{number}.icd").write_text(f"{library}\n")

    command = [str(bench.gpuvet), "run", "--verbose", "--timeout", str(timeout), "--", "true"]
    began = time.monotonic()
    first = subprocess.run(command, env=env, stderr=subprocess.PIPE, text=True, check=False)
    taken, timeouts = time.monotonic() - began, first.stderr.count(" ms): timeout")
    if timeouts != count:
        raise Unavailable(f"{timeouts} of {count} drivers timed out")
    name = f"{count} hung drivers: the first launch / one timeout"
    yield Figure(name, taken / timeout, f"{taken:.2f} s / {timeout} s", most=2)
    ours, theirs = bench.compare(50, command, ["env", "true"], envs=[env, env])
    yield ratio("The repeat launch / `env true`", ours, theirs)


def machine_of(bench: Bench, drivers: int) -> dict[str, str]:
    """Twelve pretend GPUs for each driver, which all compute on lavapipe."""
    folder, env = bench.pretend_machine(f"drivers{drivers}")
    for number in range(drivers):
        library = shutil.copy(bench.tool("fault_vk.so"), folder / f"gpu{number}.so")
        buses = range(12 * number + 1, 12 * number + 13)
        lines = [f"name=GPU {bus},uuid=a0{bus:02x},pci=0000:{bus:02x}:00.0\n" for bus in buses]
        Path(f"{library}.conf").write_text("fault=none\n" + "".join(lines))
        icd = {"library_path": str(library), "api_version": "1.3.0"}
        manifest = {"file_format_version": "1.0.0", "ICD": icd}
        (folder / f"gpu{number}.json").write_text(json.dumps(manifest))
    if len(bench.working_routes(env=env)) != 12 * drivers:
        raise Unavailable("it needs lavapipe")
    return env


def many_devices(bench: Bench) -> Iterator[Figure]:
    envs = [machine_of(bench, 10), machine_of(bench, 1)]
    for name, rounds, command in (
        ("`scan --fresh`", 3, [bench.gpuvet, "scan", "--fresh"]),
        ("cached `run`", 30, [bench.gpuvet, "run", "--", "true"]),
    ):
        many, few = bench.compare(rounds, command, command, envs=envs)
        yield ratio(f"120 / 12 devices, {name}: time", many, few, most=10)
        sizes = f"{many.resident_kib / 1024:.1f} MiB / {few.resident_kib / 1024:.1f} MiB"
        growth = many.resident_kib / few.resident_kib
        yield Figure(f"120 / 12 devices, {name}: largest process", growth, sizes, most=10)


def complete(port: int) -> float:
    """The seconds that a short request takes, which makes the server log most for its work."""
    question = {"prompt": "Hello", "n_predict": 8, "ignore_eos": True, "temperature": 0}
    began = time.monotonic()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/completion", json.dumps(question))
        reply = connection.getresponse()
        if reply.status == http.HTTPStatus.SERVICE_UNAVAILABLE:
            raise ConnectionError("it is still loading")
        reply.read()
    return time.monotonic() - began


@contextlib.contextmanager
def serving(bench: Bench, *options: str) -> Iterator[tuple[int, int]]:
    """Gives the process that was started, and the server's port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    _, _, model, *_ = next(iter(bench.completions().values()))
    server = bench.program().with_name("llama-server"), "-m", model, "--port", port, "-t", 1
    words = [str(word) for word in (bench.gpuvet, "run", *options, "--", *server, "-c", 512)]
    with (bench.folder / f"{port}.log").open("w") as log:
        process = subprocess.Popen(words, env=bench.env, stdout=subprocess.DEVNULL, stderr=log)
    try:
        while process.poll() is None:
            with contextlib.suppress(ConnectionError):
                complete(port)
                break
            time.sleep(0.1)
        else:
            raise Unavailable(f"`{' '.join(words)}` fails")
        yield process.pid, port
    finally:
        process.terminate()
        process.wait()


def counted(process: int, file: str, keys: str) -> int:
    text = Path(f"/proc/{process}/{file}").read_text()
    return sum(map(int, re.findall(rf"^(?:{keys}):\s*(\d+)", text, re.M)))


def nanoseconds_run(process: int) -> int:
    tasks = Path(f"/proc/{process}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)


def watch(bench: Bench) -> Iterator[Figure]:
    """A watched server and a plain one take turns at the same request."""
    with serving(bench, "--watch") as (watcher, ours), serving(bench) as (_, theirs):
        children = Path(f"/proc/{watcher}/task/{watcher}/children").read_text()
        guard, server = map(int, children.split())
        before = nanoseconds_run(watcher), nanoseconds_run(server)
        costs = []
        for turn in range(max(2, round(100 * bench.effort))):
            seconds = {port: complete(port) for port in (ours, theirs)[:: -1 if turn % 2 else 1]}
            costs.append(seconds[ours] / seconds[theirs])
        own, servers = nanoseconds_run(watcher) - before[0], nanoseconds_run(server) - before[1]
        time.sleep(0.5)
        quiet = nanoseconds_run(watcher) + nanoseconds_run(guard)
        time.sleep(5 * bench.effort)
        quiet = nanoseconds_run(watcher) + nanoseconds_run(guard) - quiet
        resident = counted(watcher, "smaps_rollup", "Rss") / 1024
        more = counted(guard, "smaps_rollup", "Private_Clean|Private_Dirty") / 1024

    basis = f"{resident:.2f} resident + {more:.2f} of the guard's own"
    yield Figure("`--watch`: memory in MiB", resident + more, basis, most=3)
    yield Figure("`--watch`: ms of a processor while the server is quiet", quiet / 1e6, "", most=0)
    basis = f"{own / 1e6:.1f} ms / {servers / 1e9:.1f} s"
    share = 100 * own / servers
    yield Figure("`--watch`: % of a busy server's processor time", share, basis, most=1)
    low, middle, high = statistics.quantiles(costs)
    # About 95% of such medians lie this near the truth.
    basis = f"give or take {1.58 * (high - low) / len(costs) ** 0.5:.2f}"
    yield Figure("`--watch`: a request's time / that of a plain server", middle, basis)


CASES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    case.__name__.replace("_", "-"): case
    for case in (
        cached_run,
        cached_env,
        fresh_software,
        fresh_gpu,
        fresh_llama,
        model_launch,
        cold_model,
        hung,
        many_devices,
        watch,
    )
}


def executable(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise argparse.ArgumentTypeError(f"{name} is not an executable")
    return Path(found).absolute()


def parse_arguments() -> argparse.Namespace:
    build = HERE.parent / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--gpuvet", type=executable, default=str(build / "gpuvet"))
    parser.add_argument("--llama", type=executable, help="llama-completion, beside llama-server")
    parser.add_argument("--model", type=Path, nargs="+", default=[], help="see trained.py")
    parser.add_argument("--tools", type=Path, default=build / "bench", help="for compiled helpers")
    parser.add_argument("--prepare", action="store_true", help="only compile the helpers")
    parser.add_argument("--effort", type=float, default=1, help="scales the number of rounds")
    arguments = parser.parse_args()
    for name in set(arguments.cases) - set(CASES):
        parser.error(f"{name} is not one of {', '.join(CASES)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        # In another locale `env` reads locale files, which would make it the slower yardstick.
        env = {**os.environ, "LC_ALL": "C"}
        env.update(GPUVET_CACHE_DIR=f"{folder}/cache", GPUVET_STATE_DIR=f"{folder}/state")
        tools = arguments.tools.absolute()
        bench = Bench(
            arguments.gpuvet,
            arguments.llama,
            arguments.model,
            tools,
            Path(folder),
            arguments.effort,
            env,
        )
        if arguments.prepare:
            for name in TOOLS:
                print(bench.tool(name))
            return
        print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} processors.\n")
        print("| Figure | Value | From | Target |\n|---|---|---|---|")
        for name in arguments.cases or CASES:
            try:
                for figure in CASES[name](bench):
                    print(figure, flush=True)
            except Unavailable as reason:
                print(f"{name} was not measured: {reason}", file=sys.stderr)


if __name__ == "__main__":
    main()
