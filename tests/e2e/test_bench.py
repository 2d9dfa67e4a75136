"""gpuvet bench, through a real llama-server. tests/unit/test_speed.c judges who wins."""

import json
import shutil

import jsonschema
import pytest

from rig import REPOSITORY, parts, runtimes

A, B = "0000:03:00.0", "0000:0e:00.0"
GOOD, BAD = f"name=Good,pci={A}", f"name=Bad,pci={B}"
DELAY_MS = 33


@pytest.fixture
def machine(machine):
    del machine.env["GPUVET_MODEL_CHECK"]
    machine.env.update(LLAMA_ARG_THREADS="1", MKL_NUM_THREADS="1")
    machine.llama("llama-server")
    return machine


def bench(machine, *words):
    result = machine.gpuvet("bench", "--json", *words)
    assert result.status == 0, result.err
    return json.loads(result.out)["benches"], result.said


def speed(row, key):
    return row[key]["millitokens_per_second"] / 1000


def test_a_slow_second_card_is_left_out_until_the_bench_is_void(machine):
    plugin = machine.ggml("cuda", GOOD, f"{BAD},async={DELAY_MS}")
    command = "--", machine.llama("llama-server"), "-m", parts.model(), "-c", "128"
    for _ in range(3):  # on a loaded machine the runs may vary too much
        (result,), said = bench(machine, "--compute=gpu", *command)
        if "vary" not in result["choice"]:
            break
    both, good, bad = result["sets"]
    assert [row["name"] for row in result["sets"] if row["is_chosen"]] == ["Good (cuda)"]
    assert both["is_usual"] and {row["correct"] for row in result["sets"]} == {"yes"}
    # Each token waits for that delay, and a whole prompt only once.
    assert speed(bad, "generation") < 1000 / DELAY_MS < speed(bad, "prompt")
    assert min(row[key]["runs"] for row in (good, bad) for key in ("prompt", "generation")) >= 3
    assert sum("tokens a second" in line for line in said) == 3

    bench(machine, "--compute=gpu", "--device=Good", *command)
    assert machine.gpuvet("cache", "clear").status == 0
    machine.generate({f"cuda {A}"}, ["--require-gpu"], names="as fast as Good (cuda) + Bad (cuda)")

    def chosen(*options):
        plan = machine.scan(*options)
        return [device["name"] for device in plan["devices"] if device["selected"]]

    record = machine.record(*command)
    jsonschema.validate(record, json.loads((REPOSITORY / "docs/record.schema.json").read_text()))
    assert parts.model().name not in json.dumps(record)
    assert chosen("--replay", "record.json") == ["Good"]
    unchecked = "--no-model-check", *command
    assert chosen(*unchecked) == ["Good"]
    assert chosen("--device=Bad", *unchecked) == ["Bad"]
    assert chosen(*unchecked, "-m", parts.model("q4_0")) == ["Good", "Bad"]
    plugin.touch()
    assert chosen(*unchecked) == ["Good", "Bad"]


def test_two_builds_stand_side_by_side_and_a_busy_card_is_not_kept(machine):
    runtimes.cuda(machine, f"name=G|`x`,pci={A},mem=8192,busy=80")
    machine.ggml("cuda", f"name=G|`x`,pci={A}")
    (machine.root / "plain").mkdir()
    plain = shutil.copy(machine.llama("llama-server"), machine.root / "plain")
    command = "--", "bin/llama-server", "-m", parts.model(), "-c", "128", "--", plain
    result = machine.gpuvet("bench", "--markdown", "--quick", *command)
    assert result.status == 0, result.err
    rows = [line.split(" | ") for line in result.out.splitlines() if line.startswith("| `")]
    assert [
        (row[0].split("/")[-2], row[1].removesuffix(" **chosen**"), row[2]) for row in rows
    ] == [
        ("bin", "`` G\\|`x` (cuda) ``", "yes"),
        ("bin", "`the CPU`", "yes"),
        ("plain", "`the CPU`", "yes"),
    ]
    assert "busy with other work: other programs kept it working 80% of the time" in result.out
    assert str(machine.root) not in result.out
    forgotten = machine.gpuvet("forget", "speeds").err
    assert "plain/llama-server" in forgotten and "bin/llama-server" not in forgotten


def test_an_embedding_model_has_only_a_prompt_rate(machine):
    machine.ggml("hip", GOOD)
    card = machine.root / f"system/sys/bus/pci/devices/{A}"
    card.mkdir(parents=True)
    files = {"class": "0x030000", "vendor": "0x1002", "device": "0x7550", "gpu_busy_percent": "2"}
    for name, text in {**files, "uevent": "DRIVER=amdgpu"}.items():
        (card / name).write_text(f"{text}\n")
    options = "-m", parts.model(), "--embedding", "--pooling", "mean", "-ub", "64"
    (result,), _ = bench(machine, "--compute=gpu", "--", "bin/llama-server", *options)
    (row,) = result["sets"]
    assert row["prompt"]["tokens"] <= 64 and "generation" not in row
    assert result["is_kept"] and not result["remarks"], "the card's load was not read"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "name a program"),
        ("-- true", 2, "cannot run a model through true"),
        ("-- bin/llama-server", 2, "is given no model"),
        ("-- bin/llama-server -m gone.gguf", 2, "-m names no file that exists"),
        ("--json --markdown -- bin/llama-server", 2, "not both"),
        ("-- bin/llama-server -m bin/llama-server", 1, "could not be timed anywhere"),
    ],
)
def test_what_cannot_be_timed_is_refused(machine, words, status, message):
    result = machine.gpuvet("bench", *words.split())
    assert result.status == status and message in result.err
    assert not list(machine.root.rglob("*.lesson"))
