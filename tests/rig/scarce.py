"""Sweeps in which one thing at a time goes wrong for gpuvet itself. scarce.c has the ways."""

import json
import re
import shutil
from collections import Counter

from . import parts, users
from .report import BAD, GOOD


def build(executable):
    """The objects that `executable` was linked from, linked again with scarce.c."""
    folder = executable.parent / "CMakeFiles/gpuvet.dir"
    sources = sorted((parts.REPOSITORY / "src").rglob("*.c"))
    objects = [folder / f"{path.relative_to(parts.REPOSITORY)}.o" for path in sources]
    objects = parts.need([path for path in objects if path.exists()], "gpuvet's build folder")
    source = parts.source("scarce.c").read_text()
    wrapped = re.findall(r"(?:__wrap_|^MORTAL\(\w+, )(\w+)", source, re.M)
    flags = [
        f"-I{parts.REPOSITORY}/src",
        "-static-libgcc",
        *(f"-Wl,--wrap={name}" for name in wrapped),
    ]
    yyjson = next(executable.parent.glob("libgpuvet_yyjson.a"), "-lyyjson")
    libraries = executable.parent / "libgpuvet.a", yyjson, "-ldl", "-lm"
    return parts.compile_program("scarce.c", *flags, *objects, *libraries)


def fit_out(machine):
    """Faults that need a mask, a vendors folder and a mirror."""
    machine.executable = machine.install(build(machine.executable), "scarce/gpuvet")
    machine.ggml("hip", f"{BAD},fault=mulmat:abort", GOOD)
    machine.ggml("cuda", BAD, driver="fault=load:segv")
    machine.opencl("bad", driver="fault=platforms:abort")
    return machine


def verdicts(text):
    """Of `scan --json`: the status of each driver and route."""
    report = json.loads(text)
    found = {entry["library"]: entry["status"] for entry in report["drivers"]}
    for device in report["devices"]:
        found.update({(device["id"], r["api"]): r["status"] for r in device["routes"]})
    return found


def decision(text):
    report = json.loads(text)
    return verdicts(text), report["env"], report["withheld"], report["rehearsed"]


def forget(machine):
    for folder in "cache", ".local/state/gpuvet/files":
        shutil.rmtree(machine.root / folder, ignore_errors=True)


def count_events(machine, what, arguments):
    """For each call path of an undisturbed run, the most events that one process has on it."""
    log = machine.root / "events-of-gpuvet"
    log.unlink(missing_ok=True)
    assert machine.gpuvet(*arguments, env={"SCARCE": what, "SCARCE_LOG": log}).status == 0
    totals = Counter()
    for line, count in Counter(log.read_text().splitlines()).items():
        path = int(line.split()[1])
        totals[path] = max(totals[path], count)
    assert totals.total() > 10, "nothing is being intercepted"
    return totals


def numbers(what, total, cold):
    """Which events of one call path fail. A cold run costs twenty times as much as another."""
    if what == "life":
        return range(1, total + 1)
    return [1] if cold else sorted({1, total})


def sweep(machine, what, arguments, most=None, cold=False, spared=(), share=(0, 1)):
    """Yield (where, result) for each failure in turn, or for `most` that are evenly spread.

    Call paths in `spared` are left out. With `share` (k, n), only the k-th n-th of the paths is
    taken, so that n runs can divide the work.
    """
    if cold:
        forget(machine)
    points = [
        {"SCARCE_PATH": path, "SCARCE_AT": number}
        for path, total in sorted(count_events(machine, what, arguments).items())
        if path not in spared and path % share[1] == share[0]
        for number in numbers(what, total, cold)
    ]
    for point in points[:: -(-len(points) // (most or len(points)))]:
        if cold:
            forget(machine)
        yield point, machine.gpuvet(*arguments, env={"SCARCE": what, **point})


def check_memory(machine, arguments, read, **options):
    """Without memory gpuvet says so, or gives the right answer; and the cache stays right."""
    wanted, refusals = read(machine.gpuvet(*arguments).out), 0
    for point, result in sweep(machine, "memory", arguments, **options):
        where = f"{point}: {result.err[-1000:]}"
        if result.status == 0:
            assert read(result.out) == wanted, where
        else:
            assert result.status in (1, 125) and "memory" in result.err.lower(), where
            refusals += 1
        if options.get("cold"):
            assert read(machine.gpuvet(*arguments).out) == wanted, f"after {where}"
    assert refusals


def check_scan(machine, **options):
    """Each failure costs two cold scans, so what a cached scan also does is left to that."""
    arguments = "scan", "--json", "--for", machine.program
    machine.gpuvet(*arguments)
    cached = count_events(machine, "memory", arguments)
    check_memory(machine, arguments, decision, cold=True, spared=cached, **options)


def check_cached_scan(machine, **options):
    check_memory(machine, ("scan", "--json", "--for", machine.program), decision, **options)


def check_cached_run(machine, **options):
    check_memory(machine, ("run", "--", users.lookalike(machine)), str, **options)


def check_replay(machine, **options):
    assert machine.gpuvet("record", "--for", machine.program, "record.json").status == 0
    check_memory(machine, ("scan", "--json", "--replay", "record.json"), str, **options)


def check_probes(machine, **options):
    """A probe that runs out of memory gets no driver blamed or cleared."""
    arguments = "scan", "--json", "--for", machine.program
    wanted, untested = verdicts(machine.gpuvet(*arguments).out), 0
    for point, result in sweep(machine, "probe-memory", arguments, cold=True, **options):
        assert result.status == 0, f"{point}: {result.err}"
        for name, status in verdicts(result.out).items():
            assert status in (wanted.get(name), "untested"), f"{point}: {name}"
            untested += status != wanted.get(name)
        if not options.get("most"):
            assert verdicts(machine.gpuvet(*arguments).out) == wanted, f"after {point}"
    assert untested
