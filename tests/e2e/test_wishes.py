"""What the user names, wherever it is written: options, defaults, scripts and nested launches."""

import pytest

from rig import parts, runtimes, users
from rig.report import BAD, GOOD, THIRD, A, C, chosen


@pytest.fixture
def cards(machine):
    """ROCm0 is bad; ROCm1 and ROCm2 work."""
    machine.ggml("hip", f"{BAD},fault=mulmat:abort", GOOD, THIRD)
    return machine


def script(machine, text):
    path = machine.root / "start.sh"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_number_is_no_part_of_a_name(machine):
    machine.ggml("hip", "name=Radeon RX 9070,pci=0000:03:00.0")
    assert chosen(machine.scan("--for", machine.program, "--exclude", "0"))
    result = machine.gpuvet("--for", machine.program, "--device", "0")
    assert result.status == 2 and "not numbers" in result.err


def test_the_command_line_wins_over_a_stored_name(cards):
    options = "--for", cards.program
    named = *options, "--device", "Good"
    assert chosen(cards.scan(*named, env={"GPUVET_EXCLUDE": "Good"})) == {"hip Good"}
    stored = {"GPUVET_DEVICE": "Third", "GPUVET_EXCLUDE": "Good", "GPUVET_COMPUTE": "cpu"}
    assert chosen(cards.scan(*named, env=stored)) == {"hip Good"}
    assert not chosen(cards.scan(*named, "--exclude", "Good"))
    assert "refusal" not in cards.scan(*options, "--compute", "cpu", env={"GPUVET_REQUIRE_GPU": 1})
    assert not chosen(cards.scan(*options, "--compute", "cpu", env={"GPUVET_DEVICE": "Good"}))


def test_a_short_uuid_in_a_mask_reaches_other_apis(machine):
    runtimes.cuda(machine, f"name=Mine,pci={A},arch=90", f"name=Theirs,pci={C},arch=90")
    machine.vulkan("mine", f"name=Mine,pci={A},uuid=aaaaaaaa,vendor=0x10de")
    machine.vulkan("theirs", f"name=Theirs,pci={C},uuid=bbbbbbbb,vendor=0x10de")
    env = {"CUDA_VISIBLE_DEVICES": "GPU-aaa"}
    report = machine.scan("--api", "vulkan", "--for", users.native(machine), env=env)
    assert chosen(report) == {"vulkan Mine"}


def test_explain_knows_a_device_by_any_of_its_names(machine):
    machine.vulkan("radv", GOOD)
    machine.opencl("rocm", f"name=gfx1036,pci={A}")
    assert machine.gpuvet("explain", "gfx1036").out.startswith("Good (")


@pytest.mark.parametrize(
    ("arguments", "env", "uses"),
    [
        ("-sm none -mg 2", {}, [C]),
        ("-sm none -mg 1 -ts 1,1,1", {"HIP_VISIBLE_DEVICES": "0,2,1"}, [C]),
        ("-ts 0,1,1", {}, [A, C]),
        ("", {"LLAMA_ARG_TENSOR_SPLIT": "1,0,1"}, [C]),
        ("-sm none", {"HIP_VISIBLE_DEVICES": "0"}, []),
    ],
    ids=str,
)
def test_positions_mean_what_the_user_saw(cards, arguments, env, uses):
    cards.generate({f"hip {pci}" for pci in uses}, arguments=arguments.split(), env=env)


