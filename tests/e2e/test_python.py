"""Python programs: their engines are found by files, checked, and steered by masks."""

import json
import zipfile

import pytest

from rig import docs, parts, python, runtimes
from rig.python import BASE, SITE, TORCH_APP, write
from rig.report import BAD, GOOD, THIRD, A, chosen, route

WRONG = f"{BAD},matmul=wrong"
BIG = THIRD.replace("16384", "24576")


@pytest.fixture
def site(machine):
    write(machine.root / "app.py", TORCH_APP)
    return python.venv(machine)


def run(machine, *command, options=(), **more):
    """What the program printed, and what gpuvet said."""
    result = machine.gpuvet("run", *options, "--", *(command or ["python", "app.py"]), **more)
    assert result.status == 0, result.err
    return result.out.strip(), "\n".join(result.said)


# PyTorch's check.


@pytest.mark.parametrize(
    "fault, words",
    [
        ("matmul=wrong", "gave wrong results in the torch-multiply-f32 check: 5% off"),
        ("bfloat16=nan", "gave wrong results in the torch-multiply-bf16 check: NaN"),
        ("conv2d=abort", "aborted in the torch-convolution check"),
        ("attention=no kernel image is available", "this build has no kernels for it"),
        ("matmul=full", "is busy"),
        ("listing=abort", "aborted while listing devices"),
    ],
)
def test_a_card_that_fails_only_in_pytorch_is_masked(machine, site, fault, words):
    python.cuda_torch(machine, site, f"{BAD},{fault}", GOOD)
    out, said = run(machine)
    assert out == "Good"
    assert "skipping Bad" in said and words in said
    assert said.endswith("using Good (cuda, 16 GiB)")


def test_a_hang_is_ended(machine, site):
    python.cuda_torch(machine, site, f"{BAD},conv2d=hang")
    out, said = run(machine, options=["--timeout", "1"])
    assert out == "" and "hung in the torch-convolution check" in said


def test_a_card_without_bfloat16_is_not_asked_for_it(machine, site):
    python.cuda_torch(machine, site, f"{GOOD},arch=75,bfloat16=not supported")
    assert run(machine) == ("Good", "gpuvet: using Good (cuda, 16 GiB)")


def test_twins_without_addresses_are_told_apart(machine, site):
    twins = f"{WRONG},old=1".replace("Bad", "Good"), f"{GOOD},old=1"
    python.cuda_torch(machine, site, *twins)
    out, _ = run(
        machine, "python", "-c", "import torch; print(*(c['pci'] for c in torch.visible()))"
    )
    assert out == A


@pytest.mark.parametrize(
    "options, env, seen",
    [
        ([], {}, "Third Good"),
        (["--exclude", "Third"], {}, "Good"),
        ([], {"CUDA_VISIBLE_DEVICES": "1,0,2"}, "Good Third"),
    ],
)
def test_the_best_good_card_comes_first_unless_the_user_gave_an_order(
    machine, site, options, env, seen
):
    python.cuda_torch(machine, site, WRONG, GOOD, BIG)
    out, said = run(machine, options=options, env=env)
    assert out == seen
    assert " " not in seen or said.endswith(f"device 0 of torch is {seen.split()[0]}")


def test_a_card_that_the_program_names_by_number_stays_that_card(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD, BIG)
    pick = "import sys, torch; print(torch.cuda.get_device_properties(int(sys.argv[-1][-1])).name)"
    assert run(machine, "python", "-c", pick, "--device", "cuda:1")[0] == "Good"
    assert run(machine, "python", "-c", pick, "--device=cuda:2")[0] == "Third"
    out, said = run(machine, "python", "-c", pick, "cuda:2", options=["--exclude", "Third"])
    assert out == "Good" and "cuda:2 is Third, which is hidden" in said
    out, said = run(machine, "python", "-c", f"{TORCH_APP}device = 'cuda:1'")
    assert out == "Good Third" and "names cuda:1, but Good is cuda:0" in said


def test_a_mask_that_the_code_sets_is_warned_of(machine, site):
    python.cuda_torch(machine, site, GOOD)
    write(
        machine.root / "app.py", f"import os\nos.environ['CUDA_VISIBLE_DEVICES'] = ''\n{TORCH_APP}"
    )
    assert "app.py may set CUDA_VISIBLE_DEVICES" in run(machine)[1]


