"""What scan, explain and record print, for people."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import termios
import unicodedata

import pytest

from rig import runtimes

HOSTILE = "Evil\033[2J ` ``` <img src=x> @all \u202e$(id)"
LONG = "超级显卡" * 3 + "X" * 24


@pytest.fixture(scope="module")
def troubled(new_machine):
    machine = new_machine()
    machine.ggml(
        "hip",
        "name=Good Card,pci=0000:03:00.0,mem=16384",
        "name=Bad iGPU,type=igpu,pci=0000:0e:00.0,fault=mulmat:abort",
        f"name={HOSTILE},pci=0000:04:00.0,fault=wrong",
        f"name={LONG},pci=0000:05:00.0,mem=0",
    )
    machine.vulkan("dying", "name=Unseen", driver="fault=load:segv")
    machine.env["GPUVET_FOR"] = str(machine.program)
    return machine


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def start_on_terminal(machine, *arguments, width=100, env=None):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, width, 0, 0))
    env = {"TERM": "xterm", **(env or {})}
    process = machine.start(machine.executable, *arguments, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    return process, ours


def read_terminal(terminal, until=None):
    seen = b""
    while not (until and until in seen) and select.select([terminal], [], [], 120)[0]:
        try:
            seen += os.read(terminal, 4096)
        except OSError:  # the other side is closed
            os.close(terminal)
            break
    return seen.decode(errors="replace")


def test_no_gpu_gets_a_plain_answer(machine):
    result = machine.gpuvet()
    assert (result.status, result.err) == (0, "")
    assert result.out == "No accelerator or driver was found, so a program would use the CPU.\n"
    assert "Install your GPU's driver" in " ".join(machine.gpuvet("explain").out.split())


def test_the_table(troubled):
    result = troubled.gpuvet()
    assert (result.status, result.err) == (0, "")
    assert re.search(
        r"^\* Good Card +discrete +16 GiB +pci-0000:03:00.0\n  \* hip +ok", result.out, re.M
    )
    assert re.search(r"^  Bad iGPU +integrated .*\n    hip +crashed", result.out, re.M)
    assert re.search(r"vulkan +crashed +dying.so", result.out)
    assert "gpuvet explain" in result.out
    assert max(map(columns, result.out.splitlines())) <= 80


def test_colour_and_width_follow_the_terminal(troubled):
    troubled.scan()
    coloured = read_terminal(start_on_terminal(troubled)[1])
    plain = read_terminal(start_on_terminal(troubled, env={"NO_COLOR": "1"})[1])
    assert "\033[31mcrashed\033[0m" in coloured
    assert re.sub(r"\033\[\d+m", "", coloured) == plain
    narrow = read_terminal(start_on_terminal(troubled, width=60, env={"TERM": "dumb"})[1])
    assert max(map(columns, narrow.splitlines())) <= 60


@pytest.mark.parametrize("line", ["scan -v", "scan --json", "explain -v", "check", "env"])
def test_names_stay_text(troubled, line):
    result = troubled.gpuvet(*line.split())
    shown = result.out + result.err
    assert "Evil" in shown
    assert not re.search("[\033\u202e]", shown)


def test_a_long_wait_is_shown_and_can_be_interrupted(machine):
    machine.vulkan("stuck", "name=Stuck", driver="fault=load:hang")
    process, terminal = start_on_terminal(machine, "--timeout", "100")
    assert "waiting for" in read_terminal(terminal, until=b"stuck.so")
    process.send_signal(signal.SIGINT)
    assert read_terminal(terminal).endswith(" \r")
    assert process.wait() == -signal.SIGINT


def test_explain_tells_what_was_tried(troubled):
    told = troubled.gpuvet("explain").out
    assert all(name in told for name in ["Good Card", "Bad iGPU", "dying.so", "Next step", "Tried"])
    assert "HIP_VISIBLE_DEVICES=" in told
    assert re.search(r"^ +\| .*MUL_MAT", told, re.M)


@pytest.mark.parametrize("name", ["bad igpu", "0e:00.0", "00000000:0E:00.0", "pci-0000:0e:00.0"])
def test_explain_one_device(troubled, name):
    told = troubled.gpuvet("explain", name).out
    assert re.findall(r"^\S.*", told, re.M) == ["Bad iGPU (pci-0000:0e:00.0)"]


def test_explain_says_when_the_program_s_ggml_was_not_found(troubled):
    script = troubled.root / "start.sh"
    script.write_text(f"#!/bin/sh\nexec {troubled.program}\n")
    script.chmod(0o755)
    for program, is_hinted in (script, True), (troubled.program, False):
        told = " ".join(troubled.gpuvet("explain", "--for", program).out.split())
        assert ("name that one with --for" in told) == is_hinted


def test_explain_says_when_no_program_was_checked(machine):
    runtimes.cuda(machine, "name=Card,pci=0000:03:00.0")
    assert "--for PROGRAM" in machine.gpuvet("explain").out.split("\n\n")[0]
    assert "--for PROGRAM" not in machine.gpuvet("explain", "--for", "true").out


def test_explain_a_driver_or_list_the_candidates(troubled):
    assert "SIGSEGV" in troubled.gpuvet("explain", "dying").out
    result = troubled.gpuvet("explain", "GeForce")
    assert (result.status, result.out) == (2, "")
    assert "Good Card (pci-0000:03:00.0)" in result.err


def test_markdown_keeps_untrusted_text_in_code(troubled):
    report = troubled.gpuvet("explain", "--markdown").out
    assert "<img src=x>" in report
    assert str(troubled.root) + "/bin" not in report
    assert re.search(r" /home/user\d*/bin/libggml-hip.so", report)
    # As in CommonMark, code ends at the first run of backticks that is long enough.
    prose = re.sub(r"^(`{3,})text\n.*?^ {0,3}\1`*$", "", report, flags=re.M | re.S)
    prose = re.sub(r"^#### (`+)(?!`).*?(?<!`)\1(?!`)", "", prose, flags=re.M)
    assert re.fullmatch(r"### Report from gpuvet [\d.]+\s*", prose)


def test_markdown_hides_the_home_however_it_is_spelt(troubled, tmp_path):
    (tmp_path / "link").symlink_to(troubled.root)
    for home in f"{troubled.root}/", tmp_path / "link":
        report = troubled.gpuvet("explain", "--markdown", env={"HOME": home}).out
        assert re.search(r" /home/user\d*/bin/libggml-hip.so", report)
        assert str(troubled.root) not in report


def test_markdown_names_no_uuid_user_or_host(machine):
    machine.vulkan("vk", "name=Card of alice on labbox,pci=0000:03:00.0,uuid=abcdef0123")
    env = {"USER": "alice", "HOSTNAME": "labbox"}
    plain, report = (machine.gpuvet("explain", *o, env=env).out for o in ([], ["--markdown"]))
    assert "Card of" in report
    for private in "abcdef01", "alice", "labbox":
        assert private in plain and private not in report


def test_markdown_breaks_no_line_inside_a_home_with_spaces(machine):
    home = machine.root / " ".join(["Hieronymus"] * 9)
    machine.ggml("hip", "name=Card,pci=0000:03:00.0", folder=f"{home.name}/bin")
    program = machine.install(machine.program, f"{home.name}/bin/llama-completion")
    (home / "lib").symlink_to(machine.root / "lib")
    report = machine.gpuvet("explain", "--markdown", "--for", program, env={"HOME": home}).out
    assert "libggml-hip.so" in report and "Hieronymus" not in report


def test_a_record_is_replayed_from_a_pipe(troubled):
    record = troubled.gpuvet("record", "-").out
    assert "* Good Card" in troubled.gpuvet("--replay", "-", stdin=record).out


def test_a_record_replays_to_the_same_verdicts(troubled, machine, tmp_path):
    def verdicts(report):
        return [(d["name"], d["selected"], d["routes"][0]["status"]) for d in report["devices"]]

    path = tmp_path / "record.json"
    path.write_text("an older record")
    assert troubled.gpuvet("record", path).status == 0
    assert (
        json.loads(troubled.gpuvet("record", "-").out).keys() == json.loads(path.read_text()).keys()
    )
    assert verdicts(machine.scan("--replay", path)) == verdicts(troubled.scan())
    assert "export HIP_VISIBLE_DEVICES=" in machine.gpuvet("env", "--replay", path).out
    assert machine.gpuvet("check", "--replay", path).status == 1


def test_writing_a_record_destroys_no_other_file(machine):
    kept, link = machine.root / "kept", machine.root / "link.json"
    kept.write_text("before\n")
    link.symlink_to(kept)
    assert machine.gpuvet("record", link).status == 0
    assert kept.read_text() == "before\n"
    machine.execute("sh", "-c", '"$0" record /dev/stdout >>kept', machine.executable)
    first, record = kept.read_text().split("\n", 1)
    assert first == "before"
    assert json.loads(record).keys() == json.loads(link.read_text()).keys()
