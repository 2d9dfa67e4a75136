"""llama.cpp with no ggml to open. tests/full/test_static_build.py has a build that really is so."""

import json

import pytest

from rig import compile_program, model, runtimes
from rig.machine import completion_arguments, reference_text
from rig.report import A, B

GOOD, BAD = f"name=Good,pci={A}", f"name=Bad,pci={B}"
LLAMA = "opt/llama", "completion"


@pytest.fixture
def machine(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.env["REAL_TOOLS"] = str(machine.llama("llama-server").parent)
    machine.env["SEALED_LOG"] = str(machine.root / "starts")
    machine.llama("llama-completion")
    for name in "llama", "llama-completion":
        machine.install(compile_program("sealed.c", "-DMARKED"), f"opt/{name}")
    return machine


def starts(machine):
    """The arguments of each start of a sealed program since the last call."""
    log = machine.root / "starts"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [line.split()[1:] for line in lines]


def generate(machine, uses, *arguments, program=LLAMA, options=()):
    """Gives what gpuvet said."""
    machine.log.unlink(missing_ok=True)
    command = *program, *completion_arguments("f32"), *arguments
    result = machine.gpuvet("run", *options, "--", *command)
    said = "\n".join(result.said)
    assert result.status == 0, result.err
    # The last tokens may be lost: see TRIES in the rig.
    assert reference_text().startswith(result.out.strip("\n")[:8]), said
    assert machine.used() == uses, said
    return said


def test_the_bad_card_is_named_and_a_record_replays_that(machine):
    machine.ggml("cuda", BAD + ",fault=wrong", GOOD)
    said = generate(machine, {f"cuda {A}"})
    assert "skipping Bad (cuda)" in said
    assert "using Good (cuda, 8 GiB); f32.gguf answers correctly" in said

    starts(machine)
    generate(machine, {f"cuda {A}"})
    assert len(starts(machine)) == 1

    command = "--", *LLAMA, *completion_arguments("f32")
    machine.record(*command)
    replayed = machine.scan("--replay", "record.json")
    assert [device["name"] for device in replayed["devices"] if device["selected"]] == ["Good"]
    assert replayed["model"]["status"] == "ok"


@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        ("trap=abort/op:FLASH_ATTN_EXT", "flash attention off"),
        ("trap=abort/op:ROPE,unless=GGML_CUDA_DISABLE_FUSION", "fusion"),
    ],
)
def test_a_sibling_tool_gets_its_cure(machine, fault, cure):
    machine.ggml("cuda", f"{GOOD},{fault}")
    said = generate(machine, {f"cuda {A}"}, program=["opt/llama-completion"])
    assert cure in said.partition("using Good (cuda, 8 GiB) with")[2].lower()


def test_names_are_translated_past_a_card_that_fails_natively(machine):
    runtimes.cuda(machine, BAD + ",kernel=wrong", GOOD)
    machine.ggml("cuda", BAD, GOOD)
    options = "--no-model-check", "--verbose"
    said = generate(machine, {f"cuda {A}"}, "-dev", "CUDA1", options=options)
    assert "read the program's own list of devices" in said
    assert "own kernels were not checked" in said
    assert starts(machine)[-1][-2:] == ["-dev", "CUDA0"]

    devices = machine.scan("--for", "opt/llama")["devices"]
    assert {device["name"]: device["pci"] for device in devices} == {"Good": A, "Bad": B}
    assert "ggml is built into it" in machine.gpuvet("explain", "--for", "opt/llama").out


@pytest.mark.parametrize("api", ["cuda", "hip"])
def test_drivers_that_kill_its_listing_are_hidden(machine, api):
    machine.ggml(api, BAD + ",fault=enumerate:segv", GOOD)
    machine.vulkan("deadly", "name=Deadly", driver="load=segv")
    said = generate(machine, {f"{api} {A}"}, options=["--no-model-check"])
    assert f"skipping {api} device 0" in said
    assert "skipping deadly.so" in said


def test_a_device_that_only_it_lists_is_kept_and_named(machine):
    devices = "name=Bad,trap=wrong/op:MUL_MAT", "name=Good"
    machine.env["GGML_BACKEND_PATH"] = str(machine.ggml("odd", *devices))
    assert "skipping Bad" in generate(machine, {"odd Good"})


def test_vulkan_devices_are_the_native_ones(machine):
    machine.vulkan("vk", f"{BAD},uuid=b0,fault=wrong", f"{GOOD},uuid=a0")
    result = machine.gpuvet("run", "--require-gpu", "--", "opt/llama", "serve", "--list-devices")
    assert "using Good (vulkan" in result.err
    assert "Vulkan0: Good" in result.out
    assert "Bad" not in result.out


def test_a_build_for_the_cpu_uses_no_gpu(machine):
    runtimes.cuda(machine, GOOD)
    assert "using the CPU" in generate(machine, set())


def test_a_server_that_lists_nothing_is_vetted_natively(machine):
    runtimes.cuda(machine, GOOD)
    server = machine.install("/bin/true", "opt/llama-server")
    result = machine.gpuvet("run", "--", server, "-m", model())
    assert result.status == 0
    assert "using Good" in result.err
    assert "f32.gguf was not checked: the program does not list its devices" in result.err


@pytest.mark.parametrize("name", ["llama", "llama-swap", "llama-server"])
def test_other_programs_of_those_names_are_started_once(machine, name):
    runtimes.cuda(machine, GOOD)
    program = machine.install(compile_program("sealed.c"), f"other/{name}")
    if name == "llama-server":
        program.write_text('#!/bin/sh\necho "$0" "$@" >> "$SEALED_LOG"\n')
    result = machine.gpuvet("run", "--", program, "x", "-m", model())
    assert starts(machine) == [["x", "-m", str(model())]]
    assert "gguf" not in result.err


def test_a_script_beside_a_tool_is_not_its_server(machine):
    machine.ggml("cuda", GOOD)
    (machine.root / "opt/llama").write_text('#!/bin/sh\necho "$0" script >> "$SEALED_LOG"\n')
    report = json.loads(
        machine.gpuvet("scan", "--json", "--", "opt/llama-completion", "-m", model()).out
    )
    assert "needs llama-server" in report["model"]["summary"]
    assert ["script"] not in starts(machine)


def test_shares_follow_their_cards(machine):
    third = "name=Third,pci=0000:21:00.0"
    runtimes.cuda(machine, GOOD, BAD + ",kernel=wrong", third)
    machine.ggml("cuda", GOOD, BAD, third)
    machine.gpuvet("run", "--", "opt/llama", "serve", "-ts", "1,2,3", "--no-such-option")
    assert starts(machine)[-1][1:3] == ["-ts", "1,3"]
