"""The command line: its grammar, its exit statuses, and where options come from."""

import graphlib
import json
import os
import subprocess

import pytest

from rig import REPOSITORY

FIRST = "name=First,pci=0000:03:00.0,mem=16384"
SECOND = "name=Second,pci=0000:04:00.0,mem=8192"
THIRD = "name=Third,pci=0000:05:00.0,mem=4096"


@pytest.fixture(scope="module")
def shared(new_machine):
    machine = new_machine()
    machine.ggml("hip", FIRST, SECOND, THIRD)
    return machine


def chosen(machine, *options, env=None):
    report = machine.scan("--for", machine.program, *options, env=env)
    return [device["name"] for device in report["devices"] if device["selected"]]


def settings(folder, content, name="settings.ini"):
    """Write a file of the user's, and return the variables under which it counts."""
    path = folder / "gpuvet" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"XDG_CONFIG_HOME": folder}


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("scna", 2, 'did you mean "scan"'),
        ("llama-server -m x", 2, "gpuvet run -- PROGRAM"),
        ("-- true", 2, "gpuvet run -- PROGRAM"),
        ("--jsno", 2, "did you mean --json"),
        ("-json", 2, "did you mean --json"),
        ("--api vulcan", 2, '--api: "vulcan" is not an API; did you mean "vulkan"'),
        ("--api --json", 2, "--api needs a value"),
        ("--fresh=perhaps", 2, "neither yes nor no"),
        ("scan llama-server", 2, "--for"),
        (
            "bench llama-server -m x --port 1",
            2,
            '"llama-server" is one word too many for bench; put --',
        ),
        ("explain llama-server -m x", 2, "gpuvet explain -- PROGRAM OPTION"),
        ("explain python app.py", 2, "put -- in front of a program"),
        ("explain -- ./start.sh", 2, "name a program with --for"),
        ("run --device RX 9070 XT -- true", 125, "quote a value that has spaces"),
        ("run --deep false -- true", 125, "--deep=no"),
        ("run -m x", 125, "gpuvet run -- PROGRAM OPTION"),
        ("scan --model gemma3", 2, "add --for"),
        ("scan --markdown", 2, "it goes with explain"),
        ("scan --for no-such-program", 2, "no-such-program"),
        ("scan --replay no-such-record", 2, "no-such-record"),
        ("env --shell fihs", 2, 'did you mean "fish"'),
        ("record", 2, "gpuvet record FILE"),
        ("record no-such-folder/file", 1, "cannot write no-such-folder/file"),
        ("cache claer", 2, 'did you mean "clear"'),
        ("run", 125, "PROGRAM"),
        ("--timeout x run true", 125, "--timeout"),
        ("--jsno run echo started", 125, "--json"),
        ("run --replay record.json -- true", 125, "--replay"),
        ("run --require-gpu -- echo started", 125, "require-gpu"),
        ("env --require-gpu", 1, "require-gpu"),
        ("run -- no-such-program", 127, "no-such-program"),
        ("run -- /etc/passwd", 126, "/etc/passwd"),
        ("run -- ./bin", 126, "./bin"),
    ],
)
def test_mistakes_are_named(machine, line, status, words):
    result = machine.gpuvet(*line.split())
    assert (result.status, result.out) == (status, "")
    assert words in result.said[-1]
    assert result.said == result.err.splitlines()


