"""`gpuvet run` must not be noticed by the program or by whoever started it."""

import random

import pytest
import windows_parts as parts
from windows_pc import OPENCL_KEY, shown, windows_path

from rig import shells
from rig.report import driver

AWKWARD = ["", " ", "a b", "\t", '"', '""', 'a"b c', "\\", "a b\\", '\\"', 'a\\\\"b', "*", "é文😀"]
SYNTAX = ["a&b", "|", "<in", ">out", "^", "(", "%PATH%", "%", "!PATH!", "a,b;c=d"]


def test_arguments_arrive_exactly(pc):
    arguments = [*AWKWARD, *SYNTAX, "line\nbreak", "--", "--json", "x" * 20000]

    assert shown(pc.gpuvet("run", "--", pc.tool, "show", *arguments)) == arguments


def test_random_arguments_arrive_exactly(pc):
    pick = random.Random(1)
    arguments = ["".join(pick.choices('a \t"\\^%*é😀', k=pick.randrange(9))) for _ in range(1000)]

    assert shown(pc.gpuvet("run", "--", pc.tool, "show", *arguments)) == arguments


def test_the_environment_and_the_streams_arrive(pc):
    values = {"Mixed_Case": "é文😀=x", "zebra": '"%a%"'}
    result = pc.gpuvet("run", "--", pc.tool, "get", *values, "UNSET", env=values)
    assert shown(result) == [*values.values(), None]

    assert pc.gpuvet("run", "--", pc.tool, "copy", stdin="input\n").out == "input\n"


@pytest.mark.parametrize("code", [0x103, 0xC0000409, 0xFFFFFFFF])
def test_the_whole_exit_code_comes_back(pc, code):
    assert pc.full_status(pc.exe, "run", "--", pc.tool, "exit", f"{code:x}") == code


def test_a_program_is_found_as_cmd_would(pc):
    pc.install(parts.tool(), "a; b/on-path.exe")
    path = f'"{windows_path(pc.folder / "a; b")}"'
    (pc.folder / "notes.txt").write_text("no program")

    assert pc.gpuvet("run", "--", "ON-PATH", "exit", "7", env={"WINEPATH": path}).status == 7
    assert pc.gpuvet("run", "--", "tool", "exit", "8", cwd=pc.tool.parent).status == 8
    assert pc.gpuvet("run", "--", "tools/tool", "exit", "9").status == 9
    assert pc.gpuvet("run", "--", "tool").status == 127
    assert pc.gpuvet("run", "--", ".\\notes.txt").status == 126
    (pc.folder / "damaged.exe").write_text("MZ, and no more")
    result = pc.gpuvet("run", "--", "damaged")
    assert result.status == 126 and "error 193" in result.err and "%1" not in result.err


def test_long_and_unicode_paths(pc):
    """Wine's CreateProcess takes no program whose own path is this long."""
    deep = pc.folder.joinpath(*["földer 文件 " + "x" * 50] * 5)
    program = pc.install(parts.tool(), "földer 文件 😀/prögram.exe")
    pc.env["GPUVET_CACHE_DIR"] = windows_path(deep / "cache")
    card = pc.install(parts.opencl_driver(), deep / "card.dll", "", "name=Card")
    pc.register(OPENCL_KEY, windows_path(card), 0)

    result = pc.gpuvet("run", "--", program, "show", deep)

    assert shown(result) == [windows_path(deep)]
    assert driver(pc.scan(), "card.dll")["status"] == "ok"
    assert list((deep / "cache").iterdir())
    assert pc.gpuvet("record", deep / "récord.json").status == 0
    assert driver(pc.scan("--replay", deep / "récord.json"), "card.dll")["status"] == "ok"


def test_ctrl_c_reaches_the_program_once_and_gpuvet_waits(pc):
    result = pc.run(pc.tool, "console", "screen", pc.exe, "run", "--", pc.tool, "count-interrupts")

    assert result.status == 41


