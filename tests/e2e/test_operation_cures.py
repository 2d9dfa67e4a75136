"""Cures for a device that fails at one operation, where there is no model to check."""

import pytest

from rig import model
from rig.report import A, routes, verdicts

CARD = f"name=Card,pci={A}"
ATTENTION = "trap=abort/op:FLASH_ATTN_EXT"
EXPERTS = "trap=abort/op:MUL_MAT_ID"


def route_for(machine, *arguments, tool="llama-server", env=None):
    report = machine.scan("--", machine.llama(tool), *arguments, env=env)
    return routes(report)["Card"]


@pytest.mark.parametrize(
    ("traps", "weights", "words"),
    [
        (
            ATTENTION,
            "f32",
            "flash attention off: with it on, the device aborted in flash attention",
        ),
        (EXPERTS, "experts-q8_0", "the experts on the CPU: with them on the GPU, the device"),
        (
            f"{ATTENTION},{EXPERTS}",
            "experts-q8_0",
            "flash attention off and the experts on the CPU: without those, ",
        ),
    ],
)
def test_an_option_keeps_the_program_away_from_the_fault(machine, traps, weights, words):
    machine.ggml("cuda", f"{CARD},{traps}")
    assert machine.complete(model=weights).status != 0
    result = machine.complete(machine.executable, "run", "--", model=weights)
    assert (result.status, machine.used()) == (0, {f"cuda {A}"}), result.said
    line = result.said[-1]
    assert "using Card (cuda" in line and f") with {words}" in line


def test_a_quick_scan_leaves_those_operations_out(machine):
    machine.ggml("cuda", f"{CARD},{ATTENTION}")
    assert "LLAMA_ARG_FLASH_ATTN" not in machine.scan("--quick", "--for", machine.program)["env"]
    assert "LLAMA_ARG_FLASH_ATTN" in machine.scan("--for", machine.program)["env"]


def test_an_option_counts_only_if_all_else_passes(machine):
    machine.ggml("cuda", f"{CARD},{ATTENTION},host=lossy")
    assert route_for(machine)["status"] == "crashed"


def test_experts_on_the_cpu_are_no_cure_where_the_device_takes_them_anyway(machine):
    machine.ggml("cuda", f"{CARD},{EXPERTS}/tokens:32,fault=greedy")
    assert route_for(machine)["status"] == "crashed"


@pytest.mark.parametrize(
    ("arguments", "env", "status"),
    [
        ([], {}, "ok"),
        (["-fa", "off"], {"LLAMA_ARG_FLASH_ATTN": "on"}, "ok"),
        ([], {"LLAMA_ARG_FLASH_ATTN": "off"}, "ok"),
        (["--models-preset", "plain.ini"], {}, "ok"),
        (["-fa", "auto"], {}, "crashed"),
        ([], {"LLAMA_ARG_FLASH_ATTN": "on"}, "crashed"),
        (["-ctv", "q8_0"], {}, "crashed"),
        (["--models-preset", "flash.ini"], {}, "crashed"),
    ],
)
def test_an_option_is_not_claimed_against_the_users_own(machine, arguments, env, status):
    machine.ggml("cuda", f"{CARD},{ATTENTION}")
    (machine.root / "plain.ini").write_text("[one]\nctx-size = 512\n; fa = on\n")
    (machine.root / "flash.ini").write_text("[one]\nctx-size = 512\n[two]\nflash-attn = on\n")
    arguments = [machine.root / word if ".ini" in word else word for word in arguments]
    assert route_for(machine, *arguments, env=env)["status"] == status


def test_an_option_is_not_claimed_for_a_program_that_would_not_read_it(machine):
    machine.ggml("cuda", f"{CARD},{ATTENTION}")
    report = machine.scan("--", machine.llama("llama-bench"))
    assert routes(report)["Card"]["status"] == "crashed"
    assert "flash attention off" in report["why_not"]["next_step"]
    (machine.root / "own.ini").write_text(
        "[flash-attention-off]\napi = cuda\nchecks = flash*\navoids = flash*\n"
        "remedy = LLAMA_ARG_OF_A_LATER_BUILD=1\nreason = a test\nsource = here\n"
    )
    report = machine.scan("--rules", machine.root / "own.ini", "--for", machine.program)
    assert verdicts(report)["Card"][0] == "crashed"


def test_a_switch_comes_before_an_option_and_alone_if_that_is_enough(machine):
    machine.ggml("cuda", f"{CARD},{ATTENTION},unless=GGML_CUDA_DISABLE_FUSION")
    assert route_for(machine)["remedy"] == "GGML_CUDA_DISABLE_FUSION=1"


def test_switches_are_combined_and_the_search_replays(machine):
    both = "GGML_CUDA_DISABLE_GRAPHS+GGML_CUDA_CUBLAS_COMPUTE_TYPE"
    machine.ggml("cuda", f"{CARD},trap=wrong/op:GLU,unless={both}")
    machine.record("--for", machine.program)
    remedy = routes(machine.scan("--replay", "record.json"))["Card"]["remedy"]
    assert remedy == "GGML_CUDA_CUBLAS_COMPUTE_TYPE=f32, GGML_CUDA_DISABLE_GRAPHS=1"


def test_an_option_replays(machine):
    machine.ggml("cuda", f"{CARD},{EXPERTS}")
    machine.record("--for", machine.program, env={"LLAMA_ARG_OVERRIDE_TENSOR": "mine=CPU"})
    remedy = routes(machine.scan("--replay", "record.json"))["Card"]["remedy"]
    assert "LLAMA_ARG_OVERRIDE_TENSOR=_exps\\.=CPU," in remedy


def test_only_switches_that_the_build_has_are_tried(machine):
    library = machine.ggml("cuda", f"{CARD},{ATTENTION},unless=GGML_CUDA_DISABLE_FUSION")
    built = library.read_bytes()
    library.unlink()
    library.write_bytes(built + b"GGML_CUDA_DISABLE_GRAPHS\0")
    assert route_for(machine)["remedy"] == "LLAMA_ARG_FLASH_ATTN=off"


def test_a_fault_that_the_model_never_meets_costs_nothing_until_it_is_found(machine):
    machine.ggml("cuda", f"{CARD},trap=abort/weights:q6_K")
    del machine.env["GPUVET_MODEL_CHECK"]
    assert route_for(machine, "-m", model())["status"] == "ok"
    assert machine.gpuvet("check", "--for", machine.program).status == 0
    assert route_for(machine)["status"] == "crashed"
    assert route_for(machine, "-m", model())["status"] == "crashed"


def test_a_cure_holds_in_a_later_run_with_a_model(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.ggml("cuda", f"{CARD},{ATTENTION}")
    assert route_for(machine)["remedy"] == "LLAMA_ARG_FLASH_ATTN=off"
    assert route_for(machine, "-m", model())["remedy"] == "LLAMA_ARG_FLASH_ATTN=off"


def test_an_earlier_scan_does_not_cost_the_card_under_the_users_own_option(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.ggml("cuda", f"{CARD},{ATTENTION}")
    assert route_for(machine)["remedy"] == "LLAMA_ARG_FLASH_ATTN=off"
    machine.generate({f"cuda {A}"}, arguments=("-fa", "on"), names="in place of your -fa on")
