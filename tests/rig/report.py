"""Reading `gpuvet scan --json`, and device lines that many tests use."""

from pathlib import Path

A, B, C = "0000:03:00.0", "0000:0e:00.0", "0000:21:00.0"
GOOD = f"name=Good,uuid=a0,pci={A},mem=16384"
BAD = f"name=Bad,uuid=b0,pci={B},mem=16384"
THIRD = f"name=Third,uuid=c0,pci={C},mem=16384"


def only(items, what):
    items = list(items)
    assert len(items) == 1, f"{len(items)} of {what}: {items}"
    return items[0]


def device(report, name):
    return only((d for d in report["devices"] if d["name"] == name), name)


def route(report, name, api):
    return only((r for r in device(report, name)["routes"] if r["api"] == api), f"{name}/{api}")


def driver(report, file_name):
    drivers = report["drivers"]
    return only((d for d in drivers if Path(d["library"]).name == file_name), file_name)


def chosen(report):
    """The selected routes, as {"vulkan Good"}."""
    return {
        f"{r['api']} {d['name']}" for d in report["devices"] for r in d["routes"] if r["selected"]
    }


def routes(report):
    """Each device's best route, by the device's name."""
    return {device["name"]: device["routes"][0] for device in report["devices"] if device["routes"]}


def verdicts(report):
    """(status, failed check) of each device's best route."""
    return {name: (route["status"], route.get("check")) for name, route in routes(report).items()}
