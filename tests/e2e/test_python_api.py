"""`import gpuvet`, laid out as in a wheel, over the library that is under test."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from rig import REPOSITORY, python, runtimes
from rig.background import eventually, processes_in
from rig.docs import blocks
from rig.machine import completion_arguments
from rig.parts import call
from rig.python import TORCH_APP, write
from rig.report import BAD, GOOD, THIRD, A, B

WRONG = f"{BAD},matmul=wrong"
APPLY = "import gpuvet\ngpuvet.apply()\n"


@pytest.fixture
def site(machine):
    """A virtual environment with the package. Its executable is not on PATH."""
    site = python.venv(machine)
    call("cmake", "--install", machine.executable.parent, "--component", "wheel", "--prefix", site)
    shutil.copytree(REPOSITORY / "python/gpuvet", site / "gpuvet", dirs_exist_ok=True)
    (site / "bin/gpuvet").rename(machine.root / ".venv/bin/gpuvet")
    machine.env["PATH"] = os.devnull
    return site


def run(machine, code, *arguments, status=0, **options):
    script = write(machine.root / "app.py", code)
    result = machine.execute(machine.root / ".venv/bin/python", script, *arguments, **options)
    assert result.status == status, result.err
    return result


def value(machine, expression):
    return json.loads(run(machine, f"import gpuvet, json\nprint(json.dumps({expression}))").out)


def test_apply_hides_a_card_that_fails_in_pytorch(machine, site):
    torch = python.cuda_torch(machine, site, WRONG, GOOD)
    assert run(machine, TORCH_APP).out == "Bad Good\n"
    result = run(machine, f"{APPLY}{TORCH_APP}import os; print(os.environ['CUDA_VISIBLE_DEVICES'])")
    assert result.out.startswith("Good\nGPU-6130")
    assert result.err.startswith("skipping Bad") and result.err.count("\n") == 1

    # The command has the same cache, and a second apply() leaves its plan as it is.
    python.imports(torch)
    launched = ".venv/bin/gpuvet", "run", "--", ".venv/bin/python", "app.py"
    assert machine.execute(*launched).out == result.out
    assert "-c" not in python.imports(torch)


def test_apply_checks_the_package_that_this_process_would_import(machine, site):
    python.cuda_torch(machine, site, BAD, GOOD)
    python.torch(machine.root / "vendored", "cuda", WRONG, GOOD)
    code = f"import os, sys\nsys.path.insert(0, 'vendored')\n{APPLY}{TORCH_APP}"
    assert run(machine, f"{code}print(os.getenv('PYTHONPATH'))").out == "Good\nNone\n"


def test_apply_checks_the_modules_that_it_is_given(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    python.ggml_package(site)
    code = "import gpuvet, os\ngpuvet.apply('torch')\nif False: import llama_cpp\n"
    assert run(machine, f"{code}print(os.environ['CUDA_VISIBLE_DEVICES'])").out[:8] == "GPU-6130"


def test_apply_at_the_start_of_every_interpreter_does_not_recur(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    # The depth keeps a failure of this test from filling the machine with interpreters.
    deeper = "import os; os.environ['DEPTH'] = os.getenv('DEPTH', '') + 'x'\n"
    limit = "import os; len(os.environ['DEPTH']) < 7 or os._exit(9)\n"
    write(site / "vet.pth", f"{deeper}{limit}import gpuvet; gpuvet.apply('torch')\n")
    assert run(machine, TORCH_APP).out == "Good\n"


@pytest.mark.parametrize(
    "early, name",
    [("import torch", "torch"), ("__import__('ctypes').CDLL('libcuda.so.1')", "libcuda")],
)
def test_apply_warns_if_it_comes_too_late(machine, site, early, name):
    python.cuda_torch(machine, site, GOOD)
    err = run(machine, f"{early}\n{APPLY}import torch").err
    assert f"app.py:3: RuntimeWarning: gpuvet.apply() came after {name}" in err


def test_scan_gives_devices_and_reasons_and_changes_nothing(machine, site):
    runtimes.cuda(machine, f"{BAD},kernel=abort", GOOD)
    code = """import gpuvet, os
before = dict(os.environ)
for d in gpuvet.scan().devices:
    print(d.id, d.name, d.kind, d.memory_bytes >> 30, d.selected, d.api, "abort" in d.reason)
print(gpuvet.scan(exclude="Good").why_not, before == os.environ, gpuvet.__version__, sep="\\n")
"""
    good, bad, why_not, unchanged, version = run(machine, code).out.splitlines()
    assert good == f"pci-{A} Good discrete 16 True cuda False"
    assert bad == f"pci-{B} Bad discrete 16 False None True"
    assert why_not != "None" and unchanged == "True"
    assert machine.gpuvet("--version").out == f"gpuvet {version}\n"


def test_options_take_pythons_types_and_win_over_settings(machine, site):
    runtimes.cuda(machine, BAD, GOOD, THIRD)
    machine.env["GPUVET_EXCLUDE"] = "Good"
    calls = "", "exclude=None", "exclude=[]", "exclude=('Bad', 'Third'), quick=True, timeout=60.5"
    chosen = (
        f"sorted(d.name for d in gpuvet.scan({each}).devices if d.selected)" for each in calls
    )
    assert value(machine, f"[{', '.join(chosen)}]") == [
        ["Bad", "Third"],
        ["Bad", "Third"],
        ["Bad", "Good", "Third"],
        ["Good"],
    ]


def test_every_setting_is_a_typed_option(machine, site):
    names = value(machine, "[*gpuvet.Options.__annotations__]")
    write(machine.root / "config/gpuvet/settings.ini", "?=1")
    settings = machine.gpuvet().err.split("choose from ")[1].strip().replace("-", "_").split(", ")
    assert set(settings) - set(names) == {"for", "probe"}


def test_a_plan_starts_llama_cpp_on_what_works(machine, site):
    machine.ggml("hip", f"{BAD},fault=mulmat:abort,fault=poison", GOOD)
    code = """import gpuvet, subprocess, sys
