"""The faults that only a model meets do what they say, to a llama.cpp without gpuvet."""

import signal

import pytest

from rig import users
from rig.machine import LONG_PROMPT, reference_text
from rig.report import BAD, GOOD


@pytest.mark.parametrize(
    ("trap", "spared", "hit"),
    [
        ("op:MUL_MAT_ID", {}, {"model": "experts-q8_0"}),
        ("op:MUL_MAT/type:q6_K", {}, {"model": "wide-q6_k"}),
        ("op:MUL_MAT/width:768", {}, {"model": "wide-q6_k"}),
        ("op:MUL_MAT/tokens:257", {}, {"prompt": LONG_PROMPT}),
        ("graphs:30", {}, {"arguments": ["-n", 40]}),
        ("op:MUL_MAT,unless=CURE", {"env": {"CURE": 1}}, {}),
    ],
)
def test_a_trap_springs_only_at_its_condition(machine, trap, spared, hit):
    machine.ggml("cuda", f"{BAD},trap=abort/{trap}")
    assert machine.complete(**spared).out.strip("\n") == reference_text()
    assert machine.used()
    assert machine.complete(**hit).status == -signal.SIGABRT


def test_a_card_goes_wrong_once_a_file_appears(machine):
    machine.ggml("cuda", f"{BAD},trap=wrong/op:MUL_MAT/file:worn")
    assert machine.complete().out.strip("\n") == reference_text()
    (machine.root / "bin/worn").touch()
    result = machine.complete()
    assert result.status == 0 and result.out.strip("\n") != reference_text()


def test_a_full_card_takes_no_model(machine):
    machine.ggml("cuda", f"{BAD},taken=16384")
    result = machine.complete(arguments=["-ngl", 99])
    assert result.status != 0 and not machine.used()


def test_a_layer_lists_one_device_or_crashes_at_an_allocation(machine):
    machine.vulkan("vk", GOOD, BAD)
    program = users.native(machine)
    assert len(users.told(machine.execute(program, "vulkan").out, "sees")) == 2
    machine.broken_layer("short")
    assert machine.execute(program, "vulkan").out.split() == ["started", "listed"]
    machine.broken_layer("alloc")
    attempt = machine.scan()["devices"][0]["routes"][0]["attempts"][0]
    assert attempt["status"] == "crashed"
