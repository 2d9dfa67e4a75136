"""The docs' commands that are too slow for tests/e2e/test_docs.py. No figure is judged."""

import re
import shutil

import pytest

from rig import CACHE, REPOSITORY, docs, llama_prefix, model
from rig.parts import USER_CACHE


def shown(program):
    """The docs' lines that start this program, as a script."""
    lines = [line for line in docs.commands("sh", "text") if docs.starts(line, program)]
    assert lines, f"the docs no longer show {program}"
    return "\n".join(lines)


def replaced(script, pattern, text):
    changed, count = re.subn(pattern, text, script, flags=re.M)
    assert count, script
    return changed


def build_by_hand(machine, checkout, script):
    docs.run(machine, script, cwd=checkout)
    machine.opencl("dying", driver="fault=platforms:abort")
    assert machine.execute("clinfo", "-l").status != 0
    assert machine.execute(".local/bin/gpuvet", "run", "--", "clinfo", "-l").status == 0


def run_all_checks(machine, checkout, script):
    """With a few tests, no optimising and one check of clang-tidy's. The outer run has the rest."""
    for test in checkout.glob("tests/*/test_*"):
        if test.name not in ("test_child.c", "test_real_records.py"):
            test.unlink()
    (checkout / "tests/windows/test_one.py").write_text("def test_it():\n    assert True\n")
    (checkout / ".clang-tidy").write_text("Checks: '-*,readability-duplicate-include'\n")
    env = {"GPUVET_RIG_CACHE": CACHE, "LLAMA_PREFIX": llama_prefix(), "CMAKE_BUILD_TYPE": "None"}

    out = docs.run(machine, script, cwd=checkout, env=env, limit=1800).out
    parts = re.findall(r"^== \[[\d:]+\] (.*)", out, re.M)
    assert {"clang-tidy", "unit tests under ASan and UBSan", "tests/windows"} <= set(parts)
    assert re.fullmatch(r"[1-9]\d+ passed, 0 failed(, \d+ skipped)?", out.splitlines()[-1])

    (checkout / "tests/windows/test_two.py").write_text("def test_it():\n    assert False\n")
    result = machine.execute("scripts/test", "windows", cwd=checkout, env=env)
    assert (result.status, result.out.splitlines()[-1]) == (1, "1 passed, 1 failed")


def collect_tests(machine, checkout, script):
    """The tests that it names are in this folder, and so are run anyway."""
    (machine.root / ".cache").mkdir()
    (machine.root / ".cache/gpuvet-rig").symlink_to(CACHE)
    env = {"PYTEST_ADDOPTS": "--collect-only -q"}
    out = docs.run(machine, script, cwd=checkout, env=env).out
    assert set(re.findall(r"^(\S+)::", out, re.M)) == set(re.findall(r"tests/full/\S+", script))


def fuzz(machine, checkout, script):
    """For a second each. A finding is saved among the copy's cases."""
    out = docs.run(machine, replaced(script, r" \d+$", " 1"), cwd=checkout, limit=1800).out
    done = re.findall(r"^(\w+): Done [1-9]\d* runs", out, re.M)
    assert done == sorted(folder.name for folder in checkout.glob("tests/fuzz/cases/[a-z]*")), out


def figures(table):
    rows = re.findall(r"^\| (.*?) \| \d+\.\d\d \| .* \| (.*?)(?:: met|: MISSED)? \|$", table, re.M)
    assert rows, table
    return rows


def benchmark(machine, checkout, script):
    """It gives the figures and targets that the docs list for a machine without a GPU."""
    machine.vulkan("lavapipe", "name=Soft,type=cpu")
    machine.pocl()
    options = f"{llama_prefix()}/bin/llama-completion --gpuvet {machine.executable} --effort 0.1"
    script = replaced(script, r"/path/to/llama-completion", options)
    script = replaced(script, r"model\.gguf", str(model()))
    env = {"CUDA_VISIBLE_DEVICES": "-1"}
    result = docs.run(machine, script, cwd=checkout, env=env, limit=1800)
    page = (REPOSITORY / "docs/performance.md").read_text()
    table = page.split("## Without a GPU")[1].split("\n## ")[0]
    assert figures(result.out) == figures(table), result.err
    assert re.fullmatch(r"([\w-]+ was not measured: it needs .*GPU.*\n)+", result.err)


RUNNERS = {
    "cmake": build_by_hand,
    "scripts/test": run_all_checks,
    "pytest": collect_tests,
    "tests/fuzz/run": fuzz,
    "bench/bench.py": benchmark,
}


@pytest.mark.parametrize("program", docs.ELSEWHERE)
def test_it_runs_in_a_fresh_checkout(machine, program):
    ignored = shutil.ignore_patterns("build", "build-*", ".git", ".*_cache", "__pycache__")
    checkout = shutil.copytree(REPOSITORY, machine.root / "checkout", ignore=ignored)
    machine.env["XDG_CACHE_HOME"] = str(USER_CACHE)  # where the source of yyjson is kept
    RUNNERS[program](machine, checkout, shown(program))
