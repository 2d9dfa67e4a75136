"""CUDA, HIP and Level Zero, on stand-in runtimes, as a user sees them."""

import pytest

from rig import runtimes
from rig.report import BAD, GOOD, THIRD, A, B, chosen, device, driver, route

DETAILS = {"cuda": "arch=90", "hip": "arch=gfx1201", "level-zero": "tiles=0"}
FIT = {"cuda": runtimes.cuda, "hip": runtimes.hip, "level-zero": runtimes.level_zero}
APIS = list(FIT)


def fit(machine, api, *devices, **options):
    return FIT[api](machine, *(f"{line},{DETAILS[api]}" for line in devices), **options)


def verdict(report, name, api):
    found = route(report, name, api)
    return found["status"], found.get("stage"), found.get("check")


def detail(report, name, api):
    return route(report, name, api)["detail"]


def steps(machine, name):
    return [event.device for event in machine.events() if event.what == name]


def seen_by_a_program(machine, api, library, *options):
    """What a program that uses the API would list under gpuvet's variables."""
    report = machine.scan(*options)
    trial = runtimes.listing(machine, api, library, report["env"])
    return report, [sighting["name"] for sighting in trial.sightings]


@pytest.mark.parametrize("api", APIS)
def test_sound_devices_are_proved_and_nothing_is_edited(machine, api):
    fit(machine, api, GOOD, f"{BAD},integrated=1,kernel=close")
    report = machine.scan()
    good = device(report, "Good")
    assert (good["pci"], good["kind"], good["memory_bytes"]) == (A, "discrete", 16 << 30)
    assert good["host_memory"]["pinned"] == "ok"
    assert device(report, "Bad")["kind"] == "integrated"
    assert route(report, "Bad", api)["status"] == "ok", "imprecise is not wrong"
    assert chosen(report) == {f"{api} Good"}
    assert set(steps(machine, "kernel")) == {"Good", "Bad"}
    assert report["env"] == {}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("fault", "status", "stage"),
    [
        ("context=segv", "crashed", "context"),
        ("compile=abort", "crashed", "compile"),
        ("kernel=719", "error", "compute"),
        ("kernel=wrong", "wrong-result", "compute"),
        ("kernel=noop", "wrong-result", "compute"),
        ("kernel=nan", "wrong-result", "compute"),
    ],
)
def test_a_bad_device_is_hidden_and_its_sibling_kept(machine, api, fault, status, stage):
    library = fit(machine, api, f"{BAD},{fault}", GOOD)
    report, seen = seen_by_a_program(machine, api, library)
    assert verdict(report, "Bad", api)[:2] == (status, stage)
    assert chosen(report) == {f"{api} Good"}
    assert seen == ["Good"]


@pytest.mark.parametrize("api", APIS)
def test_a_hang_is_ended(machine, api):
    fit(machine, api, f"{BAD},kernel=hang")
    assert verdict(machine.scan("--timeout", "1"), "Bad", api) == ("timeout", "compute", "kernel")


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("fault", "stage"), [("load=segv", "load"), ("init=abort", "enumerate")])
def test_a_runtime_that_dies_is_named(machine, api, fault, stage):
    library = fit(machine, api, GOOD, driver=fault)
    found = driver(machine.scan(), library.name)
    assert (found["api"], found["status"], found["stage"]) == (api, "crashed", stage)


@pytest.mark.parametrize("api", APIS)
def test_a_crash_at_exit_is_no_verdict(machine, api):
    fit(machine, api, GOOD, driver="exit=segv")
    assert chosen(machine.scan()) == {f"{api} Good"}


@pytest.mark.parametrize("api", APIS)
def test_no_device_is_a_plain_answer(machine, api):
    library = fit(machine, api)
    assert driver(machine.scan(), library.name)["status"] == "no-devices"


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("fault", "pinned"),
    [("upload=noop", "wrong-result"), ("download=close", "wrong-result"), ("pin=1", "error")],
)
def test_bad_pinned_memory_is_a_fact_and_no_verdict(machine, api, fault, pinned):
    fit(machine, api, f"{GOOD},{fault}")
    report = machine.scan()
    assert device(report, "Good")["host_memory"]["pinned"] == pinned
    assert chosen(report) == {f"{api} Good"}


@pytest.mark.parametrize(
    ("api", "fault"),
    [
        ("cuda", "context=2"),
        ("cuda", "context=46,mode=3"),
        ("cuda", "context=101,mode=3"),
        ("hip", "context=2"),
        ("level-zero", "context=0x70000003"),
    ],
)
def test_busy_is_not_broken(machine, api, fault):
    fit(machine, api, f"{BAD},{fault}", GOOD)
    report = machine.scan()
    assert route(report, "Bad", api)["status"] == "busy"
    assert ("exclusive" if "mode" in fault else "memory") in detail(report, "Bad", api).lower()
    assert chosen(report) == {f"{api} Good"}
    fit(machine, api, f"{BAD},{fault}")
    assert chosen(machine.scan()) == {f"{api} Bad"}


