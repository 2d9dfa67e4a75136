"""A file in the settings folder is read, or named in a warning, unless it was set aside."""

import pytest

RULE = '[mine]\ndevice = ["Good"]\ndeny = route\nreason = it smokes\nsource = the lab\n'
BAD_SETTING = "timeout = soon\n"


def rules_with(machine, files, *options):
    folder = machine.root / "kept"
    for name, text in files.items():
        path = (folder / "gpuvet" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return machine.gpuvet("rules", *options, env={"XDG_CONFIG_HOME": folder})


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["Settings.ini", "settings.ini.txt", "SETTINGS.INI.ini"])
def test_settings_are_read_as_editors_name_them(machine, name):
    assert f"{name}:1: timeout" in rules_with(machine, {name: BAD_SETTING}).err


def test_the_folder_is_read_in_any_case_and_a_second_one_is_named(machine):
    assert (
        "GPUVet/settings.ini:1" in rules_with(machine, {"../GPUVet/settings.ini": BAD_SETTING}).err
    )
    result = rules_with(machine, {"settings.ini": "", "../gpuvet.ini": ""})
    assert "GPUVet: gpuvet" in flat(result.err) and "gpuvet.ini: gpuvet" in flat(result.err)


@pytest.mark.parametrize("name", ["Rules.ini", "rules.ini.txt", "Rules/a.INI", "rules/a.ini.txt"])
def test_rules_are_read_as_editors_name_them(machine, name):
    result = rules_with(machine, {name: RULE})
    assert "it smokes" in result.out
    assert result.err == ""


@pytest.mark.parametrize(
    "name",
    ["setting.ini", "settings", "gpuvet.toml", "rules.d/a.ini", "rules/a.txt", "rules/a/b.ini"],
)
def test_other_names_get_a_warning(machine, name):
    result = rules_with(machine, {name: RULE})
    assert result.status == 0 and "it smokes" not in result.out
    assert f"gpuvet/{name.removesuffix('/a.ini').removesuffix('/b.ini')}: gpuvet" in flat(
        result.err
    )


def test_the_proper_name_wins_and_the_other_is_named(machine):
    files = {"settings.ini": "", "Settings.ini": BAD_SETTING}
    result = rules_with(machine, {**files, "rules/a.ini": "", "rules/a.ini.txt": RULE})
    assert result.status == 0 and "it smokes" not in result.out
    assert "Settings.ini: gpuvet" in flat(result.err) and "a.ini.txt: gpuvet" in flat(result.err)


def test_files_with_a_use_or_set_aside_get_no_warning(machine):
    aside = dict.fromkeys(["settings.ini.off", "rules.ini~", "rules/desktop.ini"], BAD_SETTING)
    result = rules_with(machine, {**aside, "settings.ini": "rules = lab.ini", "lab.ini": RULE})
    assert "it smokes" in result.out
    assert result.err == ""


def test_a_folder_that_an_option_names_is_treated_alike(machine):
    folder = machine.root / "lab"
    folder.mkdir()
    (folder / "a.conf").write_text(RULE)
    (folder / "b.ini").symlink_to("gone")
    warnings = flat(rules_with(machine, {}, "--rules", folder).err)
    assert "a.conf: gpuvet" in warnings and "b.ini: it leads to no file" in warnings


@pytest.mark.parametrize("device", ['["Good"]', "C3:00.0"])
def test_a_rule_denies_the_device_that_it_names(machine, device):
    machine.ggml("cuda", "name=Good,pci=0000:c3:00.0", "name=Other,pci=0000:04:00.0")
    (machine.root / "my.ini").write_text(RULE.replace('["Good"]', device))
    report = machine.scan("--for", machine.program, "--rules", "my.ini")
    assert [found["name"] for found in report["devices"] if found["selected"]] == ["Other"]
