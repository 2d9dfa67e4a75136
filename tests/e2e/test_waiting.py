"""Children that hang wait together, and a launch waits only for what it needs."""

import json
import os
import subprocess
import time

from rig import compile_library, runtimes, slight
from rig.background import eventually
from rig.report import driver
from rig.slight import loads

# It takes the lowest priority on one processor, and is busy until the file "open" appears.
MEEK_DRIVER = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
__attribute__((constructor)) static void start(void) {
    cpu_set_t one = {0};
    CPU_SET(PROCESSOR, &one);
    sched_setaffinity(0, sizeof one, &one);
    setpriority(PRIO_PROCESS, 0, 19);
    (void)!write(open("/proc/self/autogroup", O_WRONLY), "19", 2);
    creat("starving", 0600);
    while (access("open", F_OK)) continue;
}
"""


def test_any_number_of_children_wait_together(machine):
    for number in range(60):
        slight.add(machine, f"d{number}", "gate")
    scan = machine.start(machine.executable, "scan", "--timeout", "100", stdout=subprocess.DEVNULL)
    assert eventually(lambda: len(machine.events()) == 60)
    (machine.root / "open").touch()
    assert scan.wait(60) == 0
    assert len(loads(machine)) == 60


def test_a_timeout_is_waited_for_once_and_a_spin_is_told_apart(machine):
    slight.add(machine, "stuck", "hang")
    machine.opencl("spinner", driver="fault=platforms:spin")
    trials = machine.record("--timeout", "1", "--busy-timeout", "0.5")["trials"]
    ends = [(trial["status"], trial.get("spun", False)) for trial in trials]
    assert ends == [("timeout", True), ("timeout", False)]
    assert loads(machine).count("stuck") == 1


def test_a_starved_child_is_not_condemned(machine):
    processor = min(os.sched_getaffinity(0))
    source = machine.root / "meek.c"
    source.write_text(MEEK_DRIVER)
    slight.add(machine, "meek", built=compile_library(source, f"-DPROCESSOR={processor}"))
    rival = machine.start("taskset", "-c", processor, "sh", "-c", "while :; do :; done")
    command = machine.executable, "scan", "--json", "--timeout", "0.5", "--busy-timeout", "0.5"
    scan = machine.start(*command, stdout=subprocess.PIPE)
    assert eventually((machine.root / "starving").exists)
    time.sleep(1.5)
    (machine.root / "open").touch()
    rival.kill()
    assert driver(json.loads(scan.communicate(timeout=120)[0]), "meek.so")["status"] != "timeout"


def test_a_long_computation_is_put_down_to_the_compiler(machine):
    runtimes.cuda(machine, "name=Slow,kernel=gate")
    log = machine.root / "log"
    with log.open("w") as errors:
        scan = machine.start(machine.executable, "scan", "--timeout=100", stderr=errors)
    assert eventually(lambda: "(computing); a driver can take minutes" in log.read_text())
    (machine.root / "open").touch()
    assert scan.wait(60) == 0


def test_a_log_is_told_once_what_is_awaited_and_no_other_launch_waits(machine):
    slight.add(machine, "waiting", "gate")
    log = machine.root / "log"
    with log.open("w") as errors:
        first = machine.start(machine.executable, "run", "--timeout=100", "true", stderr=errors)
    assert eventually(machine.events)
    # The same program and variables, but by now other drivers.
    (machine.root / "vendors/waiting.icd").unlink()
    slight.add(machine, "other")
    assert machine.gpuvet("run", "--timeout=100", "true", limit=60).status == 0
    assert eventually(lambda: "still waiting for waiting.so (loading)\n" in log.read_text())
    time.sleep(0.3)
    (machine.root / "open").touch()
    assert first.wait(60) == 0
    assert log.read_text().count("still waiting") == 1
    assert all(path.suffix == ".trial" for path in machine.root.glob("cache/trials/*"))
