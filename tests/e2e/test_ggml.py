"""The checks that go through a program's own ggml."""

import shutil
from pathlib import Path

import pytest

from rig import llama_prefix
from rig.odd import assert_declarations_match, odd_backend
from rig.report import A, B, driver, routes, verdicts

OK = "ok", None


def scan(machine, *options, env=None):
    return machine.scan("--for", machine.program, *options, env=env)


def first_trial(machine, library, *options):
    """The trial in which a backend was first loaded by itself."""
    trials = machine.record(*options)["trials"]
    return next(trial for trial in trials if trial["order"]["drivers"][0].endswith(library.name))


def test_the_declarations_match_ggmls_headers():
    assert_declarations_match(llama_prefix() / "include")


def test_each_wrong_operation_is_named(machine):
    faults = {
        "f32": "multiply-f32-1",
        "f16": "multiply-f16-64",
        "q4_0": "multiply-q4_0-1",
        "q4_K": "multiply-q4_k-1",
        "RMS_NORM": "rms-norm",
        "ROPE": "rope",
    }
    odd_backend(machine, "name=Good", *(f"name={word},wrong={word}" for word in faults))
    wrong = {word: ("wrong-result", check) for word, check in faults.items()}
    assert verdicts(scan(machine)) == {"Good": OK, **wrong}


@pytest.mark.parametrize("half", [0, 1])
def test_what_common_models_run_is_checked_where_no_model_is(machine, half):
    faults = {
        "off/weights:q4_K/tokens:2": "multiply-q4_k-64",
        "off/weights:q5_0": "multiply-q5_0-1",
        "off/weights:q6_K": "multiply-q6_k-1",
        "off/weights:q8_0/tokens:2": "multiply-q8_0-64",
        "off/weights:bf16": "multiply-bf16-1",
        "off/weights:mxfp4/tokens:2": "multiply-mxfp4-64",
        "off/op:SOFT_MAX": "softmax",
        "off/op:ADD": "weighted-norm",
        "off/op:GET_ROWS": "get-rows",
        "noop/op:SET_ROWS": "set-rows",
        "off/op:GLU/tokens:2": "gated-unit-64",
        "off/op:GLU/most:1": "gated-unit-1",
        "noop/op:ARGSORT": "ranking",
        "off/op:FLASH_ATTN_EXT/tokens:2": "flash-attention-64",
        "off/op:MUL_MAT_ID": "experts-q4_k-1",
        "off/op:MUL_MAT_ID/type:mxfp4/tokens:2": "experts-mxfp4-64",
    }
    faults = dict(list(faults.items())[half::2])
    odd_backend(
        machine, "name=Good", *(f"name={check},trap={trap}" for trap, check in faults.items())
    )
    wrong = {check: ("wrong-result", check) for check in faults.values()}
    assert verdicts(machine.scan("--for", machine.llama("llama-bench"))) == {"Good": OK, **wrong}


def test_what_a_build_lacks_is_not_asked_of_it(machine):
    folder = machine.root / "old"
    traps = "trap=abort/type:mxfp4,trap=abort/op:SET_ROWS,trap=abort/type:bf16"
    odd_backend(machine, f"name=Card,{traps}", file="old/libggml-odd.so")
    for file in "libggml.so.0", "libggml-base.so.0":
        shutil.copy(llama_prefix() / "lib" / file, folder)
    assert verdicts(machine.scan("--ggml", folder)) == {"Card": ("crashed", "multiply-bf16-1")}
    base = folder / "libggml-base.so.0"
    for name in b"\0mxfp4", b"\0bf16", b"ggml_set_rows":
        base.write_bytes(base.read_bytes().replace(name + b"\0", name[:-1] + b"_\0"))
    assert verdicts(machine.scan("--ggml", folder)) == {"Card": OK}


def test_dearer_operations_are_checked_only_in_a_deep_scan(machine):
    faults = {"q5_K": "multiply-q5_k-1"}
    odd_backend(machine, "name=Good", *(f"name={word},wrong={word}" for word in faults))
    assert set(verdicts(scan(machine)).values()) == {OK}
    wrong = {word: ("wrong-result", check) for word, check in faults.items()}
    assert verdicts(scan(machine, "--deep")) == {"Good": OK, **wrong}


