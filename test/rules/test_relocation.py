"""Paths that move from one folder to another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.goals import relocation

MOVES = {"/none/api": "/none/api/trees/a", "/none/api/trees/a": "/none/api/trees/a", "/none/my app": "/none/it's"}


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("cd /none/api&&make", "cd /none/api/trees/a&&make"),
        ("ls ~/api/*.py '$HOME/api' /none/api2", "ls /none/api/trees/a/*.py '$HOME/api' /none/api2"),
        ('node --test="${HOME}/api/*.js"', "node --test='/none/api/trees/a/*.js'"),
        ("sh -c 'cd /none/api && make'", "sh -c 'cd /none/api/trees/a && make'"),
        ("cd /none/my\\ app/a\\ b", "cd '/none/it'\"'\"'s'/a\\ b"),
        ("cd /none/api/trees/a/src", "cd /none/api/trees/a/src"),
    ],
)
def test_in_a_command(command, wanted):
    assert relocation.in_command(command, {"HOME": "/none"}, MOVES) == wanted


@given(st.text("ab/ \n'\"\\$~=;(){}#`"))
def test_a_command_without_such_a_path_stays_as_it_is(command):
    assert relocation.in_command(command, {"HOME": "/none"}, MOVES) == command
