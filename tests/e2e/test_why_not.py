"""Why a GPU is not used, with real files, the real dynamic loader and an unmodified llama.cpp."""

import json

import pytest

from rig import parts, python, runtimes
from rig.machine import PROGRAM

ADDRESS = "0000:03:00.0"
GOOD = f"name=Good,pci={ADDRESS}"
USED = {f"cuda {ADDRESS}"}
CUDART = "libcudart.so.12"


def why_not(machine, *command, env=None):
    return machine.scan("--", *(command or [machine.program]), env=env).get("why_not")


def library(name, *needs):
    """A library without code of its own, which imports those in `needs`."""
    return parts.compile_library(
        "hollow.c", f"-Wl,-soname,{name}", "-Wl,--no-as-needed", *needs, name=name
    )


def backend_that_needs(machine, device, *needs):
    """The stand-in's entry points are found through a backend that imports it."""
    standin = machine.ggml("cuda", device, folder="standin")
    built = machine.root / "bin/libggml-cuda.so"
    inner = standin.rename(standin.with_name("libinner.so"))
    standin.with_name(f"{standin.name}.conf").rename(f"{inner}.conf")
    source = parts.source("hollow.c")
    parts.call("cc", "-shared", source, "-Wl,--no-as-needed", inner, *needs, "-o", built)
    return built


def with_cudart_in(machine, folder, device=GOOD):
    backend_that_needs(machine, device, library(CUDART))
    return machine.install(library(CUDART), f"{folder}/{CUDART}").parent


def test_a_library_that_is_nowhere_is_named_by_every_command(machine):
    backend_that_needs(machine, GOOD, library(CUDART))
    answer = why_not(machine)
    assert (answer["cause"], answer["on_cpu"]) == ("missing-library", True)
    (line,) = machine.generate(set()).said
    assert f"libggml-cuda.so needs {CUDART}" in line and "install the CUDA runtime" in line
    head = machine.gpuvet("explain", "--for", machine.program).out.split("\n\n")[0]
    assert head.startswith("Why no GPU is used") and CUDART in head
    refusal = machine.complete(machine.executable, "run", "--require-gpu", "--")
    assert refusal.status == 125 and CUDART in refusal.err


@pytest.mark.parametrize(
    ("folder", "env"),
    [
        ("bin/cudart-12", {}),
        ("toolkit/lib64", {"CUDA_HOME": "toolkit"}),
        ("venv/lib/python3.12/site-packages/nvidia/cuda_runtime/lib", {"VIRTUAL_ENV": "venv"}),
    ],
    ids=["beside it", "toolkit", "wheel"],
)
def test_a_library_off_the_path_is_put_on_it(machine, folder, env):
    found = with_cudart_in(machine, folder)
    machine.env |= {name: machine.root / value for name, value in env.items()}
    machine.env["LD_LIBRARY_PATH"] = "/mine"
    machine.generate(USED, options=["--require-gpu"], names=f"{found} added to LD_LIBRARY_PATH")
    assert machine.scan("--for", machine.program)["env"]["LD_LIBRARY_PATH"] == f"/mine:{found}"


def test_what_a_found_library_needs_is_found_too_and_a_record_agrees(machine):
    deeper = library("libdeeper.so.1")
    backend_that_needs(machine, GOOD, library(CUDART))
    first = machine.install(library(CUDART, deeper), f"bin/a/{CUDART}").parent
    second = machine.install(deeper, "bin/b/libdeeper.so.1").parent
    machine.record("--for", machine.program)
    plan = machine.scan("--replay", "record.json")
    assert plan["devices"][0]["selected"] and plan["rehearsed"]
    assert [folder[-5:] for folder in plan["env"]["LD_LIBRARY_PATH"].split(":")] == [
        str(first)[-5:],
        str(second)[-5:],
    ]


def test_the_path_stays_if_the_check_then_fails(machine):
    found = with_cudart_in(machine, "bin/cudart", f"{GOOD},fault=wrong")
    plan = machine.scan("--for", machine.program)
    assert "LD_LIBRARY_PATH" not in plan["env"]
    assert f"no GPU passes with the copy in {found}" in plan["why_not"]["reason"]


