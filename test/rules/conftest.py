"""These tests ask pure functions, and start no process."""

import time

import pytest


@pytest.fixture(autouse=True)
def bare(monkeypatch):
    """In place of the lab."""
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