def test_an_output_that_is_never_written_is_wrong(machine):
    odd_backend(machine, "name=Idle,idle=q4_0")
    report = scan(machine)
    assert verdicts(report) == {"Idle": ("wrong-result", "multiply-q4_0-1")}
    assert "never written" in routes(report)["Idle"]["detail"]


def test_each_type_is_multiplied_at_64_columns_too(machine):
    types = "f32", "f16", "q4_0"
    odd_backend(machine, *(f"name={word},wide={word}" for word in types))
    wrong = {word: ("wrong-result", f"multiply-{word}-64") for word in types}
    assert verdicts(scan(machine)) == wrong


def test_an_error_counts_although_the_result_is_right(machine):
    odd_backend(machine, "name=Card,fails=ROPE")
    assert verdicts(scan(machine)) == {"Card": ("error", "rope")}


def test_an_impossible_count_is_the_backends_fault(machine):
    library = odd_backend(machine, "name=Card", settings="count=2000")
    found = driver(scan(machine), library.name)
    assert (found["status"], found["stage"]) == ("error", "enumerate")


def test_stray_bytes_in_a_name_are_spelt_out_in_the_table(machine):
    settings = Path(f"{odd_backend(machine, 'name=Card?')}.conf")
    settings.write_bytes(settings.read_bytes().replace(b"Card?", b"Card\xff"))
    assert "Card\\xff " in machine.gpuvet("--for", machine.program).out


def test_a_missing_blas_is_found_with_its_last_words(machine):
    machine.ggml("hip", f"name=iGPU,pci={B},fault=blas:abort")
    route = routes(scan(machine))["iGPU"]
    assert (route["status"], route["check"]) == ("crashed", "multiply-f16-64")
    assert "TensileLibrary" in route["attempts"][0]["output"]


def test_what_a_device_does_not_support_is_skipped_but_nothing_is_no_pass(machine):
    odd_backend(machine, "name=Some,lacks=q4_0,lacks=f16,lacks=ROPE", "name=None,lacks=all")
    assert verdicts(scan(machine)) == {"Some": OK, "None": ("untested", None)}


def test_busy_is_not_broken(machine):
    library = odd_backend(
        machine,
        f"name=Exclusive,id={A},refuse=CUDA-capable device(s) is/are busy or unavailable",
        "name=Full,abort=out of memory",
        "name=Good",
        "name=Incapable,abort=no kernel image is available for execution on the device",
    )
    trial = first_trial(machine, library, "--for", machine.program)
    statuses = [sighting["status"] for sighting in trial["sightings"]]
    assert statuses == ["busy", "busy", "ok", "crashed"]
    assert trial["sightings"][0]["pci"] == A
    assert "no kernel image" in trial["output"]


def test_a_listing_carries_what_ggml_says(machine):
    library = odd_backend(
        machine,
        "name=Card,id=0000:0E:00.0",
        f"name=Slice,id={A}-v1",
        "name=Engine,type=accel",
        settings="score=7",
    )
    trial = first_trial(machine, library, "--for", machine.program)
    keys = "api", "index", "label", "pci", "partition", "kind"
    assert [tuple(map(sighting.get, keys)) for sighting in trial["sightings"]] == [
        ("odd", 0, "Odd0", B, None, "discrete"),
        ("odd", 1, "Odd1", A, True, "discrete"),
        ("odd", 2, "Odd2", None, None, "npu"),
    ]
    assert trial["sightings"][0]["memory_bytes"] == 1 << 32
    assert trial["score"] == 7
    assert trial["ggml_version"][0].isdigit()


def test_an_entry_point_is_derived_from_the_files_name(machine):
    library = odd_backend(machine, "name=Card", flags=["-DENTRY=ggml_backend_odd_reg"])
    trial = first_trial(machine, library, "--for", machine.program)
    assert [sighting["status"] for sighting in trial["sightings"]] == ["ok"]


def test_hexagon_is_an_npu_although_ggml_calls_it_a_gpu(machine):
    machine.ggml("hexagon", "name=Hexagon")
    assert [device["kind"] for device in scan(machine)["devices"]] == ["npu"]


@pytest.mark.parametrize(
    ("settings", "status"), [("api=4", "untested"), ("score=0", "unsupported")]
)
def test_a_backend_that_cannot_be_judged_is_not_condemned(machine, settings, status):
    library = odd_backend(machine, "name=Card", settings=settings)
    assert driver(scan(machine), library.name)["status"] == status
    assert not machine.events()


