"""A record holds nothing private, fits its schema, and replays to the same plan."""

import json
import re

import jsonschema
import pytest

from rig import REPOSITORY, slight

SCHEMA = json.loads((REPOSITORY / "docs/record.schema.json").read_text())
GOOD, BAD = "9f31c2aa7be04d11a5e6000c29d4f7b3", "9f3107e51c6a49d2b8f0aa5e13c7d964"
PRIVATE = {
    "USER": "marguerite",
    "HOSTNAME": "larkspur.example.org",
    "SLIGHT_SAYS": f"Marguerite on larkspur has {GOOD.upper()}",
    "CUDA_CACHE_PATH": "/scratch/marguerite2/onlarkspur",
    "NVIDIA_API_KEY": "hunter2",
    "CUDA_VISIBLE_DEVICES": "GPU-9f3107,GPU-9f31c2aa-7b",
}


@pytest.fixture(scope="module")
def recorded(new_machine):
    machine = new_machine()
    machine.env.update(PRIVATE)
    machine.ggml(
        "cuda",
        f"name=Good,pci=0000:03:00.0,uuid={GOOD}",
        f"name=Bad,pci=0000:04:00.0,uuid={BAD},fault=mulmat:abort",
    )
    machine.vulkan("second", f"name=Bad,pci=0000:04:00.0,uuid={BAD},fault=device:segv")
    machine.opencl("third", f"name=Good,pci=0000:03:00.0,uuid={GOOD}")
    slight.add(machine, "teller", "tell")
    machine.record("--for", machine.program)
    machine.text = (machine.root / "record.json").read_text()
    return machine


def decisions(report):
    devices = [
        (d["id"], d["selected"], [(r["api"], r["status"], r["selected"]) for r in d["routes"]])
        for d in report["devices"]
    ]
    drivers = [(d["api"], d["status"], d["hidden"]) for d in report["drivers"]]
    return devices, drivers, sorted(report["env"]), report["rehearsed"]


def test_nothing_private_is_left(recorded):
    for private in "marguerite", "larkspur", "hunter2", "9f31c2", "9f3107", str(recorded.root):
        assert private not in recorded.text.lower()
    assert re.search(r"user\d? on host has [0-9A-F]{32}", recorded.text)


def test_a_replay_gives_the_same_plan_and_loads_nothing(recorded):
    live = recorded.scan("--for", recorded.program)
    assert [device["name"] for device in live["devices"] if device["selected"]] == ["Good"]
    recorded.log.unlink()
    replayed = recorded.scan("--replay", "record.json", env=dict.fromkeys(PRIVATE))
    assert decisions(replayed) == decisions(live)
    assert recorded.events() == []


def closed(schema):
    """The schema allows keys that later versions add; today's output must need none of that."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return {**copy, "additionalProperties": False} if "properties" in copy else copy


def test_the_schema_describes_real_output(recorded):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    jsonschema.validate(json.loads(recorded.text), closed(SCHEMA))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(recorded.text.replace('"crashed"', '"sad"')), SCHEMA)


def test_the_schema_knows_every_key():
    shapes = (REPOSITORY / "src/model/shapes.c").read_text()
    fields = re.findall(r"FIELD\((\w+), (\w+), (\w+)", shapes)
    named = set(re.findall(r'"(\w+)":', json.dumps(SCHEMA)))
    written = {
        key
        for owner, key, kind in fields
        if owner not in ("briefing", "report") and kind != "INLINE"
    }
    assert len(written) > 50
    private = {"server", "companions", "files", "parsers", "lister"}  # sent only to a child
    assert written - named == private


def in_other_case(text):
    text = re.sub(r'"(\w+)":', lambda key: f'" {key[1].upper()}":', text)
    return re.sub(
        r'(API|STATUS|UUID|PCI|OS)": "(.*)"', lambda m: f'{m[1]}": " {m[2].upper()}"', text
    )


SAVED = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "case and spaces": lambda text: in_other_case(text).encode(),
    "edited": lambda text: ("// cut short\n" + text.replace("\n  ]", ",\n  ]")).encode(),
    "unknown keys": lambda text: text.replace('"api":', '"later": [{}], "api":').encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_records_as_people_save_them(recorded, how):
    path = recorded.root / "saved.json"
    path.write_bytes(SAVED[how](recorded.text))
    assert recorded.scan("--replay", path) == recorded.scan("--replay", "record.json")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', r" format: 2 is newer"),
        ('"crashed"', '"sad"', r' trials\[\d+\]\S*\.status: "sad" is not a known word'),
        ('"pci": "0000:03:00.0"', '"pci": "$(id)"', r" \S+\]\.pci: .* is not a PCI address"),
        ('"index": 0', '"index": 4096', r" \S+\]\.index: must be from"),
        ('"index": 0', '"index" 0', r"LINE: not valid JSON"),
    ],
)
def test_a_bad_record_is_refused_with_file_place_and_cause(recorded, old, new, cause):
    path = recorded.root / "bad.json"
    path.write_text(recorded.text.replace(old, new, 1))
    line = recorded.text[: recorded.text.index(old)].count("\n") + 1
    result = recorded.gpuvet("scan", "--replay", path)
    assert result.status == 2
    assert re.search("bad.json:" + cause.replace("LINE", str(line)), result.err)


def shell(machine, line):
    return machine.execute("/bin/sh", "-c", line, machine.executable)


@pytest.mark.parametrize("line", ["cat record.json | {}", "{} < record.json"])
def test_a_record_is_replayed_from_standard_input(recorded, line):
    result = shell(recorded, line.format('"$0" scan --json --replay -'))
    assert json.loads(result.out) == recorded.scan("--replay", "record.json")


@pytest.mark.parametrize("line", ["true | {}", "{} < /dev/null", "yes | {}"])
def test_bad_standard_input_is_named(recorded, line):
    result = shell(recorded, line.format('"$0" scan --replay -'))
    assert result.status == 2
    assert "gpuvet: standard input: " in result.err


def filled(place, item):
    """A record of nearly 16 MiB, which repeats `item` at the @ in `place`."""
    items = ",".join([item] * (16_000_000 // (len(item) + 1)))
    return '{"format":1,"inventory":{"os":"linux"' + place.replace("@", items)


def trial(members):
    return '{"order":{"action":"list"' + members + "}"


HOSTILE = {
    "empty trials": lambda: filled('},"trials":[@]}', "{}"),
    "empty adapters": lambda: filled(',"adapters":[@]}}', "{    }"),
    "numbers": lambda: filled('},"later":[@]}', "0"),
    "brackets": lambda: "[" * 16_000_000,
    "sightings": lambda: filled(
        '},"trials":[@]}',
        trial('},"sightings":[' + ",".join(['{"api":"a","name":""}'] * 1024) + "]"),
    ),
    "texts": lambda: filled(
        '},"trials":[@]}', trial(',"withheld":[' + ",".join(['"abc"'] * 8192) + "]}")
    ),
}


@pytest.mark.parametrize("shape", HOSTILE)
def test_a_hostile_record_takes_memory_in_proportion(recorded, shape):
    (recorded.root / "hostile.json").write_text(HOSTILE[shape]())
    result = shell(recorded, 'ulimit -v 400000; exec "$0" scan --replay hostile.json')
    assert result.status in (0, 2) and "memory" not in result.err, result.err


def test_a_plan_is_not_taken_for_a_record(recorded):
    path = recorded.root / "plan.json"
    path.write_text(json.dumps(recorded.scan("--replay", "record.json")))
    assert "gpuvet record FILE" in recorded.gpuvet("scan", "--replay", path).err