def test_llama_bench_runs_each_position_on_its_card(cards):
    bench = cards.llama("llama-bench"), "-m", parts.model("f32"), "-p", 0, "-n", 1, "-r", 1, "-t", 1
    result = cards.gpuvet("run", "--", *bench, "-sm", "none", "-mg", "1-2")
    assert (result.status, cards.used("llama-bench")) == (0, {f"hip {A}", f"hip {C}"})


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_server_gets_a_translated_copy_of_its_presets(cards, by_variable):
    presets = cards.root / "presets.ini"
    presets.write_text(text := "[secret-model]\ndevice = ROCm2\n[b]\nts = 0,1,2\n")
    env = {"LLAMA_ARG_MODELS_PRESET": "presets.ini"} if by_variable else {}
    option = [] if by_variable else ["--models-preset", "presets.ini"]
    server = cards.llama("llama-server")
    show = script(cards, 'cat "${2:-$LLAMA_ARG_MODELS_PRESET}"')
    launcher = cards.executable, "run", "--for", server, "--"
    nested = cards.root / "nested.sh"
    nested.write_text(f'#!/bin/sh\nexec {" ".join(map(str, launcher))} {show} "$@"\n')
    nested.chmod(0o755)
    for command in show, nested:
        result = cards.execute(*launcher, command, *option, env=env)
        assert result.out == "[secret-model]\ndevice = ROCm1\n[b]\nts = 1,2\n", result.err
    assert presets.read_text() == text
    record = cards.gpuvet("record", "-", "--", server, *option, env=env).out
    assert "0,1,2" in record and "secret" not in record


def test_config_files_count_only_for_a_build_that_reads_them(cards):
    def variables(**env):
        return cards.gpuvet("env", "--for", cards.program, env=env).out

    for folder, text in [
        ("system/etc", "[*]\nts = 0,1,2\nfitt = 1,2,3\n"),
        ("config", "ts = 0,3,4\n[*]\nts = 0,5,6\n[other]\nts = 0,7,8\n"),
    ]:
        path = cards.root / folder / "llama.cpp/config.ini"
        path.parent.mkdir(parents=True)
        path.write_text(text)
    assert "LLAMA_ARG_TENSOR_SPLIT" not in variables()
    with cards.program.open("ab") as program:
        program.write(b"using config file: %s\n")  # what such a build logs
    assert "3,4" in variables() and "2,3" in variables()
    assert "3,4" not in variables(LLAMA_ARG_TENSOR_SPLIT="0,9,8")


@pytest.mark.parametrize("arguments", [["--version"], ["-m", "x", "-h"], ["--list-devices"]])
def test_a_command_that_only_prints_is_protected_and_tries_no_gpu(cards, arguments):
    cards.vulkan("deadly", driver="fault=load:segv")
    cards.vulkan("sound", GOOD)
    assert cards.execute(cards.program, *arguments).status != 0
    result = cards.gpuvet("run", "--", cards.program, *arguments)
    assert result.status == 0 and "deadly.so" in result.said[0]
    assert ["not checked" in line for line in result.said[1:]] == [True] * (
        "--list-devices" in arguments
    )
    assert {event.what for event in cards.events()} <= {"load"}


def test_the_rpc_server_is_known_without_libllama(cards):
    server = cards.install(users.lookalike(cards), "bin/ggml-rpc-server")
    assert "\nROCm1=" in cards.gpuvet("run", "--", server, "-d", "ROCm2").out


def test_a_launch_under_a_launch_translates_names_once(cards):
    inner = cards.executable, "run", "--for", cards.program, "--", "echo", "-dev", "ROCm2"
    result = cards.gpuvet("run", "--for", cards.program, "--", *inner)
    assert result.out == "-dev ROCm1\n"
    respelt = script(cards, f'exec {" ".join(map(str, inner[:-2]))} --device "$2"')
    result = cards.gpuvet("run", "--for", cards.program, "--", respelt, "-dev", "ROCm2")
    assert result.out == "--device ROCm1\n"


