"""gpuvet.exe under Wine. docs/support.md says what that shows and what it cannot."""

import pytest
from windows_parts import mingw_build
from windows_pc import PC, Wine


@pytest.fixture(scope="session")
def windows_build():
    """The folder of the mingw-w64 build."""
    return mingw_build()


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    made = Wine(tmp_path_factory.mktemp("wine"))
    yield made
    made.close()


@pytest.fixture
def pc(wine, windows_build, tmp_path_factory):
    return PC(wine, windows_build, tmp_path_factory.mktemp("pc"))
