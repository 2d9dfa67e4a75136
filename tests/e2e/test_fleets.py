"""`gpuvet check`, its metrics, and the examples for fleets."""

import re
import socket
import subprocess
import time
import urllib.request

import pytest

from rig import REPOSITORY, need_program
from rig.odd import odd_backend

EXAMPLES = REPOSITORY / "examples/fleet"
GOOD = "name=Good,pci=0000:03:00.0"
BAD = "name=Bad,pci=0000:04:00.0,fault=wrong"
IGPU = "name=iGPU,type=igpu,pci=0000:0e:00.0"


def check(machine, *options, env=None):
    result = machine.gpuvet("check", "--for", machine.program, *options, env=env)
    return result.status, result.out.splitlines()[0]


def test_healthy_devices_count_chosen_or_not(machine):
    machine.ggml("hip", GOOD, IGPU)
    assert check(machine, "--expect", 2) == (0, "OK: 2 usable accelerators")
    assert check(machine, "--expect", 3) == (1, "DEGRADED: 2 usable accelerators, 3 expected")


def test_a_failed_device_degrades_unless_left_out(machine):
    machine.ggml("hip", GOOD, BAD)
    status, line = check(machine)
    assert status == 1
    assert line.startswith("DEGRADED: 1 usable accelerator; Bad (pci-0000:04:00.0) through hip: ")
    assert check(machine, "--exclude", "Bad") == (0, "OK: 1 usable accelerator")
    assert check(machine, env={"HIP_VISIBLE_DEVICES": "0"}) == (0, "OK: 1 usable accelerator")


def test_a_limit_on_devices_is_for_programs_only(machine):
    machine.ggml("hip", GOOD, "name=Second,pci=0000:04:00.0")
    assert check(machine, "--expect", 2, env={"GPUVET_MAX_DEVICES": "1"})[0] == 0


def test_options_that_have_no_effect_are_named(machine):
    machine.ggml("hip", GOOD)
    options = "--for", machine.program, "--exclude", "Godo"
    said = machine.gpuvet("check", *options, env={"GPUVET_EXPECT": "8"}).err
    assert "Godo" in said and "GPUVET_EXPECT" in said


def test_a_hung_driver_is_waited_for_twice_and_keeps_no_other_check_from_running(machine):
    machine.ggml("hip", "name=Hung,pci=0000:04:00.0,fault=compute:hang", GOOD)
    machine.vulkan("stuck", "name=Unseen", driver="fault=instance:hang")
    result = machine.gpuvet("check", "--for", machine.program, "--timeout", 1, "--verbose")
    assert result.out.startswith("DEGRADED: 1 usable accelerator;"), result.err
    assert not any("again, alone" in line for line in result.said)
    assert sum("timeout in" in line for line in result.said) == 4, result.err
    assert (
        "the --check command"
        in check(machine, "--timeout", 1, "--exclude", "Hung", "--check", "false")[1]
    )


@pytest.mark.parametrize("finishes", [True, False])
def test_the_health_script_drains_a_node_whose_check_does_not_finish(machine, finishes):
    script = machine.install(EXAMPLES / "gpuvet-health", "gpuvet-health")
    for name, body in (
        ("check", "echo OK" if finishes else "exec sleep 60"),
        ("scontrol", "echo $*"),
    ):
        (machine.root / name).write_text(f"#!/bin/sh\n{body}\n")
        (machine.root / name).chmod(0o755)
    settings = f"gpuvet=./check scontrol=./scontrol limit={60 if finishes else 0.2}"
    script.with_suffix(".conf").write_text(settings)
    assert ("State=DRAIN" in machine.execute("sh", script).out) != finishes


def test_a_failed_driver_degrades_unless_left_out(machine):
    machine.ggml("hip", GOOD)
    machine.vulkan("dying", "name=Unseen", driver="fault=load:segv")
    status, line = check(machine)
    assert (status, "dying.so" in line) == (1, True)
    assert check(machine, "--api", "hip")[0] == 0


def test_a_driver_of_another_architecture_is_no_fault(machine):
    machine.vulkan("good", GOOD)
    machine.vulkan("narrow", "name=Unseen")
    with (machine.root / "narrow.so").open("r+b") as library:
        library.seek(18)  # ELF's e_machine
        library.write(b"\x16\x00")
    assert "unsupported" in [driver["status"] for driver in machine.scan()["drivers"]]
    assert machine.gpuvet("check").status == 0


def test_needing_a_remedy_degrades_until_it_is_in_place(machine):
    machine.ggml("hip", IGPU + ",fault=hostrace")
    status, line = check(machine)
    assert (status, line.endswith("works only with HIP_LAUNCH_BLOCKING=1")) == (1, True)
    assert check(machine, env={"HIP_LAUNCH_BLOCKING": "1"})[0] == 0


def test_a_broken_layer_degrades(machine):
    machine.vulkan("good", GOOD)
    machine.broken_layer()
    result = machine.gpuvet("check")
    assert (result.status, "VK_LAYER_TEST_fault" in result.out) == (1, True)


