"""Exactly what a probe child reports, with the test as its parent."""

import pytest

from rig import compile_library, runtimes
from rig.child import probe
from rig.report import BAD, GOOD, A, B


def statuses(trial):
    return [seen.get("status", "untested") for seen in trial.sightings]


def vulkan(machine, name, *devices, driver=""):
    machine.vulkan(name, *devices, driver=driver)
    return "vulkan", machine.root / f"{name}.so"


def test_another_protocol_loads_nothing(machine):
    trial = probe(machine, [("cuda", runtimes.cuda(machine, GOOD))], protocol=2)
    assert (trial.outcome.get("status", "untested"), trial.stages) == ("untested", [])
    assert "versions" in trial.outcome["detail"]


def test_the_child_refuses_to_run_by_hand(machine):
    result = machine.gpuvet("--probe-child")
    assert (result.status, result.out) == (2, "")
    assert "own use" in result.err


def test_a_driver_may_count_on_its_host_for_libm(machine):
    source = machine.root / "underlinked.c"
    source.write_text("double cbrt(double); double (*root)(double) = cbrt;")
    trial = probe(machine, [("cuda", compile_library(source))])
    assert "cuInit" in trial.outcome["detail"], "it loaded, and was then found to be no driver"


def test_stages_come_in_order_and_libraries_once(machine):
    library = runtimes.hip(machine, f"{GOOD},arch=gfx1201")
    trial = probe(machine, [("hip", library)])
    assert [stage[:3] for stage in trial.stages] == [
        (-1, "load", None),
        (-1, "enumerate", None),
        (0, "context", None),
        (0, "compile", "kernel"),
        (0, "compute", "kernel"),
        (0, "compile", "blas"),
        (0, "compute", "blas"),
        (0, "compute", "pinned-buffers"),
    ]
    for name in "libamdhip64.so.6", "libhiprtc.so.6", "librocblas.so.4":
        assert trial.loaded.count(str(library.parent / name)) == 1
    assert trial.done


@pytest.mark.parametrize(
    ("order", "wanted"),
    [
        ({"action": "list"}, ["untested", "untested"]),
        ({"only": [f"cuda {B}"]}, ["untested", "ok"]),
        ({"only": ["#0"]}, ["ok", "untested"]),
    ],
)
def test_only_what_is_ordered_is_checked(machine, order, wanted):
    assert (
        statuses(probe(machine, [("cuda", runtimes.cuda(machine, GOOD, BAD))], **order)) == wanted
    )


@pytest.mark.parametrize(("command", "status"), [("true", "ok"), ("exit 3", "error")])
def test_a_command_is_a_check(machine, command, status):
    trial = probe(machine, [], action="command", command=command)
    assert (trial.outcome["status"], trial.stages[0][1:3]) == (status, ("compute", "command"))


@pytest.mark.parametrize(("code", "status"), [(803, "error"), (100, "ok")])
def test_one_apis_failure_does_not_stop_the_others(machine, code, status):
    cuda = runtimes.cuda(machine, BAD, driver=f"init={code}")
    drivers = [("cuda", cuda), ("level-zero", runtimes.level_zero(machine, GOOD))]
    trial = probe(machine, drivers, together=True)
    assert (trial.outcome["status"], statuses(trial)) == (status, ["ok"])


def test_a_lost_copy_counts_against_the_receiver(machine):
    cuda = runtimes.cuda(machine, GOOD, f"{BAD},peer=noop")
    assert statuses(probe(machine, [("cuda", cuda)])) == ["ok", "ok"]
    trial = probe(machine, [("cuda", cuda)], together=True)
    assert statuses(trial) == ["ok", "wrong-result"]
    assert trial.sightings[1]["check"] == "peer-copy"
    assert A in trial.sightings[1]["detail"]


def test_one_target_is_compiled_for_once(machine):
    hip = runtimes.hip(machine, *(f"name={n},arch=gfx{n}" for n in (942, 942, 1201, 942)))
    assert statuses(probe(machine, [("hip", hip)])) == ["ok"] * 4
    assert [event.device for event in machine.events() if event.what == "hiprtc"] == ["942", "1201"]


def test_cuda_facts(machine):
    library = runtimes.cuda(
        machine, "name=Card,uuid=0123456789abcdef,pci=00000000:0E:00.0,mem=8,arch=120"
    )
    adapters = [{"pci": B, "kernel_driver_version": "580.1.2"}]
    [seen] = probe(machine, [("cuda", library)], inventory={"adapters": adapters}).sightings
    assert seen["token"] == "GPU-30313233-3435-3637-3839-616263646566"
    assert (seen["pci"], seen["architecture"], seen["free_bytes"]) == (B, "sm_120", 4 << 20)
    assert (seen["driver_name"], seen["driver_version"]) == ("CUDA 12.8", "580.1.2")
    assert "nvml" not in [event.what for event in machine.events()]


