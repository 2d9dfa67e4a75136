"""What ARCHITECTURE.md promises about the shape of the source."""

import graphlib
import re
import subprocess

from rig import REPOSITORY, need_program

SOURCE = REPOSITORY / "src"


def test_no_files_call_each_other_in_a_circle(gpuvet_path):
    need_program("readelf")
    objects = [
        path
        for target in ("gpuvet", "gpuvet_static")
        for path in (gpuvet_path.parent / f"CMakeFiles/{target}.dir/src").rglob("*.c.o")
        if (SOURCE / str(path).split(".dir/src/")[1].removesuffix(".o")).exists()
    ]
    assert len(objects) > 100
    defined = subprocess.check_output(["nm", "-gAP", "--defined-only", *objects], text=True)
    homes = {name: file for file, name in re.findall(r"^(.*): (\w+) T ", defined, re.M)}
    calls = graphlib.TopologicalSorter()
    for path in objects:
        # A function's place in a table of callbacks is no call.
        links = subprocess.check_output(["readelf", "-rW", path], text=True)
        called = re.findall(r"_(?:PLT32|CALL26|JUMP26) +\w+ (\w+)", links)
        calls.add(str(path), *{homes.get(name, "outside") for name in called} - {str(path)})
    calls.prepare()


def test_only_its_own_folder_names_a_program():
    naming = {}
    for path in SOURCE.rglob("*.[ch]"):
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        if path.parent.name != "program" and (words := re.findall(r"\w*llama\w*", code, re.I)):
            naming[str(path.relative_to(SOURCE))] = set(words)
    for help_text in "cli/grammar.c", "cli/help.c":
        naming.pop(help_text, None)
    assert naming == {"model/shapes.c": {"is_llama"}}  # a key that records have always had
