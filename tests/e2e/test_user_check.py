"""`--check COMMAND`: the user's own test, run once for each route under that route's mask."""

import shlex

from rig import runtimes
from rig.machine import completion_arguments
from rig.report import BAD, GOOD, THIRD, A, B, C, chosen, route


def masks_seen(machine, variable, *options, env=None):
    """The variable's value in each run of a command that passes."""
    log = machine.root / "checks.log"
    log.unlink(missing_ok=True)
    machine.scan("--fresh", "--check", f'echo "${variable}" >> {log}', *options, env=env)
    return sorted(log.read_text().split())


def test_runs_once_for_each_route_that_works_inside_the_users_mask(machine):
    machine.ggml("hip", GOOD, BAD + ",fault=wrong", THIRD)
    options = "HIP_VISIBLE_DEVICES", "--for", machine.program
    assert masks_seen(machine, *options) == ["0", "2"]
    assert masks_seen(machine, *options, env={options[0]: "GPU-c0,1"}) == ["GPU-c0"]
    assert masks_seen(machine, *options, "--exclude", "Good") == ["2"]


def test_a_card_that_fails_it_is_hidden_from_the_program(machine):
    machine.ggml("hip", BAD, GOOD)
    options = "--check", 'test "$HIP_VISIBLE_DEVICES" != 0'
    machine.generate({f"hip {A}"}, options, names="skipping Bad (hip): failed the --check command")


def test_the_next_route_to_the_card_is_taken(machine):
    runtimes.cuda(machine, GOOD)
    machine.vulkan("vk", GOOD)
    assert chosen(machine.scan("--check", "true")) == {"cuda Good"}
    report = machine.scan("--check", 'test "$CUDA_VISIBLE_DEVICES" = -1')
    assert chosen(report) == {"vulkan Good"}
    assert route(report, "Good", "cuda")["status"] == "error"


def test_a_command_that_cannot_be_found_is_named_as_the_cause(machine):
    runtimes.cuda(machine, GOOD)
    assert "check its spelling" in machine.gpuvet("env", "--check", "./absent.sh").said[0]


def test_llama_as_the_check_computes_on_each_route_in_turn(machine):
    """No mask reaches the NPU, and the inherited name would be wrong under every mask."""
    machine.ggml("hip", BAD, GOOD, THIRD)
    machine.ggml("hexagon", "name=Npu")
    command = shlex.join(map(str, [machine.program, *completion_arguments("f32")]))
    machine.scan("--for", machine.program, "--check", command, env={"LLAMA_ARG_DEVICE": "ROCm2"})
    runs = sorted(e.device for e in machine.events() if e.program == machine.program.name)
    assert runs == [A, B, C, "Npu"]


def test_a_failure_of_every_route_is_a_refusal_on_request(machine):
    runtimes.cuda(machine, GOOD)
    check = "--check", "echo my last words; exit 3"
    result = machine.gpuvet("run", "--require-gpu", *check, "--", "echo", "started")
    assert (result.status, result.out) == (125, "")
    assert "my last words" in machine.gpuvet("explain", *check).out


def test_a_command_that_hangs_fails_its_route(machine):
    runtimes.cuda(machine, GOOD)
    report = machine.scan("--timeout", 1, "--busy-timeout", 1, "--check", "exec sleep 100")
    assert route(report, "Good", "cuda")["status"] == "timeout"