plan = gpuvet.plan(sys.argv[1:])
assert plan.edits["HIP_VISIBLE_DEVICES"] == "1"
assert plan.command[-4:] == ["--file", "\\udce9", "-dev", "ROCm0"]
subprocess.run(plan.command, env=plan.env, check=True)
"""
    write(machine.root / "\udce9", "the quick")
    arguments = *completion_arguments("f32"), "--file", "\udce9", "-dev", "ROCm1"
    run(machine, code, machine.program, *arguments)
    assert machine.used() == {f"hip {A}"}


def test_mistakes_are_exceptions_that_name_the_cause(machine, site):
    runtimes.cuda(machine, f"{BAD},kernel=abort")
    cases = {
        "scan(api='vulcan')": ("BadRequest", 'did you mean "vulkan"'),
        "scan(require_gpus=True)": ("BadRequest", "require-gpu"),
        "scan(rules=['absent.ini'])": ("BadRequest", "absent.ini"),
        "scan(device='Bad\\0')": ("BadRequest", "null character"),
        "scan(require_gpu=True)": ("NoGPU", "Bad"),
        "apply(require_gpu=True)": ("NoGPU", "Bad"),
        "apply('llama-cpp-python')": ("BadRequest", "llama_cpp"),
        "plan(['absent'])": ("BadProgram", "absent"),
        "plan([])": ("BadRequest", "empty"),
        "plan('llama-server -m x')": ("TypeError", "['llama-server', '-m', 'x']"),
    }
    code = """import gpuvet, sys
for case in sys.argv[1:]:
    try:
        print("no error:", eval(f"gpuvet.{case}"))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
"""
    lines = run(machine, code, *cases).out.splitlines()
    for line, (kind, words) in zip(lines, cases.values(), strict=True):
        assert line.startswith(f"{kind}: ") and words in line


def test_a_traceback_names_the_exception_as_it_is_caught(machine, site):
    result = run(machine, "import gpuvet\ngpuvet.plan([])", status=1)
    assert result.err.splitlines()[-1].startswith("gpuvet.BadRequest: ")


def test_apply_warns_of_a_module_that_is_not_installed(machine, site):
    python.cuda_torch(machine, site, GOOD)
    (line,) = run(machine, "import gpuvet\ngpuvet.apply('torch.cuda', 'pytorch')").err.splitlines()
    assert "no module 'pytorch'" in line


def test_the_command_runs_as_a_module(machine, site):
    command = ".venv/bin/python", "-m", "gpuvet", "run", "-q", "--", "/bin/sh", "-c"
    assert machine.execute(*command, "echo started; exit 7") == (7, "started\n", "")


def test_the_wheel_has_the_man_page_and_completions(site):
    for name in "man/man1/gpuvet.1", "bash-completion/completions/gpuvet":
        assert (site / "share" / name).stat().st_size


def test_messages_go_to_logging_on_the_calling_thread(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    form = "%(threadName)s %(name)s %(levelname)s %(message)s"
    code = (
        f"import logging, sys\nlogging.basicConfig(stream=sys.stdout, level=10, format={form!r})\n"
    )
    result = run(machine, code + APPLY)
    assert result.err == ""
    for line in "WARNING skipping Bad", "INFO using Good", "DEBUG ":
        assert f"MainThread gpuvet {line}" in result.out


def test_other_threads_run_while_it_waits(machine, site):
    runtimes.cuda(machine, f"{GOOD},kernel=gate")
    code = f"""import gpuvet, os, threading, time
def open_gate():
    while not os.path.exists({str(machine.log)!r}): time.sleep(0.01)
    for _ in range(2000): time.sleep(1e-4)  # minutes, if only callbacks let go of the GIL
    open("open", "w").close()
threading.Thread(target=open_gate).start()
print(gpuvet.scan(timeout=60).devices[0].selected)
"""
    assert run(machine, code).out == "True\n"


def test_ctrl_c_cancels_and_leaves_no_child(machine, site):
    runtimes.cuda(machine, f"{GOOD},kernel=hang")
    code = """import gpuvet, os, sys
try:
    gpuvet.scan(timeout=3600)
except KeyboardInterrupt:
    print("cancelled", flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = machine.start(machine.root / ".venv/bin/python", "-c", code, **pipes)
    assert eventually(machine.events)
    process.send_signal(signal.SIGINT)
    os.set_blocking(process.stdout.fileno(), False)
    assert eventually(process.stdout.read) == b"cancelled\n"
    assert eventually(lambda: processes_in(machine) == {process.pid})


def test_the_manuals_examples_run(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    write(machine.root / "bin/llama-server", "#!/bin/sh\necho started under $GPUVET_ORIGINAL\n")
    code = "".join(blocks(REPOSITORY / "docs/python.md", "python"))
    result = run(machine, code, env={"PATH": machine.root / "bin"})
    assert "Good" in result.out and "started under" in result.out