def test_nothing_usable(machine):
    assert check(machine) == (2, "CRITICAL: no usable accelerator")
    machine.ggml("hip", BAD)
    status, line = check(machine)
    assert (status, "Bad" in line) == (2, True)
    assert check(machine, "--api", "cuda") == (2, "CRITICAL: no usable accelerator")


def test_a_software_device_is_no_accelerator(machine):
    machine.vulkan("soft", "name=Soft,type=cpu")
    assert machine.gpuvet("check").status == 2
    assert machine.gpuvet("check", "--allow-software").status == 0


def test_the_cache_is_not_trusted(machine):
    library = machine.ggml("hip", GOOD)
    assert check(machine)[0] == 0
    # The card breaks, and no library changes.
    library.with_suffix(".so.conf").write_text(f"backend=hip\n{GOOD},fault=wrong\n")
    assert check(machine, "--no-fresh")[0] == 2


def test_probes_that_cannot_start_give_unknown(machine):
    machine.ggml("hip", GOOD)
    status, line = check(machine, env={"GPUVET_PROBE": machine.root / "missing"})
    assert (status, line.split()[0]) == (3, "UNKNOWN:")


@pytest.mark.parametrize("options", ["--expect many", "--expcet 2", "--json", "--api vulcan"])
def test_bad_usage_is_unknown_and_replaces_the_metrics(machine, options):
    path = machine.root / "gpuvet.prom"
    path.write_text("gpuvet_check_status 0\n")
    status, line = check(machine, *options.split(), "--prometheus", path)
    assert (status, line.split()[0]) == (3, "UNKNOWN:")
    assert "\ngpuvet_check_status 3\n" in path.read_text()


def test_metrics_that_cannot_be_written_give_unknown(machine):
    status, line = check(machine, "--prometheus", "missing/gpuvet.prom")
    assert (status, "cannot write missing/gpuvet.prom" in line) == (3, True)


def test_metrics_are_replaced_not_rewritten(machine):
    folder = machine.root / "textfiles"
    folder.mkdir()
    path = folder / "gpuvet.prom"
    path.write_text("old")
    with path.open() as reader:
        machine.execute(
            "sh", "-c", 'umask 077; "$0" check --prometheus "$1"', machine.executable, path
        )
        assert reader.read() == "old"
    assert "gpuvet_check_status 2" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o644
    assert list(folder.iterdir()) == [path]


def scrape(machine, folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    exporter = machine.start(
        need_program("prometheus-node-exporter"),
        f"--web.listen-address={address}",
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={folder}",
        stderr=subprocess.DEVNULL,
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        assert exporter.poll() is None
        try:
            return direct.open(f"http://{address}/metrics", timeout=60).read().decode()
        except OSError:
            time.sleep(0.1)
    pytest.fail("node_exporter never answered")


def test_node_exporter_serves_the_metrics(machine):
    machine.ggml("hip", 'name=Odd "} 1 \\ \033,pci=0000:03:00.0', BAD)
    path = machine.root / "gpuvet.prom"
    assert check(machine, "--expect", 2, "--prometheus", path)[0] == 1
    lint = machine.execute(need_program("promtool"), "check", "metrics", stdin=path.read_text())
    assert lint == (0, "", "")

    served = scrape(machine, machine.root).splitlines()
    assert {
        "node_textfile_scrape_error 0",
        "gpuvet_check_status 1",
        "gpuvet_usable_devices 1",
        "gpuvet_expected_devices 2",
        r'gpuvet_device_usable{id="pci-0000:03:00.0",kind="discrete",name="Odd \"} 1 \\ \\x1b"} 1',
        'gpuvet_device_usable{id="pci-0000:04:00.0",kind="discrete",name="Bad"} 0',
    } <= set(served)
    assert any(re.fullmatch(r"gpuvet_route_failed.*0000:04:00.0.*} 1", line) for line in served)

    names = set(re.findall(r"^# TYPE (\w+)", path.read_text(), re.M))
    names |= {"gpuvet_device_deaths", "gpuvet_device_set_aside"}  # test_deaths.py has those
    assert names == set(re.findall(r"`(gpuvet_\w+)`", (REPOSITORY / "docs/fleets.md").read_text()))
    assert set(re.findall(r"gpuvet_\w+", (EXAMPLES / "alerts.yml").read_text())) <= names


def test_the_alerting_rules_are_valid(machine):
    result = machine.execute(need_program("promtool"), "check", "rules", EXAMPLES / "alerts.yml")
    assert result.status == 0, result.err


def test_the_units_are_valid(machine):
    units = []
    for source in [*EXAMPLES.glob("*.service"), *EXAMPLES.glob("*.timer")]:
        units.append(machine.root / source.name)
        units[-1].write_text(source.read_text().replace("/usr/bin/gpuvet", str(machine.executable)))
    result = machine.execute(need_program("systemd-analyze"), "verify", "--man=no", *units)
    assert result.status == 0, result.err
    assert [unit.name for unit in units if unit.name in result.out + result.err] == []


def test_a_gpu_whose_memory_is_full_is_healthy(machine):
    odd_backend(machine, "name=Full,abort=CUDA error: out of memory", file="bin/libggml-cuda.so")
    assert check(machine, "--expect", 1) == (0, "OK: 1 usable accelerator (1 busy)")