def test_a_plugin_that_does_not_load_is_an_error(machine):
    library = odd_backend(machine, "name=Card")
    library.write_bytes(library.read_bytes().replace(b"libggml-cpu.so", b"libggml-npu.so"))
    found = driver(scan(machine), library.name)
    assert (found["status"], found["stage"]) == ("error", "load")
    assert "libggml-npu.so" in found["detail"]


@pytest.mark.parametrize(
    ("name", "detail"), [(b"ggml_rope", "has no ggml_rope"), (b"libm.so.6", "does not load")]
)
def test_a_ggml_that_gpuvet_cannot_use_is_untested(machine, name, detail):
    """The copy of libggml-base has one name in it misspelt."""
    folder = machine.root / "old"
    library = odd_backend(machine, "name=Card", file="old/libggml-odd.so")
    for file in "libggml.so.0", "libggml-base.so.0":
        shutil.copy(llama_prefix() / "lib" / file, folder)
    base = folder / "libggml-base.so.0"
    base.write_bytes(base.read_bytes().replace(name + b"\0", name[:-1] + b"_\0"))
    found = driver(machine.scan("--ggml", folder), library.name)
    assert found["status"] == "untested"
    assert detail in found["detail"]


def test_pinned_buffers_are_checked(machine):
    odd_backend(machine, "name=Sound,host=ok", "name=Lossy,host=lossy", "name=Without")
    report = scan(machine)
    assert verdicts(report)["Lossy"] == ("wrong-result", "pinned-buffers")
    facts = {device["name"]: device["host_memory"] for device in report["devices"]}
    assert [facts[name]["pinned"] for name in ("Sound", "Lossy", "Without")] == [
        "ok",
        "wrong-result",
        "untested",
    ]
    assert [facts[name]["compute"] for name in ("Sound", "Without")] == ["ok", "untested"]


@pytest.mark.parametrize(
    ("device", "env", "outcome"),
    [
        ("fault=hostrace", {}, ("wrong-result", "host-buffers", "wrong-result")),
        ("fault=hostrace,async=0", {}, ("wrong-result", "host-buffers", "wrong-result")),
        ("fault=hostrace", {"HIP_LAUNCH_BLOCKING": "1"}, ("ok", None, "ok")),
        (
            "fault=hostrace",
            {"GGML_CUDA_NO_PINNED": "1"},
            ("wrong-result", "host-buffers", "wrong-result"),
        ),
        ("async=5", {}, ("ok", None, None)),
    ],
)
def test_the_host_buffer_race(machine, device, env, outcome):
    library = machine.ggml("hip", f"name=APU,type=igpu,pci={A},{device}")
    machine.env.update(env)
    (sighting,) = first_trial(machine, library, "--for", machine.program)["sightings"]
    assert tuple(map(sighting.get, ("status", "check", "host_compute"))) == outcome


def test_the_race_check_takes_a_cpu_variant_that_suits_the_machine(machine):
    library = machine.ggml("hip", f"name=APU,pci={A},fault=hostrace", folder="plugins")
    machine.install(llama_prefix() / "lib/libggml-base.so.0", "plugins/libggml-base.so.0")
    machine.install(llama_prefix() / "lib/libggml-cpu.so.0", "plugins/libggml-cpu-x64.so")
    odd_backend(machine, file="plugins/libggml-cpu-future.so", settings="score=0")
    (sighting,) = first_trial(machine, library, "--ggml", library.parent)["sightings"]
    assert sighting["host_compute"] == "wrong-result"


def test_a_copy_that_loses_its_data_is_found_in_the_rehearsal(machine):
    library = odd_backend(machine, f"name=First,id={A}", f"name=Second,id={B},copy=lost")
    machine.env["GGML_BACKEND_PATH"] = str(library)
    report = scan(machine)
    attempts = routes(report)["Second"]["attempts"]
    assert ("wrong-result", "peer-copy") in [(it["status"], it.get("check")) for it in attempts]
    assert sum(device["selected"] for device in report["devices"]) == 1


def test_llama_runs_on_the_good_device_of_an_unknown_backend(machine):
    library = odd_backend(
        machine, "name=Bad,abort=no kernel image", "name=Good", file="x/libggml-odd.so"
    )
    machine.env["GGML_BACKEND_PATH"] = str(library)
    machine.generate({"odd Good"}, names="Bad")