@pytest.mark.parametrize(
    ("mask", "wanted"),
    [(None, ["s0", "s1", "s2"]), ("MIG-7331", ["s1"]), ("MIG-7332,MIG-7330", ["s2", "s0"])],
)
def test_unlisted_mig_slices_respect_the_mask(machine, mask, wanted):
    library = runtimes.cuda(machine, *(f"name=s{n},uuid=s{n},pci={A},mig=1" for n in range(3)))
    found = runtimes.listing(machine, "cuda", library, {"CUDA_VISIBLE_DEVICES": mask}).sightings
    assert [seen["name"] for seen in found] == wanted
    assert [seen["index"] for seen in found] == [0, -1, -1][: len(wanted)]
    assert all(seen["partition"] and seen["pci"] == A for seen in found)
    assert all(seen["token"][4:].replace("-", "") == seen["uuid"] for seen in found)


@pytest.mark.parametrize(
    ("version", "kind", "token"),
    [((5, 7), None, None), ((6, 1), None, None), ((6, 2), "integrated", "GPU-0123456789abcdef")],
)
def test_old_hip_is_not_believed(machine, version, kind, token):
    library = runtimes.hip(
        machine, "uuid=0123456789abcdef,integrated=1,arch=gfx1151", version=version
    )
    [seen] = runtimes.listing(machine, "hip", library, {}).sightings
    assert (seen.get("kind"), seen.get("token"), seen["name"]) == (kind, token, "AMD gfx1151")
    assert bytes.fromhex(seen["uuid"]) == b"0123456789abcdef"
    assert seen["driver_version"] == "{}.{}.42".format(*version)


@pytest.mark.parametrize(
    ("fault", "status"), [("", "no-devices"), ("fault=enumerate:error", "error")]
)
def test_an_empty_vulkan_driver_is_told_from_a_failing_one(machine, fault, status):
    trial = probe(machine, [vulkan(machine, "icd", driver=fault)])
    assert trial.outcome["status"] == status


def test_a_vulkan_driver_that_will_not_load_says_why(machine):
    api, library = vulkan(machine, "icd", GOOD)
    library.write_text("not a library")
    outcome = probe(machine, [(api, library)]).outcome
    assert (outcome["status"], outcome["stage"]) == ("error", "load")
    assert str(library) in outcome["detail"]


def test_vulkan_facts(machine):
    driver = vulkan(machine, "icd", f"{GOOD},driver_id=3", "name=Dozen,driver_id=23,type=virtual")
    found = {seen["name"]: seen for seen in probe(machine, [driver], action="list").sightings}
    good, dozen = found["Good"], found["Dozen"]
    assert (good["driver_name"], good["pci"], good["uuid"]) == ("radv", A, "a0" + "0" * 30)
    assert (good["memory_bytes"], good["kind"], "translated" in good) == (
        16 << 30,
        "discrete",
        False,
    )
    assert (dozen["translated"], "kind" in dozen, "pci" in dozen) == (True, False, False)


def test_opencl_alone_and_through_the_loader(machine):
    one = "opencl", machine.opencl("one", GOOD, f"{BAD},unified=1")
    two = "opencl", machine.opencl("two", "name=Other,type=cpu")
    alone = probe(machine, [one], action="list")
    assert [(seen["pci"], seen["kind"]) for seen in alone.sightings] == [
        (A, "discrete"),
        (B, "integrated"),
    ]
    assert str(two[1]) not in alone.loaded
    together = probe(machine, [one, two], together=True, only=["opencl Other"])
    assert [seen["index"] for seen in together.sightings] == [0, 1, 2]
    assert sorted(statuses(together)) == ["ok", "untested", "untested"]


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("kernel=wrong", "wrong-result", "squared error 0.0025"),
        ("kernel=noop", "wrong-result", "4096 of 4096 values were never written"),
        ("kernel=nan", "wrong-result", "1 of 4096 values are NaN"),
        ("kernel=-5", "error", "CL_OUT_OF_RESOURCES"),
        ("context=-5", "busy", "CL_OUT_OF_RESOURCES"),
        ("compile=-11", "error", "clBuildProgram: error: the backend gave up"),
        ("compile=-3", "untested", "CL_COMPILER_NOT_AVAILABLE"),
    ],
)
def test_opencl_faults(machine, fault, status, words):
    trial = probe(machine, [("opencl", runtimes.opencl(machine, f"{BAD},{fault}", GOOD))])
    assert statuses(trial) == [status, "ok"]
    assert words in trial.sightings[0]["detail"]


def test_an_opencl_driver_that_finds_no_gpu_has_not_failed(machine):
    assert probe(machine, [("opencl", runtimes.opencl(machine))]).outcome["status"] == "no-devices"


@pytest.mark.parametrize(
    ("addresses", "wanted"),
    [([], A), (["0002:03:00.0", B], "0002:03:00.0"), (["0001:03:00.0", "0002:03:00.0"], None)],
)
def test_amds_opencl_address_gets_its_domain_from_the_os(machine, addresses, wanted):
    library = runtimes.opencl(machine, f"{GOOD},arch=gfx942:sramecc+")
    adapters = [{"pci": address} for address in addresses]
    [seen] = probe(machine, [("opencl", library)], inventory={"adapters": adapters}).sightings
    assert (seen.get("pci"), seen["name"], seen["architecture"]) == (wanted, "Good", "gfx942")
    assert seen["driver_version"] == "3635.0"