def test_pythons_own_tools_wait_for_no_check_of_pytorch(machine, site):
    folder = python.cuda_torch(machine, site, GOOD)
    write(site / "pip/__main__.py")
    write(machine.root / "bin/pip3", f"#!{machine.root}/.venv/bin/python\n")
    for command in "python --version", "python -VV", "python -m pip list", "bin/pip3 list":
        run(machine, *command.split())
        assert python.imports(folder) == [], command


def test_a_failed_card_that_the_user_names_is_said_to_be_used(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    out, said = run(machine, options=["--device", "Bad"])
    assert out == "Bad" and said.endswith("using Bad (cuda, 16 GiB)")


def test_vllm_gets_a_mask_of_numbers(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD, BIG)
    write(site / "vllm/__init__.py", "import os; print(os.environ['CUDA_VISIBLE_DEVICES'])")
    out, said = run(machine, "python", "-c", "import vllm")
    assert out == "2,1" and said.endswith("vllm's own kernels were not checked")


def test_equal_sound_cards_are_left_alone(machine, site):
    python.cuda_torch(machine, site, THIRD, GOOD)
    assert machine.scan("--for", "python")["env"] == {}
    assert run(machine)[1].endswith("device 0 of torch is Third")


def test_a_rocm_wheel_is_checked_with_its_own_hip(machine, site):
    cards = f"{BAD},integrated=1,arch=gfx1036", f"{GOOD},arch=gfx1100"
    folder = python.torch(site, "hip", *cards)
    own = runtimes.hip(machine, *cards)
    for suffix in "", ".conf":
        machine.install(f"{own}{suffix}", folder / f"lib/libamdhip64.so{suffix}")
    runtimes.hip(machine, GOOD, driver="init=segv")
    assert run(machine) == ("Good", "gpuvet: using Good (hip, 16 GiB)")


def test_pytorch_gets_rocrs_mask_too_only_if_it_may_start_ollama(machine, site):
    cards = f"{WRONG},arch=gfx1100", f"{GOOD},arch=gfx1100"
    python.torch(site, "hip", *cards)
    shows = "import os\nprint(os.environ.get('ROCR_VISIBLE_DEVICES'))\n"
    for more, mask in ("", "None"), ("server = ['ollama', 'serve']\n", "1"):
        write(machine.root / "app.py", shows + more + TORCH_APP)
        assert run(machine)[0].split() == [mask, "Good"]


def test_an_xpu_card_is_masked_as_level_zero_counts_it(machine, site):
    cards = f"{THIRD},integrated=1", WRONG, GOOD
    runtimes.level_zero(machine, *cards)
    python.torch(site, "xpu", *cards)
    assert run(machine)[0] == "Good"
    runtimes.level_zero(machine, *cards[:2])
    python.torch(site, "xpu", *cards[:2])
    assert run(machine)[0] == ""  # nor does it fall back on a device that it was not checked on


def test_a_verdict_holds_only_under_pytorchs_own_variables(machine, site):
    python.cuda_torch(machine, site, f"{WRONG},when=TORCH_ODD")
    assert run(machine)[0] == "Bad"
    assert run(machine, env={"TORCH_ODD": 1})[0] == ""


def test_a_variable_of_the_drivers_that_spoils_pytorch_is_unset(machine, site):
    python.cuda_torch(machine, site, f"{GOOD},matmul=no kernel image,when=CUDA_FORCE_PTX_JIT")
    out, said = run(machine, env={"CUDA_FORCE_PTX_JIT": 1, "CUDA_MODULE_LOADING": "LAZY"})
    assert out == "Good" and "it passes with CUDA_FORCE_PTX_JIT unset" in said


def test_a_repeat_launch_starts_no_interpreter_until_pytorch_changes(machine, site):
    folder = python.cuda_torch(machine, site, GOOD, BIG)
    run(machine)
    assert "-c" in python.imports(folder)
    assert run(machine)[0] == "Third Good"
    assert python.imports(folder) == ["app.py"]
    python.torch(site, "cuda", GOOD, f"{BIG},attention=wrong")
    assert run(machine)[0] == "Good"


def test_a_record_gives_the_same_plan(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD, BIG)
    live = machine.scan("--for", "python")
    assert route(live, "Bad", "cuda")["check"] == "torch-multiply-f32"
    assert str(machine.root) not in json.dumps(machine.record("--for", "python"))
    replayed = machine.scan("--replay", "record.json")
    assert chosen(replayed) == chosen(live) == {"cuda Good", "cuda Third"}


def test_the_users_files_are_not_run_by_the_check(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    write(machine.root / "json.py", "raise SystemExit")
    assert run(machine)[0] == "Good"


# Finding the environment. The program shows that it got the package that was checked.


def console_script(site, first_lines):
    write(site / "tool/__init__.py")
    write(site / "tool/cli.py", "from . import work\ndef main(): pass\n")
    write(site / "tool/work.py", TORCH_APP)
    return write(
        site.parents[2] / "bin/tool", f"{first_lines}\nfrom tool.cli import main\nmain()\n"
    )


@pytest.mark.parametrize(
    "command",
    [
        "python3 -u -X utf8 -Wignore app.py",
        "python -m tool.work",
        "python -Imtool.cli",
        "nice env A=1 .venv/bin/python app.py",
        "tool",
        "./by-env.py",
        "./by-shell",
        "bin/python app.py",
    ],
)
def test_each_way_to_start_python(machine, site, command):
    python.cuda_torch(machine, site, WRONG, GOOD)
    python.ggml_package(site)  # which none of them imports
    interpreter = machine.root / ".venv/bin/python"
    console_script(site, f"#!{interpreter}")
    docs.add_program(machine, "python", interpreter)
    write(machine.root / "by-env.py", f"#!/usr/bin/env -S python3 -u\n{TORCH_APP}")
    exec_line = f"""'''exec' "{interpreter}" "$0" "$@"\n' '''"""
    write(machine.root / "by-shell", f"#!/bin/sh\n{exec_line}\n{TORCH_APP}")
    out, said = run(machine, *command.split())
    assert out == "Good" and "not checking llama-cpp-python" in said


def test_python_behind_a_start_script_or_conda(machine, site):
    python.cuda_torch(machine, python.venv(machine, "ui/envs/own"), WRONG, GOOD)
    machine.env["PATH"] = f"{machine.root}/.venv/bin:{machine.env['PATH']}"  # which has no PyTorch
    write(machine.root / "ui/main.py", TORCH_APP)
    runs = "import subprocess, sys; subprocess.run(['ui/envs/own/bin/python', sys.argv[-1]])"
    conda = write(machine.root / "ui/bin/conda", f"#!{BASE}\n{runs}\n")
    for text, starts_others in [
        ('cd "$(dirname "$0")"\n. envs/own/bin/activate\nexec python main.py "$@"', False),
        ('D=$(dirname "$0")\nnohup "$D/envs/own/bin/python" "$D/main.py"\nsync', True),
        (f"{conda} run -n own --live-stream python ui/main.py", False),
    ]:
        out, said = run(machine, write(machine.root / "ui/start", f"#!/bin/sh\n{text}\n"))
        assert out == "Good" and ("script's own kernels" in said) == starts_others, text
    write(machine.root / "ui/start", "#!/bin/sh\nui/envs/own/bin/python -c 'print(8080)'\n")
    assert "torch" not in run(machine, "ui/start")[1]


@pytest.mark.parametrize("place", ["user", "PYTHONPATH", "pth", "beside", "system-site", "copies"])
def test_each_place_of_a_package(machine, place):
    root = machine.root
    write(root / "code/app.py", TORCH_APP)
    options = {"system-site": ["--system-site-packages"], "copies": ["--copies"]}.get(place, [])
    site = root / ".local" / SITE if place == "user" else python.venv(machine, ".venv", *options)
    if place in ("PYTHONPATH", "beside"):
        python.torch(site, "cpu")
    machine.env["PYTHONPATH"] = "/nowhere:other" if place == "PYTHONPATH" else ""
    write(site / "editable.pth", f"# a comment\r\n{root}/other\r\n")
    folders = {
        "beside": "code",
        "system-site": f".local/{SITE}",
        "PYTHONPATH": "other",
        "pth": "other",
    }
    python.cuda_torch(machine, root / folders.get(place, site), WRONG, GOOD)
    assert run(machine, BASE if place == "user" else "python", "code/app.py")[0] == "Good"


def test_what_the_interpreter_would_not_find_is_not_checked(machine, site):
    folder = python.cuda_torch(machine, machine.root / ".local" / SITE, WRONG)
    for command in ["python"], [BASE, "-S"], [BASE, "-I"]:
        assert "torch" not in run(machine, *command, "-c", "pass")[1]
    assert python.imports(folder) == []


def test_a_pyenv_shim_is_looked_through(machine, site):
    python.cuda_torch(machine, python.venv(machine, "pyenv/versions/3.99.10"), WRONG, GOOD)
    python.venv(machine, "pyenv/versions/3.99.9")
    root = machine.root / "pyenv"
    text = f'#!/bin/sh\nexport PYENV_ROOT="{root}"\nexec {root}/versions/3.99.10/bin/python "$@"\n'
    write(machine.root / ".python-version", "3.99\n")
    assert run(machine, write(root / "shims/python", text), "app.py")[0] == "Good"


def test_uv_run(machine):
    with zipfile.ZipFile(parts.wheel("uv==0.9.5")) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith("/uv"))
        uv = machine.root / "bin/uv"
        uv.write_bytes(wheel.read(name))
    uv.chmod(0o755)
    machine.env.update(UV_OFFLINE=1, UV_PYTHON=BASE)
    project = machine.root / "project"
    write(project / "pyproject.toml", '[project]\nname = "p"\nversion = "1"\n')
    write(project / "sub/app.py", TORCH_APP)
    runtimes.cuda(machine, f"{BAD},arch=90", f"{GOOD},arch=90")
    _, said = run(machine, uv, "run", "python", "-V", cwd=project)
    assert "`uv sync`" in said and "own kernels were not checked" in said

    site = project / ".venv" / SITE
    python.torch(site, "cuda", WRONG, GOOD)
    console_script(site, f"#!{project}/.venv/bin/python")
    for words, folder in [
        ("run app.py", project / "sub"),
        ("run --no-dev -qm tool.work", project),
        ("run env A=1 python sub/app.py", project),
        ("--directory project run tool", machine.root),
        ("run --project=project python project/sub/app.py", machine.root),
    ]:
        assert run(machine, uv, *words.split(), cwd=folder)[0] == "Good", words


# Packages with a ggml.


def with_plugin(machine, folder, backend, *devices):
    machine.ggml(backend, *devices, folder=folder.relative_to(machine.root))


@pytest.mark.parametrize(
    "module, folder, name",
    [
        ("llama_cpp", "llama_cpp/lib", "lib{}.so"),
        ("llama_cpp", "../..", "lib{}.so"),  # conda's
        ("pywhispercpp", "pywhispercpp.libs", "lib{}-1a2b3c4d.so"),
        ("unheard_of", "unheard_of/lib", "lib{}.so"),
    ],
)
def test_a_packages_ggml_is_checked(machine, site, module, folder, name):
    libraries = python.ggml_package(site, module, folder, name).resolve()
    with_plugin(machine, libraries, "hip", f"{BAD},fault=wrong", GOOD)
    code = f"import os, {module}; print(os.environ['HIP_VISIBLE_DEVICES'])"
    out, said = run(machine, "python", "-c", code, options=["--quick"])
    assert out == "1" and "skipping Bad" in said and said.endswith("using Good (hip, 16 GiB)")


@pytest.mark.parametrize(
    "module, installer, advice",
    [
        ("llama_cpp", "pip", "-DGGML_CUDA=on"),
        ("llama_cpp", "conda", 'llama-cpp-python "llama.cpp=*=cuda*"'),
        ("torch", "uv", "PyTorch's CUDA wheel"),
    ],
)
def test_a_build_for_the_cpu_is_not_said_to_use_the_gpu(machine, site, module, installer, advice):
    python.ggml_package(site)
    for name in "llama_cpp_python-0.3.16", "torch-2.9.0":
        write(site / f"{name}.dist-info/INSTALLER", f"{installer}\n")
    folder = python.cuda_torch(machine, site, GOOD)
    if module == "torch":
        python.torch(site, "cpu")
    write(machine.root / "app.py", f"\ufeffimport os, {module}\r\n")
    result = machine.gpuvet("run", "--require-gpu", "--", "python", "app.py")
    assert result.status == 125 and "using Good" not in result.err and advice in result.err
    assert python.imports(folder) == []


def test_a_plan_for_packages_that_the_program_does_not_name_says_so(machine, site):
    runtimes.cuda(machine, f"{GOOD},arch=90")
    python.torch(site, "cpu")
    doubt, answer = run(machine, "python", "-c", "pass")[1].splitlines()
    assert "not seen to import torch" in doubt and "using the CPU" in answer
    assert "not seen" not in run(machine, "python", "-c", "import torch")[1]


def test_one_mask_serves_both_engines(machine, site):
    cards = WRONG, THIRD, GOOD
    with_plugin(
        machine, python.ggml_package(site, vulkan=True), "cuda", BAD, f"{THIRD},fault=wrong", GOOD
    )
    python.cuda_torch(machine, site, *cards)
    write(site / "embedder/__init__.py", TORCH_APP)
    write(site / "embedder-1.0.dist-info/METADATA", "Name: embedder\nRequires-Dist: torch>=2\n")
    write(machine.root / "app.py", "import llama_cpp\ntry: import embedder\nfinally: pass\n")
    out, said = run(machine, options=["--quick"])
    assert out == "Good" and "skipping Bad" in said and "skipping Third" in said
    assert machine.scan("--quick", "--for", "python")["rehearsed"]


def test_each_engine_keeps_its_own_way_to_a_card(machine, site):
    python.ggml_package(site, vulkan=True)
    python.cuda_torch(machine, site, GOOD)
    machine.vulkan("vk", GOOD)
    report = machine.scan("--for", "python")
    assert chosen(report) == {"cuda Good"} and report["rehearsed"]
    assert not route(report, "Good", "vulkan")["hidden"]
    assert run(machine, "python", "-c", "pass")[1].endswith(
        "llama-cpp-python gets Good through vulkan"
    )


@pytest.mark.parametrize("module", ["pyopencl", "some_opencl_tool"])
def test_a_package_that_gpuvet_cannot_see_into_is_still_protected(machine, site, module):
    python.torch(site, "cpu")
    write(site / module / "__init__.py")
    runtimes.opencl(machine, GOOD)
    machine.opencl("bad", f"{BAD},kernel=wrong")
    _, said = run(machine, "python", "-c", f"import torch, {module}", options=["--require-gpu"])
    assert "skipping Bad" in said and "torch is built for the CPU alone" in said
    assert said.endswith(f"{module}'s own kernels were not checked")


# Broken environments.


@pytest.mark.parametrize(
    "file, text, words",
    [
        (
            "torch/__init__.py",
            "import gone",
            "`import torch` fails: ModuleNotFoundError: No module",
        ),
        ("torch/__init__.py", "", "AttributeError"),
        ("torch/__init__.py", "import os; os.abort()", "crashes as it loads, also with every GPU"),
        ("torch/version.py", "\0", "has no version.py that names a version"),
        ("sitecustomize.py", "import os, sys\nif '-c' in sys.argv: os._exit(3)", "exit status 3"),
        ("llama_cpp/__init__.py", "", "llama-cpp-python has no libggml-base"),
        ("llama_cpp/lib/libggml-base.so", "cut", "no libggml-base for this machine"),
    ],
)
def test_a_broken_package_is_named_and_the_program_starts(machine, site, file, text, words):
    if not file.startswith("llama"):
        python.torch(site, "cuda", GOOD)
    runtimes.cuda(machine, f"{BAD},arch=90,kernel=wrong", f"{GOOD},arch=90")
    write(site / file, text)
    write(machine.root / "app.py", "import os; print(os.environ['CUDA_VISIBLE_DEVICES'][:8])")
    out, said = run(machine)
    assert words in said
    assert "using Good" in said.splitlines()[-1] and said.endswith("not checked")
    assert out == "GPU-6130"


def test_a_library_of_pytorchs_that_is_off_the_path_is_put_on_it(machine, site):
    folder, name = python.cuda_torch(machine, site, WRONG, GOOD), "libcudnn.so.9"
    needed = parts.compile_library("hollow.c", f"-Wl,-soname,{name}", name=name)
    core = parts.compile_library("hollow.c", "-Wl,--no-as-needed", needed)
    core = machine.install(core, folder / "lib/libtorch_python.so")
    with (folder / "__init__.py").open("a") as file:
        file.write(f"import ctypes\nctypes.CDLL('{core}')\n")
    machine.install(needed, f"toolkit/lib64/{name}")
    out, said = run(machine, env={"CUDA_HOME": machine.root / "toolkit"})
    assert out == "Good" and f"torch needs {name}, which is off the library path" in said


def test_a_script_from_a_pipe_is_left_for_the_interpreter(machine, site):
    python.cuda_torch(machine, site, WRONG, GOOD)
    assert run(machine, "python", "/dev/stdin", stdin=TORCH_APP)[0] == "Good"