# Several GPUs.


def rehearse(machine):
    """A program with no ggml is started; gives what gpuvet said, and the plan."""
    result = machine.gpuvet("run", "--", "true")
    assert result.status == 0, result.err
    return result.err, machine.scan("--for", "true")


@pytest.mark.parametrize("api", APIS)
def test_the_rehearsal_copies_both_ways(machine, api):
    fit(machine, api, GOOD, THIRD)
    _, report = rehearse(machine)
    assert report["rehearsed"]
    assert set(steps(machine, "peer")) == {"Good", "Third"}
    assert chosen(report) == {f"{api} Good", f"{api} Third"}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("fault", ["noop", "segv"])
def test_a_lost_copy_parts_the_pair(machine, api, fault):
    library = fit(machine, api, GOOD, f"{BAD},peer={fault}")
    said, _ = rehearse(machine)
    report, seen = seen_by_a_program(machine, api, library, "--for", "true")
    assert "cop" in said
    assert len(seen) == 1
    assert chosen(report) == {f"{api} {seen[0]}"}


@pytest.mark.parametrize("api", APIS)
def test_a_subset_is_found_when_all_together_fail(machine, api):
    library = fit(machine, api, GOOD, BAD, THIRD, driver="most=2")
    report, seen = seen_by_a_program(machine, api, library, "--for", "true")
    assert len(seen) == 2
    assert chosen(report) == {f"{api} {name}" for name in seen}


# CUDA.


@pytest.mark.parametrize(
    ("code", "words"),
    [(34, "{} is the toolkit's stub"), (803, "mismatch (error 803): {} "), (999, "nvidia_uvm")],
)
def test_cuda_that_will_not_start_says_why(machine, code, words):
    library = fit(machine, "cuda", GOOD, driver=f"init={code}")
    found = driver(machine.scan(), library.name)
    assert found["status"] == "error"
    assert words.format(library) in found["detail"]


def test_prohibited_compute_mode(machine):
    fit(machine, "cuda", f"{GOOD},mode=2,context=46")
    assert route(machine.scan(), "Good", "cuda")["status"] == "no-permission"


def test_cublas_is_checked_for_a_program_or_on_request(machine):
    fit(machine, "cuda", GOOD, f"{BAD},blas=wrong", f"{THIRD},blas=8")
    assert len(chosen(machine.scan())) == 3
    assert not steps(machine, "blas")
    for options in ["--deep"], ["--for", "true"]:
        report = machine.scan(*options)
        assert verdict(report, "Bad", "cuda") == ("wrong-result", "compute", "blas")
        assert "no kernels for sm_90 in" in detail(report, "Third", "cuda")
        assert chosen(report) == {"cuda Good"}


def test_without_a_ptx_compiler_programs_may_still_run(machine):
    fit(machine, "cuda", GOOD)
    no_jit = {"CUDA_DISABLE_PTX_JIT": "1"}
    report = machine.scan(env=no_jit)
    assert (route(report, "Good", "cuda")["status"], chosen(report)) == ("untested", {"cuda Good"})
    assert route(machine.scan("--deep", env=no_jit), "Good", "cuda")["status"] == "ok"
    report = machine.scan(env={**no_jit, "CUDA_FORCE_PTX_JIT": "1"})
    assert chosen(report) == {"cuda Good"} and report["env"]["CUDA_DISABLE_PTX_JIT"] is None
    said = machine.gpuvet("run", "--", "true", env={**no_jit, "CUDA_FORCE_PTX_JIT": "1"}).err
    assert "under your CUDA_DISABLE_PTX_JIT=1, Good cannot be used" in said


def test_each_mig_slice_is_a_device_and_is_checked(machine):
    slices = [f"name=Slice {n},uuid=s{n},pci={A},mem=10240,mig=1" for n in range(3)]
    fit(machine, "cuda", slices[0] + ",kernel=wrong", *slices[1:])
    report = machine.scan()
    statuses = [route(report, f"Slice {n}", "cuda")["status"] for n in range(3)]
    assert statuses == ["wrong-result", "ok", "ok"]
    assert len({found["id"] for found in report["devices"]}) == 3
    assert report["env"]["CUDA_VISIBLE_DEVICES"].startswith(("MIG-7331", "MIG-7332"))


# HIP.


@pytest.mark.parametrize("version", [(5, 7), (6, 1), (6, 3), (7, 0)], ids=str)
def test_each_hip_runtime_with_its_own_hiprtc_and_rocblas(machine, version):
    runtimes.hip(machine, f"{GOOD},arch=gfx90a:sramecc+:xnack-", version=version)
    report = machine.scan()
    found = route(report, "Good", "hip")
    assert (found["status"], found["architecture"]) == ("ok", "gfx90a")
    assert device(report, "Good")["memory_bytes"] == 16 << 30
    assert steps(machine, "kernel") and steps(machine, "blas")


