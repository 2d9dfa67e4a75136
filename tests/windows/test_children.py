"""However a driver fails, only its child is lost, and the failure is put into words."""

from windows_pc import events, windows_path

from rig.report import chosen, driver


def test_each_kind_of_death_is_named(pc):
    words = {
        "fail-fast": "fail-fast (0xC0000409)",
        "segv": "access violation (0xC0000005)",
        "missing": "a DLL is missing (0xC0000135)",
        "exit0": "exit status 0",
    }
    for fault in words:
        pc.opencl_driver(fault, f"platforms={fault}")
    pc.opencl_driver("incomplete", needs_absent_dll=True)
    pc.opencl_driver("early", "load=fail-fast")
    pc.opencl_driver("damaged").write_bytes(b"MZ, and no more")
    pc.opencl_driver("noisy", "platforms=noise")

    report = pc.scan()

    for fault, detail in words.items():
        found = driver(report, f"{fault}.dll")
        assert (found["status"], found["stage"]) == ("crashed", "enumerate")
        assert detail in found["detail"]
    assert driver(report, "incomplete.dll")["status"] == "error"
    assert "missing (0xC0000135)" in driver(report, "incomplete.dll")["detail"]
    early = driver(report, "early.dll")
    assert (early["status"], early["stage"]) == ("crashed", "load")
    assert driver(report, "damaged.dll")["status"] == "error"
    assert chosen(report) == {"opencl noisy"}


def test_a_dll_that_a_scanner_holds_up_is_waited_for(pc):
    pc.opencl_driver("large", "load=scanned")

    assert chosen(pc.scan()) == {"opencl large"}


def test_a_child_has_a_job_and_nothing_to_show(pc):
    library = pc.opencl_driver("card", "platforms=curious")

    pc.scan()

    assert set(events(library)) == {"load", "compute", "job", "no-dialogs", "hidden-console"}


def test_ctrl_c_ends_the_survey_and_its_children(pc):
    pc.opencl_driver("stalled", "platforms=hang")
    command = pc.exe, "run", "--", "cmd", "/c", "mkdir", "started"

    pc.run(pc.tool, "console", "screen", pc.tool, "interrupt", r"drivers\stalled.dll.log", *command)

    assert "status C000013A" in pc.screen()
    assert not (pc.folder / "started").exists()
    assert pc.processes_end("--probe-child")


def test_a_stalled_child_is_ended_and_a_busy_one_is_not(pc):
    pc.opencl_driver("stalled", "platforms=hang")
    pc.opencl_driver("slow", "platforms=busy")

    report = pc.scan("--timeout", "3")

    assert driver(report, "stalled.dll")["status"] == "timeout"
    assert driver(report, "slow.dll")["status"] == "ok"
    assert pc.processes_end("--probe-child")


def test_a_daemon_neither_holds_up_the_scan_nor_outlives_it(pc):
    library = pc.opencl_driver("parent", "platforms=daemon")

    report = pc.scan(env={"FAULT_DAEMON": f"{windows_path(pc.tool)} sleep"})

    assert driver(report, "parent.dll")["status"] == "ok"
    assert "daemon" in events(library)
    assert pc.processes_end("sleep")


def test_the_users_check_goes_through_cmd(pc):
    pc.opencl_driver("card")
    tool = f'"{windows_path(pc.tool)}"'

    assert chosen(pc.scan("--check", f"{tool} exit 0")) == {"opencl card"}
    assert chosen(pc.scan("--check", f"{tool} exit 0 && {tool} exit 3")) == set()


def test_results_are_cached_until_the_driver_changes(pc):
    library = pc.opencl_driver("card")
    first = pc.scan()
    starts = len(events(library))

    assert chosen(pc.scan()) == chosen(first) == {"opencl card"}
    assert len(events(library)) == starts > 0

    pc.opencl_driver("card", "platforms=segv")
    library.write_bytes(library.read_bytes() + b"a new version")
    assert driver(pc.scan(), "card.dll")["status"] == "crashed"


def test_the_cache_is_in_local_app_data_and_can_be_cleared(pc):
    library = pc.opencl_driver("card")
    del pc.env["GPUVET_CACHE_DIR"]
    pc.scan()
    starts = len(events(library))
    assert list(pc.wine.prefix.glob("drive_c/users/*/AppData/Local/gpuvet/*"))

    assert pc.gpuvet("cache", "clear").status == 0
    pc.scan()
    assert len(events(library)) == 2 * starts
