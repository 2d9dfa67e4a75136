"""A repeat launch probes nothing, and no change or damage makes it wrong."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from rig import compile_library, need_program, runtimes, slight
from rig.background import eventually
from rig.report import driver, route
from rig.slight import loads

CARD = "name=Card,uuid=a0,pci=0000:03:00.0"


def probed(machine, *options, env=None):
    machine.scan(*options, env=env)
    return loads(machine)


def entries(machine):
    return sorted(machine.root.glob("cache/trials/*.trial"))


def touch(path):
    """The smallest change: one nanosecond."""
    time = path.stat().st_mtime_ns + 1
    os.utime(path, ns=(time, time))


def importing_driver(machine):
    """A driver that needs libpart.so, which it looks for in parts/ after the library path."""
    part = compile_library("part.c", name="libpart.so")
    flags = "-DIMPORTS", f"-L{part.parent}", "-lpart", "-Wl,-rpath,$ORIGIN/../parts", "-ldl"
    slight.add(machine, "needy", built=compile_library("fault_cl_icd.c", *flags))
    return part


@pytest.fixture
def pair(machine):
    slight.add(machine, "one")
    slight.add(machine, "two")
    assert probed(machine) == ["one", "two"]
    return machine


def test_a_repeat_launch_starts_no_child_and_has_the_same_plan(machine):
    machine.vulkan("sound", CARD)
    machine.vulkan("broken", "name=Bad", driver="fault=instance:segv")
    command = "run", "--", "env"
    first = machine.gpuvet(*command)
    assert loads(machine)
    trace = machine.root / "trace"
    strace = need_program("strace"), "-f", "-e", "trace=process", "-o", trace
    second = machine.execute(*strace, machine.executable, *command)
    kept = "; this verdict was kept from an earlier run, so add --fresh to try again"
    assert (second.out, second.err.replace(kept, "")) == (
        first.out,
        first.err,
    ) and kept in second.err
    assert loads(machine) == []
    assert "clone" not in trace.read_text() and "fork" not in trace.read_text()


def test_free_memory_is_never_served_from_the_cache(machine):
    machine.ggml("hip", "name=Card,pci=0000:03:00.0")
    options = "--for", machine.program
    assert machine.scan(*options)["devices"][0]["free_bytes"]
    (device,) = machine.scan(*options)["devices"]
    assert device["free_bytes"] is None
    assert all(attempt["cached"] for attempt in device["routes"][0]["attempts"])


def test_only_a_changed_or_added_driver_is_probed_again(pair):
    touch(pair.root / "drivers/one.so")
    assert probed(pair) == ["one"]
    touch(pair.root / "vendors/two.icd")
    assert probed(pair) == ["two"]
    slight.add(pair, "three")
    assert probed(pair) == ["three"]
    assert probed(pair) == []


def test_the_programs_ggml_counts(machine):
    machine.plugin_build()
    (machine.root / "bin/libggml-vulkan.so").unlink()
    base = machine.root / "lib/libggml-base.so.0"
    machine.install(base.resolve(), "lib/libggml-base.so.0")
    hip = machine.ggml("hip", CARD)
    machine.ggml("cuda", "name=Other,uuid=b0,pci=0000:04:00.0")

    def checked_anew():
        routes = (d["routes"][0] for d in machine.scan("--for", machine.program)["devices"])
        return {route["api"] for route in routes if not route["attempts"][0]["cached"]}

    assert [checked_anew(), checked_anew()] == [{"cuda", "hip"}, set()]
    touch(hip)
    assert checked_anew() == {"hip"}
    touch(base)
    assert checked_anew() == {"cuda", "hip"}


def test_naming_another_vulkan_driver_leaves_the_first_alone(machine):
    machine.vulkan("first", "name=First,uuid=a0")
    assert probed(machine) == ["First"]
    machine.vulkan("second", "name=Second,uuid=b0")
    cached = {d["name"]: d["routes"][0]["attempts"][0]["cached"] for d in machine.scan()["devices"]}
    assert cached == {"First": True, "Second": False}
    assert loads(machine)
    machine.broken_layer()
    assert set(probed(machine)) == {"First", "Second"}


def test_libraries_that_a_driver_loads_count(machine):
    part = machine.install(importing_driver(machine), "parts/libpart.so")
    (machine.root / "mine").mkdir()
    machine.env["LD_LIBRARY_PATH"] = str(machine.root / "mine")
    assert probed(machine) == ["needy"]
    touch(part)
    assert probed(machine) == ["needy"]
    (machine.root / "mine/unrelated").touch()
    assert probed(machine) == []
    machine.install(part, "mine/libpart.so")
    assert probed(machine) == ["needy"]


def test_mending_what_a_driver_imports_is_noticed(machine):
    sound = importing_driver(machine)
    (machine.root / "parts").mkdir()
    assert driver(machine.scan(), "needy.so")["status"] in ("error", "unsupported")
    machine.install(compile_library("part.c", "-DBROKEN"), "parts/libpart.so")
    assert driver(machine.scan(), "needy.so")["status"] == "crashed"
    assert driver(machine.scan(), "needy.so")["attempts"][0]["cached"]
    machine.install(sound, "parts/libpart.so")
    assert driver(machine.scan(), "needy.so")["status"] == "no-devices"


@pytest.mark.parametrize(
    ("link", "before", "after"),
    [("parts/libpart.so", "../old/libpart.so", "../new/libpart.so"), ("parts", "old", "new")],
)
def test_a_link_that_is_turned_from_a_broken_import_is_noticed(machine, link, before, after):
    machine.install(importing_driver(machine), "new/libpart.so")
    machine.install(compile_library("part.c", "-DBROKEN"), "old/libpart.so")
    link = machine.root / link
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(before)
    assert driver(machine.scan(), "needy.so")["status"] == "crashed"
    link.unlink()
    link.symlink_to(after)
    assert driver(machine.scan(), "needy.so")["status"] == "no-devices"


def test_a_file_s_permissions_count(machine):
    part = machine.install(importing_driver(machine), "parts/libpart.so")
    assert probed(machine) == ["needy"]
    part.chmod(0o600)
    assert probed(machine) == ["needy"]


def test_a_driver_replaced_while_it_is_probed_is_not_kept(machine):
    library = slight.add(machine, "waiting", "gate")
    scan = machine.start(machine.executable, "scan", stdout=subprocess.DEVNULL)
    assert eventually(machine.events)
    touch(library)
    (machine.root / "open").touch()
    assert scan.wait(60) == 0
    assert entries(machine) == []


def test_variables_count_if_they_can_matter(pair):
    assert (
        probed(pair, env={"EDITOR": "ed", "LLAMA_ARG_MAIN_GPU": "1", "NVIDIA_API_KEY": "x"}) == []
    )
    assert probed(pair, env={"POCL_DEVICES": ""}) == ["one", "two"]
    assert probed(pair) == []


def test_another_build_of_gpuvet_starts_anew(pair):
    pair.executable = pair.install(pair.executable, "bin/gpuvet")
    assert probed(pair) == ["one", "two"]
    touch(pair.executable)
    assert probed(pair) == ["one", "two"]


@pytest.fixture
def pretending(machine):
    """See circumstances.c."""
    machine.env["LD_PRELOAD"] = str(compile_library("circumstances.c", "-ldl"))
    return machine


CARD_FOLDER = "sys/bus/pci/devices/0000:03:00.0"


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({"proc/sys/kernel/random/boot_id": "second"}, {}),
        ({}, {"PRETEND_SLEPT": 2}),
        ({}, {"PRETEND_GROUP": 44}),
        ({"sys/bus/pci/devices/0000:04:00.0/class": "0x030200"}, {}),
        ({f"{CARD_FOLDER}/device": "0x7550"}, {}),
        ({f"{CARD_FOLDER}/uevent": "DRIVER=vfio-pci"}, {}),
    ],
    ids=["boot", "resume", "group", "added card", "other card", "other kernel driver"],
)
def test_another_state_of_the_machine_starts_anew(pretending, files, env):
    def write(files):
        for name, text in files.items():
            path = pretending.root / "system" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    write({"proc/sys/kernel/random/boot_id": "first", f"{CARD_FOLDER}/class": "0x030000"})
    slight.add(pretending, "one")
    assert [probed(pretending), probed(pretending)] == [["one"], []]
    write(files)
    assert [probed(pretending, env=env), probed(pretending, env=env)] == [["one"], []]


def test_a_driver_that_lacked_its_linker_is_tried_again(machine):
    def status(**env):
        env = {"POCL_CACHE_DIR": machine.root / "pocl", **env}
        return machine.scan(env=env)["devices"][0]["routes"][0]["status"]

    machine.pocl()
    assert status(PATH=None) != "ok"
    assert status() == "ok"


def test_a_failure_under_a_tight_limit_is_not_held_against_the_driver(machine):
    slight.add(machine, "deep", "deep")
    limited = "sh", "-c", 'ulimit -s 256; exec "$0" scan --json', machine.executable
    assert driver(json.loads(machine.execute(*limited).out), "deep.so")["status"] == "crashed"
    assert driver(machine.scan(), "deep.so")["status"] == "no-devices"


@pytest.mark.parametrize(("code", "status"), [(2, "busy"), (46, "busy"), (800, "no-permission")])
def test_a_device_that_was_unavailable_is_tried_again(machine, code, status):
    library = runtimes.cuda(machine, f"{CARD},arch=90,context={code}")
    assert route(machine.scan(), "Card", "cuda")["status"] == status
    settings = library.with_name(f"{library.name}.conf")
    settings.write_text(settings.read_text().replace(f",context={code}", ""))
    assert route(machine.scan(), "Card", "cuda")["status"] == "ok"


def test_a_kept_timeout_says_how_to_try_again(machine):
    slight.add(machine, "stuck", "hang")
    first, second = (machine.gpuvet("run", "--timeout=0.5", "--", "true") for _ in range(2))
    assert loads(machine) == ["stuck"]
    assert second.said == [
        f"{first.said[0]}; this verdict was kept from an earlier run",
        first.said[1],
    ]
    assert any("stuck.so" in line and "--fresh" in line for line in second.said)


def test_a_timeout_is_kept_until_the_user_is_more_patient(machine):
    slight.add(machine, "stuck", "hang")
    assert probed(machine, "--timeout", "0.8") == ["stuck"]
    assert probed(machine, "--timeout", "0.8") == []
    assert probed(machine, "--timeout", "0.5") == []
    assert probed(machine, "--timeout", "1") == ["stuck"]


def test_fresh_rewrites_what_was_kept(machine):
    settings = slight.add(machine, "one").with_suffix(".so.conf")
    machine.scan()
    settings.write_text(settings.read_text().replace("plain", "tell"))
    assert driver(machine.scan(), "one.so")["status"] == "no-devices"
    machine.scan("--fresh")
    assert driver(machine.scan(), "one.so")["status"] == "crashed"


def test_a_users_check_depends_on_what_it_names(machine):
    machine.vulkan("sound", CARD)
    script, runs = machine.root / "my check.sh", machine.root / "runs"
    script.write_text("true\n")

    def ran(**options):
        runs.write_text("")
        machine.gpuvet("scan", "--check", f"echo >> {runs}; sh '{script}'", **options)
        return bool(runs.read_text())

    assert ran()
    assert not ran()
    touch(script)
    assert ran()
    assert ran(env={"PATH": "/bin:/usr/bin:/elsewhere"})
    assert ran(cwd=machine.root / "tmp")


def test_twenty_launches_at_once_probe_once(machine):
    slight.add(machine, "one", "nap")
    slight.add(machine, "two", "tell")
    command = machine.executable, "env"
    launches = [machine.start(*command, stdout=subprocess.PIPE) for _ in range(20)]
    outputs = {launch.communicate(timeout=120)[0] for launch in launches}
    assert len(outputs) == 1 and b"OCL_ICD_VENDORS" in outputs.pop()
    together = loads(machine)
    machine.gpuvet("env", "--fresh")
    assert together == loads(machine)


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stopped_or_killed_launch_blocks_no_other(machine, how):
    slight.add(machine, "waiting", "gate")
    first = machine.start(machine.executable, "scan", stdout=subprocess.DEVNULL)
    assert eventually(machine.events)
    first.send_signal(how)
    (machine.root / "open").touch()
    result = machine.gpuvet("scan", "--json", limit=60)
    assert driver(json.loads(result.out), "waiting.so")["status"] == "no-devices"


def replace_with_pipe(path):
    path.unlink()
    os.mkfifo(path)


DAMAGE = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-30]),
    "verdict": lambda path: path.write_bytes(path.read_bytes().replace(b'"crashed"', b'"ok"     ')),
    "empty": lambda path: path.write_bytes(b""),
    "huge": lambda path: os.truncate(path, 1 << 32),
    "folder": lambda path: (path.unlink(), path.mkdir()),
    "loop": lambda path: (path.unlink(), path.symlink_to(path)),
    "writable": lambda path: path.chmod(0o666),
    "open folder": lambda path: path.parent.chmod(0o777),
    "pipe": replace_with_pipe,
    "no folder": lambda path: (shutil.rmtree(path.parent), path.parent.touch()),
}
if os.geteuid() == 0:
    DAMAGE["foreign"] = lambda path: os.chown(path, 12345, 12345)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_costs_only_time(machine, damage):
    slight.add(machine, "one", "tell")
    assert probed(machine) == ["one"]
    DAMAGE[damage](*entries(machine))
    assert driver(machine.scan(), "one.so")["status"] == "crashed"
    assert loads(machine) == ["one"]


def test_one_drivers_entry_does_not_pass_for_anothers(pair):
    one, two = entries(pair)
    first, second = one.read_bytes(), two.read_bytes()
    one.write_bytes(second)
    two.write_bytes(first)
    assert probed(pair) == ["one", "two"]


@pytest.mark.parametrize("replace", [os.mkfifo, os.mkdir])
def test_damaged_lock_files_cost_nothing(pair, replace):
    for entry in entries(pair):
        entry.unlink()
        replace(f"{entry}.lock")
        replace(f"{entry}.pulse")
    assert [probed(pair), probed(pair)] == [["one", "two"], []]


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize("trouble", ["PRETEND_FULL", "PRETEND_FROZEN"])
def test_a_full_or_read_only_cache_still_hides_a_bad_driver(pretending, trouble, warm):
    good = slight.add(pretending, "good")
    slight.add(pretending, "bad")
    if warm:
        pretending.scan()
    slight.add(pretending, "bad", "tell")
    pretending.env[trouble] = str(pretending.root / "cache")
    for _ in range(2):
        loads(pretending)
        result = pretending.gpuvet("run", "--", "sh", "-c", 'cat "$OCL_ICD_VENDORS"/*')
        assert (result.status, result.out) == (0, f"{good}\n")
        assert "bad" in loads(pretending)
    assert not list(pretending.root.glob("cache/**/*.tmp"))


def test_a_cache_that_cannot_be_written_fails_no_launch(machine):
    slight.add(machine, "one")
    full = machine.execute("sh", "-c", 'ulimit -f 1; exec "$0" run -- true', machine.executable)
    assert full.status == 0
    assert machine.gpuvet("run", "--", "true", env={"GPUVET_CACHE_DIR": "/proc/none"}).status == 0
    assert not list(machine.root.glob("cache/trials/*.tmp"))


def test_the_cache_is_private(pair):
    for path in [pair.root / "cache", *pair.root.glob("cache/**/*")]:
        assert path.stat().st_mode & 0o077 == 0, path


def test_old_entries_and_drafts_are_pruned(pair):
    folder = pair.root / "cache/trials"
    old = [folder / name for name in ("0" * 16 + ".trial", "0" * 16 + ".trial.1.tmp", "notes")]
    for path in old:
        path.touch()
        os.utime(path, (0, 0))
    slight.add(pair, "three")
    pair.scan()
    assert [path.exists() for path in old] == [False, False, True]
    assert len(entries(pair)) == 3


def test_clearing_leaves_what_a_running_program_needs(pair):
    slight.add(pair, "three", "tell")
    vendors = pair.gpuvet("run", "--", "printenv", "OCL_ICD_VENDORS").out.strip()
    assert vendors.startswith(str(pair.root / ".local/state/gpuvet/files"))
    shown = json.loads(pair.gpuvet("cache", "show", "--json").out)
    assert shown["folder"] == str(pair.root / "cache")
    assert all(trial["order"]["drivers"] for trial in shown["trials"])
    assert len(shown["trials"]) == len(entries(pair)) >= 2
    assert pair.gpuvet("cache", "clear").status == 0
    assert entries(pair) == []
    assert os.listdir(vendors)


def test_clearing_during_launches_fails_none(machine):
    good = slight.add(machine, "good")
    slight.add(machine, "bad", "tell")
    machine.start("sh", "-c", 'while "$0" cache clear; do sleep 0.01; done', machine.executable)
    for _ in range(10):
        result = machine.gpuvet("run", "--", "sh", "-c", 'cat "$OCL_ICD_VENDORS"/*')
        assert (result.status, result.out) == (0, f"{good}\n")
    assert loads(machine).count("bad") > 1


def test_a_cache_that_others_may_write_is_explained(machine):
    slight.add(machine, "one")
    (machine.root / "cache").mkdir()
    (machine.root / "cache").chmod(0o775)
    for command in ["run", "--", "true"], ["cache", "show"]:
        result = machine.gpuvet(*command)
        assert "others may write to it" in " ".join((result.out + result.err).split())


def test_a_cache_that_is_not_in_use_is_not_said_to_be_cleared(machine):
    (machine.root / "cache").mkdir()
    assert machine.gpuvet("cache", "clear").status == 0
    (machine.root / "cache").chmod(0o777)
    result = machine.gpuvet("cache", "clear")
    assert result.status == 1 and "GPUVET_CACHE_DIR" in result.err
