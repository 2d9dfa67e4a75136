"""`gpuvet env` in PowerShell for Linux. tests/windows has cmd."""

from rig import conda_prefix
from rig.shells import AWKWARD, CONTROLS, UNICODE, earlier_plan, variables_in


def test_powershell_keeps_any_value_as_text(machine):
    pwsh = conda_prefix("powershell", "powershell") / "bin/pwsh"
    values = {**AWKWARD, **UNICODE, **CONTROLS, "GONE": None}
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    script = f"& '{machine.executable}' env -q --shell powershell | Invoke-Expression; env -0 >seen"
    env = {**earlier_plan(values), **offline, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    result = machine.execute(pwsh, "-NoProfile", "-Command", script, env=env)
    assert (result.status, result.err) == (0, "")
    assert variables_in((machine.root / "seen").read_bytes().decode(), values) == values
    assert not (machine.root / "pwned").exists()
