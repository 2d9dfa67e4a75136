"""A sample of tests/full/test_long_soak.py, and what that has found."""

import itertools

import pytest

from rig import compile_program, runtimes, soak, users
from rig.machine import Machine
from rig.report import BAD, GOOD, THIRD, C, chosen
from rig.soak.harm import RandomCommand, once_faulty, try_command
from rig.soak.oracle import Oracle
from rig.soak.random_machine import RandomMachine


def test_random_machines(gpuvet_path, tmp_path):
    soak.check(gpuvet_path, range(1, 41), tmp_path)


def quick_seeds(feature):
    """Machines with this in their description, on which a program ends at once in any case."""
    machines = (m for m in map(RandomMachine, itertools.count(1)) if feature in str(m))
    return (m.seed for m in machines if not m.has_vulkan and "hang" not in str(m))


@pytest.mark.parametrize(
    ("script", "feature", "complaint"),
    [
        ("kill -SEGV $$", "", "the program was not started"),
        ('exec "$program"', "=wrong", "bad device offered"),
        ('exec "$program"', "with ggml", "one device too many"),
        ('exec "$program"', "cuda load=", "died while listing"),
        (
            'exec "$gpuvet" "$@" 2>/dev/null',
            "hexagon Card D fault=context:abort",
            "no warning that",
        ),
        ('CUDA_VISIBLE_DEVICES=-1 exec "$gpuvet" "$@"', "cuda", "good device lost"),
        ('unset HIP_VISIBLE_DEVICES; exec "$gpuvet" "$@"', "HIP_VISIBLE", "mask widened"),
        ('shift; exec "$gpuvet" run --fresh "$@"', "", "in a repeat launch"),
        ('sleep 60 & exec "$gpuvet" "$@"', "", "left running"),
    ],
)
def test_a_broken_gpuvet_is_noticed(gpuvet_path, tmp_path, monkeypatch, script, feature, complaint):
    monkeypatch.setattr(soak, "GRACE_SECONDS", 0.2)
    broken = tmp_path / "broken"
    find = 'for word; do case "$word" in /*) program=$word ;; esac; done'
    broken.write_text(f"#!/bin/sh\ngpuvet='{gpuvet_path}'\n{find}\n{script}\n")
    broken.chmod(0o755)
    seeds = itertools.islice(quick_seeds(feature), 50)
    assert any(complaint in soak.try_machine(broken, seed, tmp_path).story for seed in seeds)


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        ('set -- "$@" -sm none -mg 0', "other devices than alone"),
        ("cd /", "the command failed"),
        ('set -- "$@" --prompt-cache ../other.bin', "its output went elsewhere"),
        ('echo "gpuvet: using Card X, Card Y" >&2', "a false line"),
    ],
)
def test_a_launcher_that_harms_a_command_is_noticed(gpuvet_path, tmp_path, harm, complaint):
    broken = tmp_path / "broken"
    broken.write_text(f"#!/bin/sh\n{harm}\nexec '{gpuvet_path}' \"$@\"\n")
    broken.chmod(0o755)

    def faults(drawn):
        machine = Machine(tmp_path / str(drawn.seed), broken)
        drawn.install(machine)
        return try_command(machine, Oracle(drawn))[1]

    machines = map(RandomMachine, quick_seeds("with ggml"))
    telling = (
        m for m in machines if "fault" not in str(m) and "-mg 1" in str(RandomCommand(Oracle(m)))
    )
    assert complaint in "".join(faults(next(telling)))


def test_a_failure_that_is_kept_for_good_is_noticed(gpuvet_path, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text(f"#!/bin/sh\nunset LATER\nexec '{gpuvet_path}' \"$@\"\n")
    broken.chmod(0o755)
    seeds = (seed for seed in quick_seeds("") if once_faulty(RandomMachine(seed)))
    stories = (soak.try_machine(broken, s, tmp_path).story for s in itertools.islice(seeds, 10))
    assert any("good device lost" in story for story in stories)


@pytest.mark.parametrize(
    ("line", "env"),
    [("kernel=wrong", {}), ("integrated=1", {}), ("mode=0", {"CUDA_VISIBLE_DEVICES": "-1"})],
    ids=["failed", "lesser", "masked by the user"],
)
def test_a_masked_runtime_still_clashes(machine, line, env):
    """A mask hides the runtime's devices, and the program loads its library all the same."""
    runtimes.cuda(machine, f"{BAD},arch=90,{line}")
    machine.vulkan("rival", GOOD, driver="clash=libcuda.so")
    machine.vulkan("peaceful", THIRD)
    result = machine.gpuvet("run", "--", users.native(machine), env=env)
    assert result.status == 0, result.said
    assert ("vulkan", C, "Third") in users.told(result.out, "works")
    assert any("rival.so" in line for line in result.said)


@pytest.mark.parametrize(
    ("dies", "rival"), list(itertools.permutations(["cuda", "opencl", "vulkan"], 2))
)
def test_a_clash_is_found_whichever_api_the_program_opens_first(machine, dies, rival):
    files = {"cuda": "libcuda.so", "opencl": "opencl.so", "vulkan": "vulkan.so"}
    settings = {dies: f"clash={files[rival]}", rival: ""}
    for (api, setting), card in zip(sorted(settings.items()), (GOOD, THIRD), strict=True):
        if api == "cuda":
            runtimes.cuda(machine, f"{card},arch=90", driver=setting)
        else:
            getattr(machine, api)(api, card, driver=setting)
    program = users.native(machine)
    assert machine.execute(program, dies, rival).status == 0
    assert machine.execute(program, rival, dies).status != 0
    result = machine.gpuvet("run", "--", program, rival, dies)
    assert result.status == 0, result.said
    assert len(users.told(result.out, "works")) == 1
    assert any("skipping" in line for line in result.said)


def test_a_runtime_that_is_ruled_out_costs_no_driver(machine):
    runtimes.cuda(machine, f"{BAD},arch=90")
    machine.vulkan("rival", GOOD, driver="clash=libcuda.so")
    assert chosen(machine.scan("--api", "vulkan")) == {"vulkan Good"}


@pytest.mark.parametrize("env", [{}, {"CUDA_VISIBLE_DEVICES": "-1"}])
def test_a_runtime_that_the_program_does_not_import_costs_no_driver(machine, env):
    runtimes.cuda(machine, f"{BAD},arch=90,kernel=wrong")
    machine.vulkan("rival", GOOD, driver="clash=libcuda.so")
    flags = "-ldl", "-Wl,--no-as-needed", "-l:libvulkan.so.1"
    program = machine.install(compile_program("native_user.c", *flags), "bin/imports-vulkan")
    assert chosen(machine.scan("--for", program, env=env)) == {"vulkan Good"}
