"""What can be checked of the Windows builds without running them."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import windows_parts as parts

from rig import REPOSITORY, conda_prefix, need_program
from rig.parts import call


def test_the_executable_and_the_filters_need_only_windows_own_dlls(windows_build):
    for file in "gpuvet.exe", "libgpuvet.dll", "filter/OpenCL.dll", "filter/gpuvet-vulkan.dll":
        listing = call("x86_64-w64-mingw32-objdump", "-p", windows_build / file)
        imports = set(re.findall(r"DLL Name: (.*)\.dll", listing.lower(), re.IGNORECASE))
        if file == "gpuvet.exe":
            imports -= {"bcrypt", "ws2_32"}  # for talking to the model's server
        assert {"kernel32"} <= imports <= {"advapi32", "cfgmgr32", "kernel32", "msvcrt"}, file


def test_clang_tidy_finds_nothing(windows_build):
    tidy = need_program("clang-tidy-14", "clang-tidy")
    flags = ["--target=x86_64-w64-mingw32", "-std=gnu11", *parts.part_flags()]
    flags += [f"-I{REPOSITORY}/src", f"-I{REPOSITORY}/include", f"-I{windows_build}/generated"]
    product = ["-DWIN32_LEAN_AND_MEAN", "-D_WIN32_WINNT=0x0a00"]
    jobs = [(file, product) for file in (REPOSITORY / "src/os/windows").rglob("*.c")]
    jobs += [(file, []) for file in parts.PARTS.glob("*.c")]

    def check(job):
        call(tidy, "--quiet", job[0], "--", *flags, *job[1])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [future.exception() for future in [pool.submit(check, job) for job in jobs]]
    assert jobs and not any(failures), "\n".join(map(str, filter(None, failures)))


def test_the_workflows_pass_actionlint():
    workflows = list((REPOSITORY / ".github/workflows").glob("*.yml"))
    assert workflows
    call(conda_prefix("actionlint", "actionlint") / "bin/actionlint", *workflows)
