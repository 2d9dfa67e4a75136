"""A real llama.cpp on faulty machines: what it does alone, and under `gpuvet run`."""

import signal

from rig.machine import reference_text
from rig.report import BAD, GOOD, A, B, chosen, device, driver

IGPU = f"name=Radeon iGPU,pci={B},mem=50246,fault=mulmat:abort,fault=poison"
CARD = f"name=RX 9070,pci={A},mem=16304"


def test_incapable_igpu(machine):
    machine.ggml("hip", IGPU, CARD)
    assert machine.complete().status == -signal.SIGABRT
    machine.generate({f"hip {A}"}, names="Radeon iGPU")


def test_one_gpu_twice(machine):
    machine.ggml("cuda", f"name=GB10,type=igpu,pci={A}")
    machine.vulkan("vk", f"name=GB10,type=integrated,pci={A},mem=8192")
    machine.generate({f"cuda {A}"})


def test_four_igpus_twice(machine):
    slots = [f"000{n}:02:00.0" for n in range(4)]
    machine.ggml("hip", *(f"name=MI300A,type=igpu,pci={pci}" for pci in slots))
    machine.vulkan("vk", *(f"name=MI300A,type=integrated,pci={pci},mem=8192" for pci in slots))
    machine.generate({f"hip {pci}" for pci in slots})


def test_host_buffer_race(machine):
    machine.ggml("hip", f"name=APU,type=igpu,pci={A},fault=hostrace")
    machine.generate({f"hip {A}"}, arguments=["-ub", 16], names="APU")


def snapdragon(machine):
    machine.opencl("adreno", driver="fault=platforms:abort")
    machine.ggml("opencl", "name=Adreno")
    machine.ggml("hexagon", "name=Hexagon")


def test_opencl_kills_the_process(machine):
    snapdragon(machine)
    assert machine.complete().status == -signal.SIGABRT
    machine.generate({"hexagon Hexagon"}, names="adreno.so")


def test_npu_only_loads_no_opencl(machine):
    snapdragon(machine)
    machine.generate({"hexagon Hexagon"}, options=["--compute", "npu,cpu"])
    assert "load" not in [event.what for event in machine.events()]


def test_sound_opencl_stays_on(machine):
    snapdragon(machine)
    machine.opencl("adreno", "name=Adreno,unified=1")
    assert chosen(machine.scan("--for", machine.program)) == {"opencl Adreno", "hexagon Hexagon"}


def test_healthy(machine):
    machine.vulkan("good", GOOD)
    result = machine.generate({"vulkan Good"}, names="Good")
    assert len(result.said) == 1
    report = machine.scan("--for", machine.program)
    assert chosen(report) == {"vulkan Good"}
    assert report["env"] == {}


def test_driver_crashes_at_load(machine):
    machine.vulkan("bad", BAD, driver="fault=load:segv")
    machine.vulkan("good", GOOD)
    assert machine.complete().status == -signal.SIGSEGV
    machine.generate({"vulkan Good"}, names="bad.so")


def test_driver_hangs(machine):
    machine.vulkan("bad", BAD, driver="fault=enumerate:hang")
    machine.vulkan("good", GOOD)
    machine.generate({"vulkan Good"}, options=["--timeout", 3], names="bad.so")


def test_wrong_results_in_one_driver(machine):
    machine.vulkan("vk", GOOD, BAD + ",fault=wrong")
    machine.generate({"vulkan Good"}, names="Bad")


def test_lost_card_falls_back_to_igpu(machine):
    machine.vulkan("vk", BAD + ",fault=submit:error", GOOD + ",type=integrated")
    machine.generate({"vulkan Good"}, names="Bad")


def test_nothing_works(machine):
    machine.vulkan("vk", BAD + ",fault=device:segv")
    assert machine.complete().status == -signal.SIGSEGV
    machine.generate(set(), names="Bad")


def test_broken_layer(machine):
    machine.vulkan("good", GOOD)
    machine.broken_layer()
    assert machine.complete().status == -signal.SIGSEGV
    machine.generate({"vulkan Good"}, names="VK_LAYER_TEST_fault")


def test_same_card_through_next_api(machine):
    machine.ggml("cuda", f"name=Good,pci={A},fault=mulmat:abort")
    machine.vulkan("good", GOOD + ",type=integrated")
    machine.generate({"vulkan Good"}, names="cuda")


def test_plugin_that_is_never_loaded(machine):
    machine.ggml("cuda", f"name=GB10,type=igpu,pci={A}")
    machine.vulkan("vk", f"name=GB10,type=integrated,pci={A},mem=8192")
    del machine.env["LLAMA_ARG_OVERRIDE_TENSOR"]  # hiding Vulkan alone would leave only the CPU
    machine.generate([{"vulkan GB10"}, {f"cuda {A}"}])


def test_igpu_wanted_beside_a_card(machine):
    machine.ggml("hip", f"name=Card,pci={A}", f"name=APU,type=igpu,pci={B}")
    machine.generate({f"hip {A}", f"hip {B}"}, options=["--device", f"{A},{B}"])


def test_quantised_model_on_a_card_that_is_wrong_only_for_those(machine):
    machine.ggml("hip", BAD + ",fault=wrong:quant", GOOD)
    alone = machine.complete(model="q4_0")
    assert alone.status == 0 and alone.out.strip("\n") != reference_text("q4_0")
    machine.generate({f"hip {A}"}, names="Bad", model="q4_0")


def test_report_merges_and_blames(machine):
    machine.vulkan("vk", GOOD)
    machine.opencl("cl", GOOD)
    machine.opencl("adreno", driver="fault=platforms:segv")
    report = machine.scan()
    routes = sorted(
        (r["api"], r["status"], r["selected"]) for r in device(report, "Good")["routes"]
    )
    assert routes == [("opencl", "ok", False), ("vulkan", "ok", True)]
    assert [d for d in report["drivers"] if d["status"] == "crashed"] == [
        driver(report, "adreno.so")
    ]