def test_a_script_with_windows_line_endings_is_not_called_missing(machine):
    (script := machine.root / "start.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    script.chmod(0o755)
    result = machine.gpuvet("run", "-q", "--", script)
    assert result.status == 127 and "line endings" in result.err


def test_a_record_replaces_only_a_record(machine):
    (model := machine.root / "model.gguf").write_bytes(b"GGUF")
    assert machine.gpuvet("record", model).status == 2 and model.read_bytes() == b"GGUF"
    assert [machine.gpuvet("record", "report.txt").status for _ in range(2)] == [0, 0]


def test_the_programs_options_are_its_own(machine):
    result = machine.gpuvet("-q", "run", "printf", "%s|", "--help", "--", "-q")
    assert result == (0, "--help|--|-q|", "")
    assert machine.gpuvet("run", "-q", "env", "--", "echo", "started") == (0, "started\n", "")


def test_quiet_keeps_errors_and_verbose_adds_detail(shared):
    def said(*options):
        return shared.gpuvet(
            "env", "--for", shared.program, "--exclude", "Second,Gone", *options
        ).said

    assert said("--quiet") == []
    assert set() < set(said()) < set(said("--verbose"))
    assert "First" in said("--quiet", "--device", "Fourth")[0]


@pytest.mark.parametrize(("command", "status"), [("--help", 1), ("scan", 1), ("check", 3)])
def test_a_full_disk_is_noticed(machine, command, status):
    with open("/dev/full", "w") as full:
        process = machine.start(machine.executable, command, stdout=full, stderr=subprocess.PIPE)
    assert b"cannot write the output" in process.communicate()[1]
    assert process.returncode == status


def test_repeated_lists_add_up(shared):
    assert chosen(shared, "--exclude", "First", "--exclude=Third") == ["Second"]


def test_command_line_beats_variables_beat_settings(shared, tmp_path):
    env = settings(tmp_path, "device = Third\n")
    assert chosen(shared, env=env) == ["Third"]
    env["GPUVET_DEVICE"] = "Second"
    assert chosen(shared, env=env) == ["Second"]
    assert chosen(shared, "--device", "First", env=env) == ["First"]
    assert chosen(shared, "--device=", env=env) == ["First", "Second", "Third"]


def test_a_switch_can_be_turned_off_again(machine):
    env = settings(machine.root / "config", "require-gpu = yes\n")
    assert machine.gpuvet("run", "true", env=env).status == 125
    assert machine.gpuvet("run", "--no-require-gpu", "true", env=env).status == 0
    assert machine.gpuvet("run", "true", env={**env, "GPUVET_REQUIRE_GPU": "0"}).status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_settings_as_windows_saves_them(shared, tmp_path, encoding):
    text = '; Voilà\r\n Max_Devices = 1 \r\nEXCLUDE="First"\r\n'
    assert chosen(shared, env=settings(tmp_path, text.encode(encoding))) == ["Second"]


def test_bad_settings_start_nothing(machine):
    env = settings(machine.root / "config", "deep = yes\n\ntimeout = soon\n")
    result = machine.gpuvet("run", "touch", "started", env=env)
    assert result.status == 125
    assert 'settings.ini:3: timeout: "soon"' in result.err
    assert not (machine.root / "started").exists()
    assert machine.gpuvet("cache", "clear", env=env).status == 0


def test_a_huge_file_is_refused_unread(machine):
    path = machine.root / "huge.ini"
    path.touch()
    os.truncate(path, 2**40)
    result = machine.gpuvet("rules", path)
    assert result.status == 2
    assert "16 MiB" in result.err


DENIAL = "[no-{0}]\napi = rocm\ndevice = {0}\ndeny = route\nreason = it smokes\nsource = the lab\n"


def test_the_users_rules_take_effect_from_every_place(shared, tmp_path):
    env = settings(tmp_path, DENIAL.format("First"), "rules.ini")
    assert chosen(shared, env=env) == ["Second", "Third"]
    settings(tmp_path, DENIAL.format("Second"), "rules/lab.ini")
    settings(tmp_path, "not a rule", "rules/lab.ini.bak")
    assert chosen(shared, env=env) == ["Third"]
    extra = tmp_path / "extra.ini"
    extra.write_text("[no-first]\ndisabled = yes\n")
    assert chosen(shared, "--rules", extra, env=env) == ["First", "Third"]
    assert "it smokes" in shared.gpuvet("explain", "--for", shared.program, env=env).out


def test_rules_lists_and_validates(machine):
    path = machine.root / "my.ini"
    path.write_text("\n" + DENIAL.format("X"))
    rules = json.loads(machine.gpuvet("rules", "--json", "--rules", path).out)["rules"]
    assert rules[0]["file"] is None
    assert rules[-1] == {
        "name": "no-x",
        "file": str(path),
        "line": 2,
        "if": {"api": ["hip"], "device": ["X"]},
        "then": {"deny": ["route"]},
        "reason": "it smokes",
        "source": "the lab",
    }
    assert "HIP_LAUNCH_BLOCKING=1" in machine.gpuvet("rules").out
    assert machine.gpuvet("rules", path).out.endswith("Valid: 1 rule.\n")
    path.write_text(DENIAL.format("X").replace("device", "devise"))
    result = machine.gpuvet("rules", path)
    assert result.status == 2
    assert f'{path}:3: "devise"' in result.err


def test_cache_shows_and_clears(machine):
    machine.ggml("hip", FIRST + ",fault=wrong")
    machine.scan("--for", machine.program)
    shown = machine.gpuvet("cache", "show").out
    assert str(machine.root / "cache") in shown
    assert any("wrong-result" in line and "libggml-hip.so" in line for line in shown.splitlines())
    assert machine.gpuvet("cache", "clear").status == 0
    assert json.loads(machine.gpuvet("cache", "--json").out)["trials"] == []


def test_no_files_of_the_command_call_each_other_in_a_circle(machine):
    def names(path, option):
        return {
            line.split()[-1] for line in machine.execute("nm", "-g", option, path).out.splitlines()
        }

    folder = machine.executable.parent / "CMakeFiles/gpuvet.dir/src/cli"
    objects = [folder / f"{source.name}.o" for source in (REPOSITORY / "src/cli").glob("*.c")]
    owners = {name: path.name for path in objects for name in names(path, "--defined-only")}
    calls = {path.name: {owners[n] for n in names(path, "-u") if n in owners} for path in objects}
    assert "grammar.c.o" in calls["arguments.c.o"]
    graphlib.TopologicalSorter(calls).prepare()  # raises CycleError
