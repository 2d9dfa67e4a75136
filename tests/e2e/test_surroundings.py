"""A driver gets the same libraries in a probe as in the program, and the program its own folder."""

import signal
from pathlib import Path

import pytest

from rig import compile_library, compile_program, need_program, runtimes, slight
from rig.report import BAD, GOOD, driver, route
from rig.users import lookalike

PARTS = {
    "system": "int part(void) { return 0; }",
    "bundled": "int part(void) { return 1; }",
    "runtime": "int hipMalloc(void) { return 0; }",
    # It crashes unless it gets the system's copy.
    "driver": "int part(void); void abort(void);"
    "__attribute__((constructor)) static void start(void) { if (part()) abort(); }",
    "opener": "#include <dlfcn.h>\nvoid abort(void);"
    "__attribute__((constructor)) static void start(void) {"
    '  if (((int (*)(void))dlsym(dlopen("libresolv.so.2", RTLD_LAZY), "part"))) abort(); }',
    "program": "#include <dlfcn.h>\n"
    "int main(int count, char **words) { return !dlopen(words[count - 1], RTLD_LAZY); }",
}
RPATH, RUNPATH = "-Wl,--disable-new-dtags,-rpath,", "-Wl,--enable-new-dtags,-rpath,"


def source(machine, name):
    path = machine.root / f"{name}.c"
    path.write_text(PARTS[name])
    return path


def importing(library):
    return f"-L{library.parent}", "-Wl,--no-as-needed", f"-l:{library.name}"


def program(machine, name, *flags):
    built = compile_program(source(machine, "program"), *flags, "-ldl")
    return machine.install(built, f"app/bin/{name}")


def crashes(machine, path, library):
    """Whether the driver crashes in the program, which a probe must foretell."""
    status = machine.execute(path, library).status
    assert status in (0, -signal.SIGABRT)
    found = driver(machine.scan("--for", path), library.name)
    assert (found["status"] == "crashed") == bool(status), found
    return bool(status)


def install_driver(machine, built):
    library = machine.install(built, "drivers/driver.so")
    (machine.root / "vendors/driver.icd").write_text(f"{library}\n")
    return library


@pytest.mark.parametrize("drivers_tag", [RPATH, RUNPATH], ids=["rpath", "runpath"])
def test_a_bundled_library_reaches_a_driver_only_as_it_does_in_the_program(machine, drivers_tag):
    def part(name, folder):
        built = compile_library(source(machine, name), "-Wl,-soname,libpart.so", name="libpart.so")
        machine.install(built, f"{folder}/libpart.so")
        return built

    system, _ = part("system", "parts"), part("bundled", "app/lib")
    flags = *importing(system), f"{drivers_tag}$ORIGIN/../parts"
    library = install_driver(machine, compile_library(source(machine, "driver"), *flags))
    runpath, rpath = f"{RUNPATH}$ORIGIN/../lib", f"{RPATH}$ORIGIN/../lib"
    assert not crashes(machine, program(machine, "runpath", runpath), library)
    assert crashes(machine, program(machine, "holder", *importing(system), runpath), library)
    assert not crashes(machine, program(machine, "runpath", runpath), library)
    assert not crashes(machine, program(machine, "rpath", rpath), library)


@pytest.mark.parametrize(
    ("tag", "imports", "expected"),
    [(RUNPATH, False, False), (RUNPATH, True, True), (RPATH, False, True)],
    ids=["runpath", "imported", "rpath"],
)
def test_what_a_driver_opens_by_name(machine, tag, imports, expected):
    name = "libresolv.so.2"
    bundled = compile_library(source(machine, "bundled"), f"-Wl,-soname,{name}", name=name)
    machine.install(bundled, f"app/lib/{name}")
    library = install_driver(machine, compile_library(source(machine, "opener"), "-ldl"))
    flags = *(importing(bundled) if imports else ()), f"{tag}$ORIGIN/../lib"
    assert crashes(machine, program(machine, "program", *flags), library) == expected


@pytest.mark.parametrize("tag", [RPATH, RUNPATH], ids=["rpath", "runpath"])
def test_a_tool_that_a_driver_starts_gets_only_the_users_library_path(machine, tag):
    slight.add(machine, "teller", "tell")
    env = {"LD_LIBRARY_PATH": "/users", "GGML_NO_BACKTRACE": None, "SLIGHT_ANY": "thing"}
    report = machine.scan("--for", program(machine, "program", f"{tag}$ORIGIN"), env=env)
    told = set(driver(report, "teller.so")["attempts"][0]["output"].splitlines())
    assert told >= {"LD_LIBRARY_PATH=/users", "GGML_NO_BACKTRACE=1", "SLIGHT_ANY=thing"}


def test_a_rocblas_of_another_runtime_is_passed_over(machine):
    def status():
        return route(machine.scan(), "Card", "hip")["status"]

    folder = runtimes.hip(machine, "name=Card,arch=gfx1201,blas=wrong").parent
    assert status() == "wrong-result"
    older = compile_library(source(machine, "runtime"), name="libolder.so")
    machine.install(older, folder / older.name)
    flags = "-DMAJOR=6", "-DROCBLAS", *importing(older), "-ldl"
    machine.install(compile_library("standin_hip.c", *flags), folder / "librocblas.so.4")
    assert status() == "ok"


def test_one_library_under_several_names_is_marked(machine):
    def marked(**env):
        drivers = machine.record(env=env)["inventory"]["drivers"]
        return [Path(each["library"]).stem for each in drivers if each.get("listed_again")]

    slight.add(machine, "once")
    library = slight.add(machine, "twice")
    assert marked() == marked(OCL_ICD_FILENAMES="/nonexistent.so") == []
    (machine.root / "link.so").symlink_to(library)
    (machine.root / "vendors/x.icd").write_text(f"{machine.root}/link.so\n")
    assert marked() == ["twice"]
    (machine.root / "link.so").unlink()
    (machine.root / "link.so").hardlink_to(library)
    assert marked() == ["twice"]


@pytest.fixture
def mirrored(machine):
    machine.ggml("cuda", BAD, driver="fault=load:segv")
    machine.ggml("hip", GOOD)
    return lookalike(machine)


def test_a_program_started_in_its_own_folder_stays_there(machine, mirrored):
    assert machine.execute("./lookalike", cwd=mirrored.parent).status == -signal.SIGSEGV
    (machine.root / "model").touch()
    command = "run", "--", "./lookalike", "../model", "libggml-cuda.so"
    result = machine.gpuvet(*command, cwd=mirrored.parent)
    assert (result.status, result.out.count("=yes")) == (0, 2), result.err


def test_old_mirrors_go_once_nothing_runs_from_them(machine, mirrored):
    def mirrors_after_a_change(name):
        (mirrored.parent / name).touch()
        assert machine.gpuvet("run", "--", mirrored).status == 0
        return set(machine.root.glob("cache/files/mirror-*"))

    (first,) = mirrors_after_a_change("first")
    # Unlike a program that gpuvet has started, this one holds no lease.
    executable = next(first.rglob("lookalike")).relative_to(machine.root)
    running = machine.start(machine.install(need_program("sleep"), executable), 100)
    mirrors_after_a_change("second")
    left = mirrors_after_a_change("third")
    assert len(left) == 2 and first in left
    running.kill()
    running.wait()
    assert len(mirrors_after_a_change("fourth")) == 1