@pytest.mark.parametrize("fault", ["compile=209", "kernel=98", "blas=15"])
def test_missing_kernels_are_called_that(machine, fault):
    runtimes.hip(machine, f"{BAD},arch=gfx1036,{fault}", f"{GOOD},arch=gfx1201")
    result = machine.gpuvet("run", "--", "true")
    assert "no kernels for gfx1036" in result.err
    assert chosen(machine.scan()) == {"hip Good"}


def test_an_abort_in_rocblas_is_explained(machine):
    runtimes.hip(machine, f"{BAD},arch=gfx1036,blas=abort", f"{GOOD},arch=gfx1201")
    [skipped, used] = machine.gpuvet("run", "--", "true").said
    assert all(words in skipped for words in ("gfx1036", "rocBLAS", "kernels for"))
    assert "using Good" in used


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (["TensileLibrary_lazy_gfx1100.dat", "Kernels.so-000-gfx1100.hsaco"], "unsupported"),
        (["TensileLibrary_lazy_gfx1100.dat", "TensileLibrary_lazy_gfx1103.dat"], "ok"),
        (["gfx1100", "gfx1103"], "ok"),
        (["TensileLibrary_lazy_gfx11-generic.dat"], "ok"),
        ([], "ok"),
    ],
)
def test_rocblas_kernel_files(machine, files, status):
    folder = runtimes.hip(machine, f"{GOOD},arch=gfx1103").parent / "rocblas/library"
    folder.mkdir(parents=True)
    for name in files:
        (folder / name).touch()
    found = route(machine.scan(), "Good", "hip")
    assert found["status"] == status
    assert status == "ok" or found["detail"] == "no kernels for gfx1103 in rocBLAS"


@pytest.mark.parametrize(
    ("options", "fault", "status"),
    [
        ({"hiprtc": False}, "", "ok"),
        ({"hiprtc": False}, "blas=wrong", "wrong-result"),
        ({"rocblas": False}, "", "ok"),
        ({"hiprtc": False, "rocblas": False}, "", "untested"),
        ({"hiprtc": False, "rocblas": False}, "copy=noop", "wrong-result"),
        ({"rocblas": False, "driver": "rtc_log=error: cannot find device library"}, "", "untested"),
        ({"driver": "rtc_log=error: invalid target ID 'gfx1201'"}, "", "unsupported"),
        ({"driver": "rtc_log=error: ran out of registers"}, "", "error"),
    ],
)
def test_hip_claims_only_what_it_could_prove(machine, options, fault, status):
    fit(machine, "hip", f"{GOOD},{fault}", **options)
    report = machine.scan()
    assert route(report, "Good", "hip")["status"] == status
    assert bool(chosen(report)) == (status in ("ok", "untested"))


def test_cards_without_a_serial_number_stay_apart(machine):
    fit(machine, "hip", f"name=One,uuid=XX,pci={A}", f"name=Two,uuid=XX,pci={B}")
    report = machine.scan()
    assert chosen(report) == {"hip One", "hip Two"}
    assert not any(found.get("uuid") for found in report["devices"])


# Level Zero.

NPU = "name=NPU,uuid=n0,pci=0000:00:0b.0,npu=1"


def test_an_npu_is_proved_by_a_copy_and_kept_beside_the_gpu(machine):
    library = runtimes.level_zero(machine, NPU, f"{BAD},kernel=wrong", GOOD)
    report, seen = seen_by_a_program(machine, "level-zero", library)
    assert device(report, "NPU")["kind"] == "npu"
    assert chosen(report) == {"level-zero NPU", "level-zero Good"}
    assert seen == ["Good", "NPU"]
    assert "NPU" not in steps(machine, "kernel")


@pytest.mark.parametrize("fault", ["upload=noop", "download=noop", "download=close"])
def test_an_npu_that_loses_a_copy(machine, fault):
    runtimes.level_zero(machine, f"{NPU},{fault}")
    assert route(machine.scan(), "NPU", "level-zero")["status"] == "wrong-result"


def test_flat_tiles_stay_apart(machine):
    runtimes.level_zero(machine, f"name=T0,uuid=t0,pci={A},kernel=noop", f"name=T1,uuid=t1,pci={A}")
    report = machine.scan()
    assert chosen(report) == {"level-zero T1"}
    assert report["env"]["ZE_AFFINITY_MASK"] == "1"


def test_every_tile_of_a_whole_card_is_checked(machine):
    runtimes.level_zero(machine, f"{GOOD},tiles=2", f"{BAD},tiles=2,kernel=wrong")
    report = machine.scan()
    assert detail(report, "Bad", "level-zero").startswith("tile 1: ")
    assert chosen(report) == {"level-zero Good"}


def test_a_failed_build_gives_the_compilers_reason(machine):
    runtimes.level_zero(machine, f"{BAD},compile=0x70000004")
    assert detail(machine.scan(), "Bad", "level-zero").endswith("error: the backend gave up")
