"""What users may rely on in gpuvet's output, in a form that can be compared between releases."""

import json
import re
import shutil


def keys_in(value, path=""):
    """Each key's path and type, such as "devices[].name str". Keys under "env" are variables."""
    if isinstance(value, list):
        return {key for member in value for key in keys_in(member, f"{path}[]")}
    if isinstance(value, dict) and path != ".env":
        return {key for name, member in value.items() for key in keys_in(member, f"{path}.{name}")}
    return {path if value is None else f"{path} {type(value).__name__}"}


def words_of_help(machine):
    return re.findall(r"^  (?:-\w, )?([a-z]+(?=  )|--[a-z-]+)", machine.gpuvet("--help").out, re.M)


def rules_as_read(machine, release):
    result = machine.gpuvet("rules", "--json", *sorted(release.glob("rules/*.ini")))
    assert result.status == 0 and not result.said, result.err
    rules = json.loads(result.out)["rules"]
    return {rule["name"]: [rule.get("if"), rule.get("then")] for rule in rules if rule["file"]}


def replay(machine, release, settings=None):
    shutil.copytree(release / "rules", machine.root / "rules", dirs_exist_ok=True)
    if settings:
        machine.install(release / "settings" / settings, "config/gpuvet/settings.ini")
    return machine.scan("--replay", release / "record.json")


def choice(plan):
    masks = {name: value for name, value in plan["env"].items() if name != "GPUVET_ORIGINAL"}
    return [[device["name"] for device in plan["devices"] if device["selected"]], masks]