def test_the_path_stays_if_the_folder_would_replace_another_library(machine):
    own = machine.install(library("libown.so.1"), "own/libown.so.1")
    flags = f"-Wl,--enable-new-dtags,-rpath,{own.parent}"
    backend_that_needs(machine, GOOD, library(CUDART), own, flags)
    for name in CUDART, own.name:
        machine.install(library(name), f"bin/cudart/{name}")
    plan = machine.scan("--for", machine.program)
    assert "LD_LIBRARY_PATH" not in plan["env"] and plan["why_not"]["cause"] == "missing-library"


def test_a_folder_that_anyone_can_fill_is_not_searched(machine):
    with_cudart_in(machine, "bin/cudart").chmod(0o777)
    assert why_not(machine)["reason"].endswith("which was not found")


def program_linked_to_backend(machine, needed):
    backend = backend_that_needs(machine, GOOD, library(needed))
    lib, program = parts.llama_prefix() / "lib", machine.root / "bin/app"
    link = f"-L{lib}", "-lggml", f"-Wl,-rpath,{lib}:{backend.parent},--allow-shlib-undefined"
    source = parts.source("hollow.c")
    needs = "-Wl,--no-as-needed", f"-L{backend.parent}", "-lggml-cuda"
    parts.call("cc", "-DPROGRAM", source, *needs, *link, "-o", program)
    return program


def test_a_program_that_cannot_start_is_told_so_and_then_started(machine):
    program = program_linked_to_backend(machine, CUDART)
    result = machine.gpuvet("run", "--", program)
    assert result.status == 127 and len(result.said) == 1
    assert f"needs {CUDART}, which was not found, so the program cannot start" in result.said[0]

    machine.install(library(CUDART), f"bin/cudart/{CUDART}")
    result = machine.gpuvet("run", "--", program)
    assert result.status == 0 and "added to LD_LIBRARY_PATH" in result.said[0]
    again = machine.gpuvet("run", "--verbose", "--", program).err
    assert "libggml-cuda.so (cached): untested" in again and " ms)" not in again


def shadowed_runtime(machine, folder, fault):
    good = runtimes.cuda(machine, GOOD)
    wrong = machine.install_driver(good, f"{folder}/{good.name}", fault, [])
    machine.env["LD_LIBRARY_PATH"] = f"{wrong.parent}:{good.parent}"
    return wrong, good


@pytest.mark.parametrize(
    ("folder", "fault", "goes"),
    [("cuda/stubs", "init=34", True), ("cuda/compat", "init=803", True), ("other", "", False)],
)
def test_a_runtime_behind_a_wrong_copy_is_put_before_it(machine, folder, fault, goes):
    wrong, good = shadowed_runtime(machine, folder, fault)
    result = machine.gpuvet("run", "--require-gpu", "--", "printenv", "LD_LIBRARY_PATH")
    assert result.out.split() == [f"{good.parent}" if goes else f"{good.parent}:{wrong.parent}"]
    assert f"{wrong} finds no GPU, and shadows {good}" in result.said[0]


def test_a_copy_that_no_variable_gets_past_is_named(machine):
    wrong, good = shadowed_runtime(machine, "own", "")
    program = machine.root / "bin/app"
    flags = "-Wl,--no-as-needed", wrong, f"-Wl,--disable-new-dtags,-rpath,{wrong.parent}"
    parts.call("cc", "-DPROGRAM", parts.source("hollow.c"), *flags, "-o", program)
    answer = why_not(machine, program)
    assert answer["cause"] == "shadowed" and f"{wrong} finds no GPU" in answer["reason"]
    assert str(good) in answer["reason"]


def test_a_driver_older_than_the_builds_runtime_is_told_from_its_version(machine):
    runtimes.cuda(machine, GOOD)
    newer = machine.install(library("libcudart.so.13"), f"{runtimes.FOLDER}/libcudart.so.13")
    backend_that_needs(machine, "", newer)
    answer = why_not(machine)
    assert (answer["cause"], answer["name"]) == ("old-driver", "Good")
    assert "CUDA 12.8" in answer["reason"] and "needs CUDA 13" in answer["reason"]


