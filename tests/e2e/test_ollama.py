"""`gpuvet run -- ollama serve`, with the real Ollama 0.24 and in the layout of later ones."""

import os
import shutil

import pytest

from rig import REPOSITORY, need_program, runtimes
from rig.ollama import NewOllama, Ollama, patched_standin
from rig.python import write

A, B = "0000:03:00.0", "0000:0e:00.0"
GOOD, BIG = f"name=Good,uuid=a0,pci={A},mem=16384", f"name=Big,uuid=b0,pci={B},mem=24576"


@pytest.fixture
def ollama(machine):
    machine.env["GPUVET_QUICK"] = "yes"
    return Ollama(machine)


def edits(ollama, *options, env=None, command=("serve",)):
    """The variables that a launch sets, and what it says."""
    arguments = "env", "--shell", "file", *options, "--", ollama.program, *command
    result = ollama.machine.gpuvet(*arguments, env=env)
    assert result.status == 0, result.err
    pairs = (line.split("=", 1) for line in result.out.splitlines())
    return {name: value for name, value in pairs if name != "GPUVET_ORIGINAL"}, result.said


def test_card_that_is_wrong_only_in_ollamas_kernels(ollama):
    ollama.backend("rocm", f"{BIG},fault=wrong", GOOD)
    assert ollama.generate()[:2] == (False, {f"hip {B}"})
    said = ollama.run({f"hip {A}"})
    assert "skipping Big" in said
    assert "using Good (hip, 16 GiB)" in said


def test_users_hip_mask_is_put_where_ollama_honours_it(ollama):
    ollama.backend("rocm", BIG, GOOD)
    assert "using Good" in ollama.run({f"hip {A}"}, env={"HIP_VISIBLE_DEVICES": "1"})


def test_older_folder_is_taken_where_the_newer_is_wrong(ollama):
    ollama.backend("cuda_v12", GOOD)
    ollama.backend("cuda_v13", f"{GOOD},fault=wrong")
    assert "OLLAMA_LLM_LIBRARY=cuda_v12 is set" in ollama.run({f"cuda {A}"})


def test_healthy_machine_gets_no_variable(ollama):
    ollama.backend("cuda_v12", GOOD)
    newest = ollama.backend("cuda_v13", GOOD)
    assert edits(ollama) == ({}, ["gpuvet: using Good (cuda, 16 GiB)"])
    assert ollama.plan()["devices"][0]["routes"][0]["library"] == str(newest)


def test_spreading_is_told_as_it_is(ollama):
    ollama.backend("rocm", BIG, GOOD)
    assert "only if it does not fit" in edits(ollama)[1][0]
    assert len(edits(ollama, env={"OLLAMA_SCHED_SPREAD": "1"})[1]) == 1


def test_bundled_runtime_is_checked_and_not_the_systems(ollama):
    machine = ollama.machine
    runtime = runtimes.hip(machine, GOOD, driver="fault=load:segv")
    ollama.backend("rocm", GOOD, built=patched_standin("-Wl,--no-as-needed", runtime))
    bundled = machine.install_driver(
        runtime, ollama.libraries / "rocm" / runtime.name, "version=60300042", [GOOD]
    )
    assert edits(ollama) == ({}, ["gpuvet: using Good (hip, 16 GiB)"])
    assert ollama.plan()["devices"][0]["routes"][0]["library"] == str(bundled)


def test_folder_that_crashes_costs_only_itself(ollama):
    ollama.backend("cuda_v13", BIG, driver="fault=load:segv")
    ollama.backend("rocm", GOOD)
    variables, said = edits(ollama)
    assert variables == {}
    assert [line.split(" (")[0] for line in said] == [
        "gpuvet: skipping libggml-cuda.so",
        "gpuvet: using Good",
    ]


def test_folder_for_another_vendor_is_no_failure(ollama):
    needs_driver = "-Wl,--no-as-needed", runtimes.cuda(ollama.machine, BIG)
    ollama.backend("cuda_v13", BIG, built=patched_standin(*needs_driver))
    ollama.backend("rocm", GOOD)
    shutil.rmtree(ollama.machine.root / runtimes.FOLDER)
    assert edits(ollama) == ({}, ["gpuvet: using Good (hip, 16 GiB)"])