@pytest.mark.parametrize(
    ("text", "named", "warning"),
    [
        ("true -dev ROCm1", True, "names devices itself"),
        ("export HIP_VISIBLE_DEVICES=0,1; ls", True, "sets HIP_VISIBLE_DEVICES over"),
        ("true llama-server", False, "name it with --for"),
        ("# -dev ROCm1\ntrue llama-server", True, None),
        ("true -dev ROCm1", False, None),
        ("true -ot exps=CPU libvulkan-dev first", True, None),
        ('echo "HIP_VISIBLE_DEVICES=$HIP_VISIBLE_DEVICES"', True, None),
        ("true # a client of llama-server", False, None),
        ("true -dev CUDA1", True, None),
        ("true -sm none \\\n\t-mg 1", True, "names devices itself"),
        ('A="--tensor-split 1,2"; true $A', True, "names devices itself"),
        ("true --main-gpus x-ts", True, None),
    ],
)
def test_a_script_that_the_plan_does_not_hold_for_is_warned_of(cards, text, named, warning):
    options = ["--for", cards.program] * named
    said = cards.gpuvet("run", *options, "--", script(cards, text)).said
    assert [warning in line for line in said if "start.sh" in line] == [True] * bool(warning)


@pytest.mark.parametrize("command", [["sh", "start.sh"], ["sh", "-c", "true -dev ROCm1"]])
def test_a_script_is_also_read_behind_a_shell(cards, command):
    script(cards, "true -dev ROCm1")
    assert "names devices itself" in cards.gpuvet("run", "--for", cards.program, "--", *command).err


@pytest.mark.parametrize("launcher", ["/bin/env A=1", "env A=1 env B=2"])
def test_env_is_looked_through_in_any_spelling(cards, launcher):
    result = cards.gpuvet("run", "--", *launcher.split(), cards.program, "-m", "missing")
    assert any("skipping Bad" in line for line in result.said)


def test_a_record_takes_the_whole_command(cards):
    assert cards.gpuvet("record", "r.json", "--", cards.program, "-dev", "ROCm2").status == 0
    report = cards.scan("--replay", "r.json", "--", cards.program, "-dev", "ROCm2")
    assert chosen(report) == {"hip Third"} and report["rehearsed"]


@pytest.mark.parametrize("words", [["--", "./start.sh"], ["start.sh"]])
def test_a_record_never_replaces_a_program(machine, words):
    program = script(machine, "true")
    assert machine.gpuvet("record", *words).status == 2
    assert program.read_text().startswith("#!")


def test_a_record_names_no_remote_machine(machine):
    record = machine.gpuvet("record", "-", env={"LLAMA_ARG_RPC": "secret-box:50052"}).out
    assert "LLAMA_ARG_RPC" in record and "secret-box" not in record


def test_a_check_command_may_start_gpuvet(machine):
    runtimes.cuda(machine, f"{GOOD},arch=90,uuid=a", f"{THIRD},arch=90,uuid=c")
    check = script(
        machine, f"exec {machine.executable} run -- printenv CUDA_VISIBLE_DEVICES >>seen"
    )
    report = machine.scan("--timeout", 3, env={"GPUVET_CHECK": check})
    assert chosen(report) == {"cuda Good", "cuda Third"}
    assert len(set((machine.root / "seen").read_text().split())) == 2


def test_llama_bench_gets_one_route_to_a_card_though_it_reads_no_variable(machine):
    machine.ggml("cuda", GOOD)
    machine.opencl("cl", f"name=Good,pci={A}")
    machine.ggml("opencl", "name=Good")
    bench = machine.llama("llama-bench")
    assert machine.scan("--for", machine.program)["withheld"] == []
    listing = machine.gpuvet("run", "--require-gpu", "--", bench, "--list-devices").out
    assert "CUDA0" in listing and "OpenCL" not in listing


def test_a_build_number_is_no_version_of_ggml(cards):
    rule = "[r]\napi = hip\ndeny = route\nreason = r\nsource = s\nggml-version-before = 9000\n"
    (cards.root / "r.ini").write_text(rule)
    assert "is not a version of ggml" in cards.gpuvet("rules", "r.ini").err
    version = cards.scan("--for", cards.program)["ggml_version"]
    assert version in cards.gpuvet("explain", "--for", cards.program).out
