"""Records of release 0.1 give the plans that they gave then, whatever the phrases."""

import json

import pytest

from rig import REPOSITORY

RECORDS = REPOSITORY / "tests/records"
SAVED = [json.loads(line) for line in (RECORDS / "saved-plans.jsonl").read_text().splitlines()]
NO_JIT = RECORDS / "h100-llama-no-jit.json"


def outline(plan):
    def route(found):
        return [found[key] for key in ("api", "status", "selected", "hidden")] + [
            found.get("label")
        ]

    edits = {name: value for name, value in plan["env"].items() if name != "GPUVET_ORIGINAL"}
    return {
        "drivers": [[driver["status"], driver["hidden"]] for driver in plan["drivers"]],
        "devices": [[d["id"], d["kind"], *map(route, d["routes"])] for d in plan["devices"]],
        # The path of a folder of .icd files depends on the machine.
        "env": {name: name == "OCL_ICD_VENDORS" or value for name, value in edits.items()},
        **{key: plan.get(key) for key in ("withheld", "command", "rehearsed")},
    }


def replay(machine, record, *options):
    (machine.root / "old.json").write_text(json.dumps(record))
    return machine.scan("--replay", "old.json", *options)


@pytest.fixture(scope="module")
def machine(new_machine):
    return new_machine()


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved["name"])
def test_a_saved_plan_stays(machine, saved):
    assert outline(replay(machine, saved["record"], *saved["options"])) == saved["plan"]


def with_edit(record, name, value):
    for trial in record["trials"]:
        if trial["order"]["action"] != "check":
            continue
        trial["order"].setdefault("edits", []).append({"name": name, "value": value})
        trial["order"]["edits"].sort(key=lambda edit: edit["name"])
    return record


def cuda_route(plan):
    route = plan["devices"][0]["routes"][0]
    return route["status"], route["selected"]


@pytest.mark.parametrize("name", ["SOME_LATER_SETTING", "CUDA_LAUNCH_BLOCKING", "ZE_AFFINITY_MASK"])
def test_a_crash_counts_though_its_order_had_one_more_variable(machine, name):
    record = with_edit(json.loads(NO_JIT.read_text()), name, "1")
    assert cuda_route(replay(machine, record)) == ("crashed", False)


def test_a_crash_counts_whichever_checks_found_it(machine):
    record = json.loads(NO_JIT.read_text())
    (crash,) = [trial for trial in record["trials"] if trial["order"]["action"] == "check"]
    sound = json.loads(json.dumps(crash))
    sound["sightings"][0]["status"] = "ok"
    sound["order"]["checks"] = ["brief", "common-operations"]
    crash["order"]["deep"] = True
    record["trials"].insert(0, sound)
    assert cuda_route(replay(machine, record)) == ("crashed", False)


@pytest.mark.parametrize("name", ["CUDA_LAUNCH_BLOCKING", "CUDA_VISIBLE_DEVICES"])
def test_a_pass_under_a_cure_or_a_mask_proves_nothing_without_it(machine, name):
    record = with_edit(json.loads((RECORDS / "h100-llama.json").read_text()), name, "1")
    routes = [route for device in replay(machine, record)["devices"] for route in device["routes"]]
    assert routes and all(route["status"] == "untested" for route in routes)
