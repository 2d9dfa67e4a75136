"""`gpuvet env` in PowerShell for Linux, and in Wine's cmd."""

import shutil

from rig import conda_prefix, need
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


def test_cmd_keeps_any_value_as_text_or_is_not_given_it(machine):
    wine = need(shutil.which("wine"), "Wine")
    env = earlier_plan({**AWKWARD, **CONTROLS, "GONE": None})
    edits = machine.gpuvet("env", "--shell", "cmd", env=env)
    assert "CONTROLS holds a control character" in edits.err
    (machine.root / "edits.cmd").write_bytes(edits.out.encode() + b"@set >seen\r\n")

    env |= {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    try:
        assert machine.execute(wine, "cmd", "/c", "edits.cmd", env=env).status == 0
    finally:
        machine.execute("wineserver", "--kill", env=env)  # the one of this machine's home folder
    listing = (machine.root / "seen").read_text(errors="replace").replace("\n", "\0")
    wanted = {**AWKWARD, "CONTROLS": "edited", "GONE": None}
    assert variables_in(listing, wanted) == wanted
    assert not (machine.root / "pwned").exists()
