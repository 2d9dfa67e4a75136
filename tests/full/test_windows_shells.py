"""`gpuvet env` in PowerShell for Linux. tests/windows has cmd."""

from rig import conda_prefix, docs
from rig.report import BAD, GOOD
from rig.shells import AWKWARD, CONTROLS, UNICODE, earlier_plan, variables_in


def powershell(machine, script, env=None):
    pwsh = conda_prefix("powershell", "powershell") / "bin/pwsh"
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = {**(env or {}), **offline, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    return machine.execute(pwsh, "-NoProfile", "-Command", script, env=env)


def test_the_line_in_the_docs_hides_a_bad_card(machine):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort", GOOD)
    docs.fit_out(machine).program.rename(machine.root / "bin/llama-server.exe")
    (line,) = docs.commands("powershell")
    result = powershell(machine, f"{line}; llama-server.exe --list-devices")
    assert (result.status, "Good" in result.out, "Bad" in result.out) == (0, True, False), result


def test_powershell_keeps_any_value_as_text(machine):
    values = {**AWKWARD, **UNICODE, **CONTROLS, "GONE": None}
    script = f"& '{machine.executable}' env -q --shell powershell | Invoke-Expression; env -0 >seen"
    result = powershell(machine, script, earlier_plan(values))
    assert (result.status, result.err) == (0, "")
    assert variables_in((machine.root / "seen").read_bytes().decode(), values) == values
    assert not (machine.root / "pwned").exists()