def test_a_console_shows_unicode(pc):
    pc.opencl_driver("Карта-é")

    assert pc.run(pc.tool, "console", "screen", pc.exe, "scan").status == 0

    assert "Карта-é" in pc.screen()


def test_ending_gpuvet_ends_the_program(pc):
    assert pc.run(pc.tool, "kill", pc.exe, "run", "--", pc.tool, "sleep").status == 0

    assert pc.processes_end("sleep")


@pytest.fixture(params=["pass on.bat", "R&D.CMD"])
def script(pc, request):
    path = pc.folder / request.param
    path.write_text(f'@"{windows_path(pc.tool)}" %*\n@exit /b %errorlevel%\n', newline="\r\n")
    return path


def test_a_batch_files_arguments_stay_arguments(pc, script):
    attacks = ["&echo x>pwned", '"&echo x>pwned&"', '\\"&echo x>pwned', "!ATTACK!"]
    syntax = [word for word in SYNTAX if "%" not in word]
    arguments = [*attacks, *syntax, "", "a b", "a b\\", "é文", "plain"]
    env = {"ATTACK": '"&echo x>pwned&"'}

    result = pc.gpuvet("run", "--", script, "show", *arguments, env=env)

    assert not (pc.folder / "pwned").exists()
    assert shown(result) == arguments
    assert pc.gpuvet("run", "--", script, "exit", "2a").status == 42


def test_no_variable_is_expanded_on_the_way_to_a_batch_file(pc):
    """Wine's cmd, unlike Windows', expands what `%*` gives once more, inside the script."""
    script = pc.folder / "script.bat"
    script.write_text(f'@set ATTACK=inside\n@"{windows_path(pc.tool)}" %*\n', newline="\r\n")
    env = {"ATTACK": '"&echo x>pwned&"'}

    result = pc.gpuvet("run", "--", script, "show", "%ATTACK%", "a%attack%b", env=env)

    assert not (pc.folder / "pwned").exists()
    assert shown(result) in (["%ATTACK%", "a%attack%b"], ["inside", "ainsideb"])


def test_a_line_break_cannot_be_passed_to_a_batch_file(pc, script):
    result = pc.gpuvet("run", "--", script, "show", "a\necho x>pwned")

    assert result.status == 126 and "line break" in result.err
    assert not (pc.folder / "pwned").exists()


def test_cmd_keeps_any_value_from_env_as_text_or_is_not_given_it(pc):
    values = {**shells.AWKWARD, "GONE": None}
    env = shells.earlier_plan(values | shells.CONTROLS)
    edits = pc.gpuvet("env", "--shell", "cmd", env=env)
    assert "CONTROLS holds a control character" in edits.err
    show = f"@{windows_path(pc.tool)} get CONTROLS {' '.join(values)}\n"
    (pc.folder / "edits.cmd").write_text(edits.out + show, newline="\r\n")

    result = pc.run("cmd", "/c", "edits.cmd", env=env)

    assert shown(result) == ["edited", *values.values()]
    assert not (pc.folder / "pwned").exists()


def test_a_launcher_is_found_on_a_path_outside_the_code_page(pc):
    launcher = pc.install(parts.tool(), "文件/launcher.exe")
    env = {"WINEPATH": windows_path(launcher.parent)}

    result = pc.gpuvet("run", "--for", pc.tool, "--", "launcher", "exit", "7", env=env)

    assert result.status == 7, result.err


def test_reports_for_others_do_not_name_the_user(pc):
    library = pc.install(parts.opencl_driver(), "Users/José 李/card.dll", "platforms=segv")
    pc.register(OPENCL_KEY, windows_path(library), 0)
    # Wine sets the variable itself in the first process.
    as_user = pc.tool, "with", "USERPROFILE", library.parent, "--", pc.exe

    report = pc.run(*as_user, "explain", "--markdown").out
    pc.run(*as_user, "record", "survey.json")

    for text in report, (pc.folder / "survey.json").read_text():
        assert "card.dll" in text and "Jos" not in text
