"""The user's model, run through a real llama-server on stand-in cards."""

import json
import os
import shutil
import socket

import jsonschema
import pytest

from rig import REPOSITORY, compile_library, parts
from rig.machine import LONG_PROMPT

A, B = "0000:03:00.0", "0000:0e:00.0"
GOOD, BAD = f"name=Good,pci={A}", f"name=Bad,pci={B}"
ON_GOOD = {f"cuda {A}"}
NO_FLASH = ",trap=abort/op:FLASH_ATTN_EXT"
DIES_MUTE_ONCE = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
__attribute__((constructor)) static void die(void) {
    if (strcmp(program_invocation_short_name, "llama-server")) return;
    if (openat(open(getenv("HOME"), 0), "has-died", O_CREAT | O_EXCL, 0600) >= 0) raise(SIGSEGV);
}
"""


@pytest.fixture
def machine(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.env.update(LLAMA_ARG_THREADS="1", MKL_NUM_THREADS="1")
    machine.llama("llama-server")
    return machine


def scan(machine, *arguments, options=(), env=None, program=None):
    return machine.scan(*options, "--", program or machine.program, *arguments, env=env)


def test_a_cure_is_applied_explained_remembered_and_recorded(machine):
    machine.ggml("cuda", GOOD + NO_FLASH)
    machine.generate(ON_GOOD, names="with flash attention off: with it on, ")
    machine.generate(ON_GOOD, names="with flash attention off")
    assert len(machine.events()) == 1, "a repeat launch computed before the program did"

    model = parts.model()
    command = "--", machine.program, "-m", model, "-p", "a secret", "-n", "2", "-no-cnv", "-t", "1"
    told = machine.gpuvet("explain", *command).out.splitlines()
    plain = told[told.index("  The same without gpuvet:") + 1]
    assert machine.execute("sh", "-c", plain).status == 0
    assert machine.execute(*command[1:]).status != 0

    report = machine.gpuvet("explain", "--markdown", *command).out
    assert "It fails as:" in report and "LLAMA_ARG_FLASH_ATTN=off" in report
    record = machine.record(*command)
    for text in report, json.dumps(record):
        assert "secret" not in text and str(model.parent) not in text
    jsonschema.validate(record, json.loads((REPOSITORY / "docs/record.schema.json").read_text()))
    assert machine.scan("--replay", "record.json")["model"]["cures"] == ["flash-attention-off"]


def test_a_card_that_is_wrong_for_one_model_keeps_the_others(machine):
    machine.ggml("cuda", GOOD, BAD + ",trap=wrong/op:MUL_MAT/width:128")
    machine.generate(ON_GOOD, names="skipping Bad (cuda): gave wrong results")
    other = scan(machine, "-m", parts.model("experts-q8_0"))
    assert [device["selected"] for device in other["devices"]] == [True, True]
    assert other["model"]["status"] == "ok"


def test_a_fault_in_full_batches_gets_smaller_ones(machine):
    machine.ggml("cuda", GOOD + ",trap=abort/op:MUL_MAT/tokens:257")
    machine.generate(ON_GOOD, prompt=LONG_PROMPT, names="a micro-batch of 128")


def test_a_fault_that_the_model_never_meets_costs_nothing(machine):
    machine.ggml("cuda", GOOD + ",trap=wrong/op:MUL_MAT/type:q6_K,trap=abort/op:MUL_MAT_ID")
    machine.generate(ON_GOOD, names="answers correctly")


def test_a_model_stands_in_for_the_batch_kernels_that_are_slow_to_compile(machine):
    machine.ggml("cuda", GOOD + ",trap=abort/op:MUL_MAT/type:q4_0/tokens:2")
    assert scan(machine, "-m", parts.model())["devices"][0]["selected"]
    (route,) = scan(machine, options=["--quick"])["devices"][0]["routes"]
    assert (route["status"], route["check"]) == ("crashed", "multiply-q4_0-64")


def test_a_large_model_that_foresees_nothing_gets_the_cpu_for_a_short_request(machine):
    def check():
        record = machine.record("--", machine.program, "-m", "large.gguf")
        runs = [trial["order"].get("run", {}) for trial in record["trials"]]
        on_cpu = {run.get("batch", 0) for run in runs if run.get("is_reference")}
        return on_cpu, machine.scan("--replay", "record.json")["devices"][0]["selected"]

    os.truncate(shutil.copy(parts.model(), machine.root / "large.gguf"), 200 << 20)
    machine.ggml("cuda", GOOD)
    assert check() == ({0}, True)
    machine.ggml("cuda", BAD + ",trap=wrong/op:MUL_MAT/width:128")
    assert check() == ({0, 512}, False)


@pytest.mark.parametrize(
    ("driver", "name"),
    [("libGLX_nvidia", "llama-completion"), ("libvulkan_radeon", "llama-server")],
)
def test_the_server_takes_the_programs_name_where_shaders_are_kept_by_it(machine, driver, name):
    machine.vulkan(driver, GOOD)
    machine.env["GGML_OP_OFFLOAD_MIN_BATCH"] = "1000000"  # spares lavapipe the compiling
    assert scan(machine, "-m", parts.model(), "-ngl", "1")["model"]["status"] == "ok"
    assert machine.used(name) == {"vulkan Good"}


@pytest.mark.parametrize(
    ("options", "is_kept", "summary"),
    [
        ("-nkvo 0", True, "answers correctly"),
        ("-fa 1", False, "ran on no GPU"),
        ("-fa 0,1", True, "several values of -fa"),
        ("-ub 64-256*2", True, "several values of -ub"),
    ],
)
def test_llama_bench_is_checked_as_it_would_run(machine, options, is_kept, summary):
    machine.ggml("cuda", GOOD + NO_FLASH)
    arguments = "-m", parts.model(), *options.split()
    report = scan(machine, *arguments, options=["--quick"], program=machine.llama("llama-bench"))
    assert report["devices"][0]["selected"] == is_kept and summary in report["model"]["summary"]
    assert "-nkvo" not in str(report["model"])


def test_answers_that_are_not_numbers_are_a_fault(machine):
    machine.ggml("cuda", GOOD + ",trap=nan/op:MUL_MAT/width:128")
    machine.generate(set(), names="skipping Good")


def test_vectors_show_a_bad_card_and_a_task_that_the_model_lacks_shows_none(machine):
    machine.ggml("cuda", GOOD, BAD + ",trap=wrong/op:MUL_MAT/width:128")
    model = "-m", parts.model(), "-ub", "128"
    embedded = scan(machine, *model, "--embeddings", "--pooling", "mean")
    assert [d["name"] for d in embedded["devices"] if d["selected"]] == ["Good"]
    ranked = scan(machine, *model[:2], "--reranking", options=["--exclude", "Bad"])
    assert ranked["devices"][0]["selected"] and "all alike" in ranked["model"]["summary"]


def test_lack_of_memory_is_never_kept(machine):
    machine.ggml("cuda", BAD + ",mem=128", GOOD + ",type=igpu,mem=49152")
    large = "-ngl", "99", "-c", "65536"
    said = machine.generate(ON_GOOD, arguments=large, names="does not fit").said[0]
    assert "smaller model or context" in said and "busy" not in said
    settings = machine.root / "bin/libggml-cuda.so.conf"
    settings.write_text(settings.read_text().replace("mem=128", "mem=8192"))
    machine.generate({f"cuda {B}"}, arguments=large, names="-ngl keeps --fit")


def test_a_crash_that_swallows_its_reason_is_asked_for_it_again(machine):
    machine.ggml("cuda", BAD + ",mem=128")
    mute = machine.root / "mute.c"
    mute.write_text(DIES_MUTE_ONCE)
    preload = {"LD_PRELOAD": compile_library(mute)}
    report = scan(machine, "-m", parts.model(), "-ngl", "99", "-c", "65536", env=preload)
    assert (machine.root / "has-died").exists()
    assert report["devices"][0]["routes"][0]["status"] == "busy"


def test_a_full_card_is_not_launched_into(machine):
    machine.ggml("cuda", BAD + ",taken=8192")
    machine.generate(set(), names="skipping Bad")
    assert machine.complete(machine.executable, "run", "--require-gpu", "--").status == 125


def test_a_file_that_is_cut_short_blames_no_device(machine):
    machine.ggml("cuda", GOOD)
    whole = parts.model().read_bytes()
    (machine.root / "private name.gguf").write_bytes(whole[: len(whole) // 2])
    command = "--", machine.program, "-m", "private name.gguf"
    result = machine.gpuvet("run", *command)
    assert result.status == 1 and "does not load even on the CPU" in result.said[-1]
    assert "private" not in json.dumps(machine.record(*command))


def test_the_check_has_none_of_the_commands_side_effects(machine):
    machine.ggml("cuda", GOOD)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        arguments = "-m", parts.model(), "--port", port, "--log-file", "a.log", "--api-key", "k"
        env = {"LLAMA_LOG_FILE": "b.log", "LLAMA_ARG_HOST": "0.0.0.0", "LLAMA_API_KEY": "k"}
        server = machine.llama("llama-server")
        assert scan(machine, *arguments, env=env, program=server)["model"]["status"] == "ok"
        remote = scan(machine, *arguments, "--rpc", f"127.0.0.1:{port}", program=server)
        assert "other machines" in remote["model"]["summary"]
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()
    assert not [*machine.root.glob("?.log"), *machine.root.rglob("*.sock")]


def test_a_verdict_outlasts_a_reboot_but_not_a_change_of_file_or_option(machine):
    machine.ggml("cuda", GOOD)
    model = machine.install(parts.model(), "m.gguf")
    machine.env["LD_PRELOAD"] = str(compile_library("circumstances.c", "-ldl"))

    def is_kept(*arguments):
        return scan(machine, "-m", "m.gguf", *arguments)["model"]["attempts"][0]["cached"]

    assert not is_kept()
    boot = machine.root / "system/proc/sys/kernel/random/boot_id"
    boot.parent.mkdir(parents=True)
    boot.write_text("another boot\n")
    devices = scan(machine, "-m", "m.gguf")["devices"]
    assert not devices[0]["routes"][0]["attempts"][0]["cached"], "that was no reboot"
    assert is_kept("-p", "another prompt")
    assert not is_kept("-ub", "64")
    model.touch()
    assert not is_kept()


def test_the_model_is_found_however_it_is_named(machine):
    machine.ggml("cuda", GOOD)
    split = parts.llama_prefix() / "bin/llama-gguf-split"
    assert machine.execute(split, "--split-max-tensors", "80", parts.model(), "part").status == 0
    hub = ".cache/huggingface/hub/models--maker--tiny"
    machine.install(parts.model(), f"{hub}/snapshots/abc/tiny-BF16.gguf").write_text("another")
    machine.install(parts.model(), f"{hub}/snapshots/abc/tiny-F16.gguf")
    (machine.root / hub / "refs").mkdir()
    (machine.root / hub / "refs/main").write_text("abc")

    by_variable = scan(machine, env={"LLAMA_ARG_MODEL": "part-00001-of-00002.gguf"})["model"]
    assert by_variable["status"] == "ok" and by_variable["bytes"] >= parts.model().stat().st_size
    downloaded = scan(machine, "-hf", "maker/tiny:f16")["model"]
    assert (downloaded["name"], downloaded["status"]) == ("tiny-F16.gguf", "ok")
    assert (
        "--lora names no file"
        in scan(machine, "-m", parts.model(), "--lora", "x")["model"]["summary"]
    )
    assert "not been downloaded" in scan(machine, "-hf", "maker/other")["model"]["summary"]


@pytest.mark.parametrize("how", ["option", "no-server", "config"])
def test_a_model_that_is_not_checked_is_said_to_be(machine, how):
    machine.ggml("cuda", GOOD)
    if how == "no-server":
        (machine.root / "bin/llama-server").unlink()
    if how == "config":
        (machine.root / "config/llama.cpp").mkdir()
        (machine.root / "config/llama.cpp/config.ini").write_text("log-file = mine.log\n")
    options = ["--no-model-check"] * (how == "option")
    report = scan(machine, "-m", parts.model(), options=options)
    assert (report["model"]["status"], report["model"]["attempts"]) == ("untested", [])
    assert ("was not checked" in report["notices"][-1]["text"]) == (how != "option")
    assert machine.used("llama-server") == set()


def test_a_server_that_cannot_start_is_no_fault_of_the_model(machine):
    machine.ggml("cuda", GOOD)
    server = machine.root / "bin/llama-server"
    server.write_bytes(server.read_bytes().replace(b"libmtmd.so", b"libgone.so"))
    machine.generate(ON_GOOD, names="was not checked: its server lacks a library")


def test_a_plugin_that_kills_is_withheld_from_the_check_too(machine):
    machine.ggml("cuda", GOOD)
    machine.ggml("hexagon", "name=Npu,fault=enumerate:segv")
    machine.generate(ON_GOOD, names="answers correctly")


def test_a_check_that_every_launch_must_repeat_says_so(machine):
    machine.ggml("cuda", GOOD)
    command = "env", "--", machine.program, "-m", parts.model()
    said = machine.gpuvet(*command, env={"GPUVET_CACHE_DIR": "/proc/none"}).said
    assert sum("set GPUVET_CACHE_DIR" in line for line in said) == 1, said
