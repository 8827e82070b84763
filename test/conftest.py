import os
import signal
import time

import pytest
from hypothesis import HealthCheck, settings
from judged import Judged
from lab import Lab
from made_up import History

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# Started with & or nohup, the tests and all that they start would ignore these.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def bare(monkeypatch):
    """A lab without Claude Code. Code that a test calls directly lives in its HOME too."""
    with Lab() as machine:
        for name in list(os.environ):
            if not name.startswith("PYTEST"):
                monkeypatch.delenv(name)
        for name, value in machine.env.items():
            monkeypatch.setenv(name, value)
        time.tzset()
        yield machine
        monkeypatch.undo()


@pytest.fixture
def lab(bare):
    yield bare.boot()
    assert bare.faults() == []


@pytest.fixture
def history(bare):
    return History(bare)


@pytest.fixture
def calc(lab, history):
    return Judged(history)


@pytest.fixture
def claude(lab):
    return lab.start("one")


def pytest_collection_modifyitems(items):
    for item in items:
        if "lab" in item.fixturenames:
            item.add_marker("real")