def test_a_mask_in_quotation_marks_gets_a_command_that_mends_it(machine):
    machine.ggml("cuda", GOOD)
    env = {"CUDA_VISIBLE_DEVICES": '"0"'}
    machine.generate(set(), env=env, names="quotation marks")
    mended = (
        f"{why_not(machine, env=env)['command']}; {machine.executable} --json --for bin/{PROGRAM}"
    )
    assert "why_not" not in json.loads(machine.execute("sh", "-c", mended, env=env).out)


def in_container(machine, vendor, driver):
    card = f"sys/bus/pci/devices/{ADDRESS}"
    files = {"class": "0x030000", "vendor": vendor, "uevent": f"DRIVER={driver}"}
    for name, text in {**{f"{card}/{k}": v for k, v in files.items()}, ".dockerenv": ""}.items():
        python.write(machine.root / "system" / name, f"{text}\n")


def test_a_container_without_the_node_is_told_the_option(machine):
    in_container(machine, "0x1002", "amdgpu")
    machine.ggml("hip")
    (line,) = machine.generate(set()).said
    assert line.startswith("gpuvet: using the CPU, not AMD GPU")
    assert "this container has no /dev/kfd" in line and "docker run --device /dev/kfd" in line


def test_a_static_whisper_for_the_cpu_is_told_from_a_namesake(machine):
    runtimes.cuda(machine, GOOD)
    program = machine.install(parts.compile_program("hollow.c", "-DPROGRAM"), "bin/whisper-cli")
    assert why_not(machine, program) is None
    program.write_bytes(program.read_bytes() + b"whisper_init_with_params_no_state")
    answer = why_not(machine, program)
    assert answer["reason"] == "this build of whisper.cpp has no GPU backend"
    assert "-DGGML_CUDA=ON" in answer["command"]


def test_llama_cpp_python_is_told_of_its_layers_only_where_that_is_sure(machine):
    folder = python.ggml_package(python.venv(machine))
    machine.ggml("cuda", GOOD, folder=folder)
    code = "-c", "from llama_cpp import Llama\nLlama('m', {})"
    server = "-m", "llama_cpp.server", "--model", "m"
    rows = [
        (code, "\n  # n_gpu_layers=-1,\n", "no-layers"),
        (code, "n_gpu_layers=0", "asked"),
        (code, "n_gpu_layers=-1", None),
        (code, "stop='#', n_gpu_layers=-1", None),
        (code, "**options", None),
        (("-c", "import llama_cpp"), "", None),
        (("-c", "import llama_cpp", "--device=cpu"), "", "asked"),
        (("-c", "import llama_cpp", "--cpu", "4"), "", None),
        (server, "", "no-layers"),
        ((*server, "--n_gpu_layers", "0"), "", "asked"),
        ((*server, "--n_gpu_layers=-1"), "", None),
        ((*server, "--config_file", "c.json"), "", None),
    ]
    for words, filling, cause in rows:
        answer = why_not(machine, "python", *(word.format(filling) for word in words)) or {}
        assert answer.get("cause") == cause, (words, filling)
        assert cause != "no-layers" or "n_gpu_layers=-1" in answer["next_step"]


def test_a_cuda_build_in_a_container_without_the_gpu_is_told_of_library_and_node(machine):
    in_container(machine, "0x10de", "nvidia")
    answer = why_not(machine, program_linked_to_backend(machine, "libcuda.so.1"))
    assert "libcuda.so.1" in answer["reason"] and "/dev/nvidiactl" in answer["reason"]
    assert answer["command"] == "docker run --gpus all ..."


def test_a_static_llama_gets_its_library_too(machine):
    machine.env["REAL_TOOLS"] = str(machine.llama("llama-server").parent)
    machine.env["SEALED_LOG"] = str(machine.root / "starts")
    machine.ggml("cuda", GOOD)
    built = parts.compile_program("sealed.c", "-DMARKED", "-Wl,--no-as-needed", library(CUDART))
    program = machine.install(built, "opt/llama-server")
    assert why_not(machine, program)["reason"].startswith(f"llama-server needs {CUDART}")
    found = machine.install(library(CUDART), f"opt/lib/{CUDART}").parent
    plan = machine.scan("--for", program)
    assert plan["env"]["LD_LIBRARY_PATH"] == str(found) and "why_not" not in plan
