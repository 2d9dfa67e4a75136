"""gpuvet, built inside another CMake project."""

import shutil

from rig import REPOSITORY
from rig.adoption import build_project, rescues


def test_fetch_content_in_a_project_with_its_own_layout(machine, tmp_path):
    """FetchContent ends in add_subdirectory, so one build shows both."""
    ignored = shutil.ignore_patterns("build", "build-*", ".*", "tests", "__pycache__")
    source = shutil.copytree(REPOSITORY, tmp_path / "origin", ignore=ignored)
    author = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]:
        assert machine.execute("git", *author, *command, cwd=source).status == 0
    lines = f"""set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${{CMAKE_BINARY_DIR}}/programs")
        set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${{CMAKE_BINARY_DIR}}/deep/libraries")
        set(BUILD_SHARED_LIBS ON)
        include(FetchContent)
        FetchContent_Declare(gpuvet GIT_REPOSITORY "{source.as_uri()}" GIT_TAG main
                             SOURCE_DIR "{tmp_path}/third party/gpuvet")
        FetchContent_MakeAvailable(gpuvet)"""
    assert rescues(machine, build_project(tmp_path, lines))