def test_cure_is_ollamas_own_variable(ollama):
    ollama.backend("rocm", f"{GOOD},trap=wrong/op:FLASH_ATTN_EXT")
    own = {"OLLAMA_FLASH_ATTENTION": "1", "OLLAMA_KV_CACHE_TYPE": "q8_0", "GPUVET_QUICK": None}
    variables, said = edits(ollama, env=own)
    assert variables == {"OLLAMA_FLASH_ATTENTION": "0", "OLLAMA_KV_CACHE_TYPE": "f16"}
    assert "fails under your OLLAMA_FLASH_ATTENTION=1" in said[0]
    assert "using Good (hip, 16 GiB) with flash attention off" in said[-1]


def test_integrated_gpu_goes_beside_a_card(ollama):
    ollama.backend("rocm", f"{BIG},type=igpu", GOOD)
    assert edits(ollama) == ({"ROCR_VISIBLE_DEVICES": "1"}, ["gpuvet: using Good (hip, 16 GiB)"])


def test_card_without_uuid_is_never_moved(ollama):
    nameless = GOOD.replace("uuid=a0,", "")
    ollama.backend("rocm", f"{BIG},type=igpu", nameless)
    assert edits(ollama) == ({}, ["gpuvet: using Good (hip, 16 GiB)"])
    ollama.backend("rocm", f"{BIG},fault=wrong", nameless)
    variables, said = edits(ollama, "--fresh")
    assert variables == {"ROCR_VISIBLE_DEVICES": "-1"}
    assert "it has no UUID" in "".join(said)


@pytest.mark.parametrize(("value", "uses"), [('"rocm"', "Good"), ("rocm_v6", "the CPU")])
def test_users_choice_of_folder_holds(ollama, value, uses):
    ollama.backend("cuda_v13", BIG)
    ollama.backend("rocm", GOOD)
    variables, said = edits(ollama, env={"OLLAMA_LLM_LIBRARY": value})
    assert variables == {}
    assert f"using {uses}" in said[-1]
    assert ("none of Ollama's folders (cuda_v13, rocm)" in said[0]) == (uses == "the CPU")


def test_new_layout_beside_a_wrong_card(machine):
    ollama = NewOllama(machine)
    ollama.backend("rocm_v7_2", f"{BIG},fault=wrong", GOOD)
    variables, said = edits(ollama, "--quick")
    assert variables == {"ROCR_VISIBLE_DEVICES": "1"}
    assert said[-1] == "gpuvet: using Good (hip, 16 GiB)"
    assert ollama.plan("--quick")["rehearsed"]


def test_new_layout_takes_an_integrated_gpu_unless_told_not_to(machine):
    ollama = NewOllama(machine)
    ollama.backend("rocm_v7_2", f"{GOOD},type=igpu")
    variables, said = edits(ollama, "--quick")
    assert variables == {"OLLAMA_IGPU_ENABLE": "1"}
    assert "using Good" in said[-1]
    variables, said = edits(ollama, "--quick", env={"OLLAMA_IGPU_ENABLE": "false"})
    assert "OLLAMA_IGPU_ENABLE" not in variables
    assert "using the CPU" in said[-1]
    assert "OLLAMA_IGPU_ENABLE" in said[-1]


def test_new_layout_passes_over_a_card_without_rocblas_kernels(machine):
    ollama = NewOllama(machine)
    runtimes.hip(machine, f"{BIG},arch=gfx906", f"{GOOD},arch=gfx1100")
    kernels = ollama.backend("rocm_v7_2", BIG, GOOD).parent / "rocblas/library"
    kernels.mkdir(parents=True)
    (kernels / "TensileLibrary_lazy_gfx1100.dat").touch()
    said = edits(ollama, "--quick")[1]
    assert "Ollama passes over a gfx906" in said[0]
    assert said[-1] == "gpuvet: using Good (hip, 16 GiB)"


def remove(folder, pattern):
    for path in folder.glob(pattern):
        path.unlink()


@pytest.mark.parametrize(
    ("layout", "damage", "words"),
    [
        (Ollama, shutil.rmtree, "lib/ollama is missing"),
        (Ollama, lambda folder: remove(folder, "libggml-base*"), "lacks ggml-base"),
        (Ollama, lambda folder: os.truncate(folder / "libggml-base.so", 0), "is damaged"),
        (Ollama, lambda folder: remove(folder, "rocm/libggml*"), "rocm holds no ggml backend"),
        (
            Ollama,
            lambda folder: os.truncate(folder / "rocm/libggml-hip.so", 9),
            "hip.so is damaged",
        ),
        (NewOllama, lambda folder: remove(folder, "llama-server"), "lacks llama-server"),
        (NewOllama, lambda folder: remove(folder, "libggml.*"), "lacks the ggml library"),
    ],
)
def test_half_installed_ollama_is_named_and_starts(machine, layout, damage, words):
    ollama = layout(machine)
    runtimes.hip(machine, GOOD)
    ollama.backend("rocm", GOOD)
    damage(ollama.libraries)
    said = "\n".join(edits(ollama)[1])
    assert words in said
    assert "install Ollama again" in said
    assert "using Good" not in said
    if damage is shutil.rmtree:
        with ollama.serving(machine.executable, "run", "--") as log:
            assert words in log.read_text()


