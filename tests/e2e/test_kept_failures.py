"""A failure that has passed stops counting, and one that has not is not forgotten."""

import pytest

from rig import compile_library, runtimes, slight
from rig.odd import odd_backend
from rig.report import driver
from rig.slight import loads

CARD = "name=Card,uuid=a0,pci=0000:03:00.0"


def mend(library, old, new):
    """Change how a driver behaves, in a file that gpuvet does not know of."""
    settings = library.with_name(f"{library.name}.conf")
    assert old in settings.read_text()
    settings.write_text(settings.read_text().replace(old, new))


@pytest.fixture
def status_after(machine):
    """The status of one.so when so many seconds have passed, and whether it was loaded."""
    machine.env["LD_PRELOAD"] += f":{compile_library('shifted_clocks.c', '-ldl')}"

    def status(seconds):
        found = driver(machine.scan(env={"LATER": seconds}), "one.so")
        return found["status"], bool(loads(machine))

    return status


def test_a_failure_is_tried_again_at_growing_intervals(machine, status_after):
    library = slight.add(machine, "one", "tell")
    assert [status_after(0), status_after(0)] == [("crashed", True), ("crashed", False)]
    assert status_after(200) == ("crashed", True)
    mend(library, "tell", "plain")
    assert status_after(400) == ("crashed", False)
    assert status_after(900) == ("no-devices", True)


def test_a_clock_that_jumps_back_pins_no_failure(machine, status_after):
    library = slight.add(machine, "one", "tell")
    assert status_after(100000) == ("crashed", True)
    mend(library, "tell", "plain")
    assert status_after(0) == ("no-devices", True)


def test_what_a_driver_prints_does_not_matter(machine):
    slight.add(machine, "one", "full")
    machine.scan()
    assert loads(machine) == ["one"]
    assert driver(machine.scan(), "one.so")["status"] == "crashed"
    assert loads(machine) == []


@pytest.mark.parametrize("fault", ["fault=instance:error", "fault=instance:segv"])
def test_require_gpu_refuses_only_on_new_trials(machine, fault):
    command = "run", "--require-gpu", "--", "true"
    machine.vulkan("card", CARD, driver=fault)
    counts = []
    for _ in range(2):
        assert machine.gpuvet(*command).status == 125
        counts.append(len(loads(machine)))
    assert counts[0] == counts[1] > 0
    mend(machine.root / "card.so", f"{fault},", "")
    assert machine.gpuvet(*command).status == 0
    assert loads(machine)
    assert machine.gpuvet(*command).status == 0
    assert loads(machine) == []


def test_a_named_device_that_was_not_listed_is_looked_for_again(machine):
    machine.vulkan("card", CARD)
    command = "run", "--device", "Late", "--", "true"
    assert machine.gpuvet(*command).status != 0
    mend(machine.root / "card.so", CARD, f"{CARD}\nname=Late,uuid=b0,pci=0000:04:00.0")
    assert machine.gpuvet(*command).status == 0


@pytest.mark.parametrize(
    ("driver_fault", "card_fault", "options"),
    [("init=100", "", []), ("", "kernel=719", ["--device", "Card"])],
)
def test_a_kept_verdict_is_called_so(machine, driver_fault, card_fault, options):
    runtimes.cuda(machine, f"{CARD},arch=90,{card_fault}", driver=driver_fault)
    for command in ["run", *options, "--", "true"], ["scan", *options]:
        first, second = (
            machine.gpuvet(command[0], "--fresh", *command[1:]),
            machine.gpuvet(*command),
        )
        assert "kept" not in first.out + first.err
        assert "kept" in second.out + second.err and "--fresh" in second.out + second.err


def test_a_deeper_failure_outlives_trials_that_lack_its_check(machine):
    def outcome(*options):
        (route,) = machine.scan("--for", machine.program, *options)["devices"][0]["routes"]
        return route["status"], route["attempts"][0]["cached"]

    plugin = odd_backend(machine, "name=Card,wrong=q5_K")
    assert outcome() == ("ok", False)
    assert outcome("--deep") == ("wrong-result", False)
    assert outcome() == ("wrong-result", True)
    assert machine.gpuvet("check", "--for", machine.program).status == 0
    assert outcome() == ("wrong-result", True)
    assert outcome("--fresh") == ("wrong-result", False)
    mend(plugin, ",wrong=q5_K", "")
    assert outcome("--fresh") == ("ok", False)
    assert outcome("--deep") == ("ok", True)
