"""Fixtures for every test written in Python. docs/internals/testing.md describes them."""

import os
import resource
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig", "rig.report")

from rig import REPOSITORY, Machine  # noqa: E402


def pytest_configure():
    # Fault drivers crash on purpose; their cores are of no use.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    # In the background or under nohup, children would inherit that these are ignored.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    # gpuvet distrusts a cache folder that others may write to.
    os.umask(0o022)


@pytest.fixture(scope="session")
def gpuvet_path():
    path = Path(os.environ.get("GPUVET") or REPOSITORY / "build/gpuvet").resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: build it, or set GPUVET")
    return path


@pytest.fixture(scope="session")
def new_machine(gpuvet_path, tmp_path_factory):
    """Makes machines that last for the session, for fixtures that several tests share."""
    machines = []

    def make():
        machines.append(Machine(tmp_path_factory.mktemp("machine"), gpuvet_path))
        return machines[-1]

    yield make
    for made in machines:
        made.close()


@pytest.fixture
def machine(new_machine):
    made = new_machine()
    yield made
    made.close()