def test_service_drop_in_is_valid_and_starts_ollama(ollama):
    machine, unit = ollama.machine, ollama.machine.root / "ollama.service"
    unit.write_text(f"[Service]\nExecStart={ollama.program} serve\nRestart=always\n")
    drop_in = machine.install(REPOSITORY / "examples/ollama/gpuvet.conf", f"{unit}.d/gpuvet.conf")
    result = machine.execute(need_program("systemd-analyze"), "verify", "--man=no", unit)
    assert (result.status, "ollama.service" in result.out + result.err) == (0, False), result.err

    ollama.backend("rocm", GOOD)
    *launcher, program, action = drop_in.read_text().split("ExecStart=")[-1].split()
    assert (program, action) == ("ollama", "serve")
    path = {"PATH": f"{machine.executable.parent}:{machine.env['PATH']}"}
    with ollama.serving(*launcher, env=path) as log:
        assert "gpuvet: using Good" in log.read_text()


def test_server_that_gpuvet_cannot_see_keeps_the_good_card(ollama):
    runtimes.hip(ollama.machine, f"{BIG},arch=gfx1036,integrated=1", f"{GOOD},arch=gfx1100")
    ollama.backend("rocm", f"{BIG},type=igpu", GOOD)
    text = f'eval "$({ollama.machine.executable} env)"; exec "$@"'
    result = ollama.generate("sh", "-c", text, "sh")
    assert result[:2] == (True, {f"hip {A}"})


def test_server_behind_a_script_gets_its_own_plan(ollama):
    machine, program = ollama.machine, ollama.program
    ollama.backend("rocm", f"{BIG},fault=wrong", GOOD)
    write(machine.root / "start.sh", f"PATH={program.parent}\nollama serve >log 2>&1 &\nwait\n")
    write(machine.root / "wrap/ollama", f'#!/bin/sh\nexec {program} "$@"\n')
    write(machine.root / "entry", '#!/bin/sh\nexec "$@"\n')
    cases = f'case $1 in pull) {program} "$@";; run) echo "$@" || {program} serve;; esac'
    write(machine.root / "ctl.sh", f"#!/bin/sh\n{cases}\n")
    write(ollama.home / "go", '#!/bin/sh\ncd "$(dirname "$0")"\n./bin/ollama "${1:-serve}"\n')
    for words, is_planned in [
        (["--", "sh", "start.sh"], True),
        (["--", "sh", "-c", f"{program} serve"], True),
        (["--", "sh", "-c", "~/ollama/bin/ollama serve"], True),
        (["--", "wrap/ollama", "serve"], True),
        (["--", "./entry", program, "serve"], True),
        (["--", "./ctl.sh", "run"], True),
        (["--", "ollama/go"], True),
        (["--", "wrap/ollama", "stop", "tiny"], False),
        (["--", "sh", "-c", f"echo {program} serve; {program} list"], False),
    ]:
        result = machine.gpuvet("env", "--shell", "file", *words)
        assert result.out.splitlines()[1:] == ["ROCR_VISIBLE_DEVICES=1"] * is_planned, words
    assert machine.gpuvet("run", "--", "./ctl.sh", "run", "a b").out == "run a b\n"
    write(machine.root / "run", "printenv ROCR_VISIBLE_DEVICES")
    assert machine.gpuvet("run", "--for", program, "--", "sh", "run").out == "1\n"
    text = f"OLLAMA_LLM_LIBRARY=cpu {program} serve"
    assert "using the CPU" in machine.gpuvet("env", "--", "sh", "-c", text).said[-1]


def test_client_is_left_alone(ollama):
    ollama.backend("rocm", GOOD)
    assert edits(ollama, command=["list"]) == ({}, [])
    assert "only talks to the server" in edits(ollama, command=["run", "tiny"])[1][0]
    assert ollama.machine.events() == []
