"""examples/generate.c, linked against real llama.cpp, on faulty machines and with no wrapper."""

import pytest

from rig import REPOSITORY, compile_program, llama_prefix, model
from rig.machine import PROMPT, reference_text
from rig.odd import odd_backend
from rig.report import A, B


def build_with_llama(source, gpuvet_path):
    llama, build = llama_prefix(), gpuvet_path.parent
    headers = REPOSITORY / "include"
    return compile_program(
        source,
        *("-std=c11", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-isystem", llama / "include"),
        # Naming the headers as files makes the cached program depend on what is in them.
        *(f"-I{headers}", "-include", headers / "gpuvet.h", "-include", headers / "gpuvet-ggml.h"),
        *(f"-L{build}", f"-L{llama}/lib", f"-Wl,-rpath,{build}:{llama}/lib"),
        *("-lgpuvet", "-lllama", "-lggml", "-lggml-base"),
    )


@pytest.fixture(scope="module")
def example(gpuvet_path):
    return build_with_llama(REPOSITORY / "examples/generate.c", gpuvet_path)


@pytest.fixture
def generate(machine, example):
    """Runs the example, which must give the CPU's text, computed on exactly `uses`."""

    def run(uses, env=None):
        program = machine.install(example, "bin/generate")
        result = machine.execute(program, model(), PROMPT, 8, env=env)
        said = "\n".join(result.said)
        assert result.status == 0, f"{said}\n...\n{result.err[-2000:]}"
        assert result.out.strip("\n") == reference_text(), said
        assert machine.used("generate") == uses, said
        assert "failed to" not in result.err
        return result

    return run


def test_an_incapable_igpu_is_passed_over(machine, generate):
    machine.ggml("hip", f"name=iGPU,pci={B},fault=mulmat:abort,fault=poison", f"name=Card,pci={A}")
    assert "iGPU" in "".join(generate({f"hip {A}"}).said)


def test_one_gpu_behind_two_apis_is_used_once(machine, generate):
    machine.ggml("cuda", f"name=GB10,type=igpu,pci={A}")
    machine.ggml("opencl", "name=GB10")
    machine.opencl("cl", f"name=GB10,pci={A}")
    generate({f"cuda {A}"})


def test_drivers_that_kill_the_process_are_never_reached(machine, generate):
    machine.vulkan("vk", f"name=Bad,pci={B}", driver="fault=load:segv")
    machine.opencl("adreno", driver="fault=platforms:abort")
    machine.ggml("opencl", "name=Adreno")
    machine.ggml("hexagon", "name=Hexagon")
    generate({"hexagon Hexagon"})


def test_the_device_list_leaves_out_what_no_mask_can_hide(machine, generate):
    odd_backend(machine, "name=Bad,abort=no kernel image", "name=Good")
    generate({"odd Good"})


def test_with_nothing_that_works_it_runs_on_the_cpu(machine, generate):
    odd_backend(machine, "name=Bad,wrong=all")
    generate(set())


def test_when_gpuvet_fails_the_program_runs_as_it_would_without(machine, generate):
    machine.ggml("hip", f"name=Card,pci={A}")
    result = generate({f"hip {A}"}, env={"GPUVET_TIMEOUT": "soon"})
    assert "soon" in "".join(result.said)


def test_a_required_gpu_that_is_missing_stops_the_program(machine, example):
    program = machine.install(example, "bin/generate")
    result = machine.execute(program, model(), PROMPT, 8, env={"GPUVET_REQUIRE_GPU": "yes"})
    assert (result.status, result.out) == (1, "")
    assert result.said


@pytest.mark.parametrize(("room", "listed"), [(9, "One\nTwo\n"), (2, "One\n"), (1, "")])
def test_devices_with_one_label_are_told_apart_and_the_list_fits(machine, room, listed):
    devices = f"name=Two,id={B}", f"name=One,id={A}"
    odd_backend(machine, *(f"{device},label=Same" for device in devices))
    program = machine.install(build_with_llama("device_list.c", machine.executable), "bin/list")
    result = machine.execute(program, room)
    assert (result.status, result.out) == (0, listed), result.err


def test_an_embedding_launcher_looks_through_env_and_nice(machine):
    machine.ggml("hip", f"name=Bad,pci={B},fault=mulmat:abort,fault=poison", f"name=Card,pci={A}")
    launcher = build_with_llama("launcher.c", machine.executable)
    words = "env", "HIP_VISIBLE_DEVICES=1,0", "nice", "-n", "1"
    result = machine.complete(launcher, *words, env={"HIP_VISIBLE_DEVICES": "0"})
    assert (result.status, machine.used()) == (0, {f"hip {A}"}), result.err[-2000:]


def test_the_helper_header_is_also_cpp(machine):
    source = REPOSITORY / "include/gpuvet-ggml.h"
    flags = "-x", "c++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"
    result = machine.execute("c++", *flags, "-isystem", llama_prefix() / "include", source)
    assert result.status == 0, result.err
