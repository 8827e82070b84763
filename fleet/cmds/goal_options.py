"""The options that describe a goal, which fleet-goal and fleet-spawn share."""

from collections.abc import Callable
from typing import Any

import click

from fleet import Json

MAX_TEXT = 10_000
OPTIONS = [
    click.option("--goal", metavar="TEXT", help="What to achieve."),
    click.option("--done-when", metavar="TEXT", help="When it counts as done."),
    click.option("--rubric", metavar="TEXT", help="What else the judge should look at."),
    click.option(
        "--check",
        "checks",
        metavar="CMD",
        multiple=True,
        help="A shell command that must pass. It runs the agent's code as you, outside Claude Code's permissions, "
        "so the protected paths are compared first.",
    ),
    click.option("--protect", metavar="GLOB", multiple=True, help="Paths in its directory that must not change."),
    click.option("--budget", metavar="N", type=click.IntRange(1), help="Output tokens from now on."),
    click.option("--max-cycles", metavar="N", type=click.IntRange(1), help="Judged turns."),
    click.option("--drive", is_flag=True, help="Let fleet-drive send the next cycle, if drive.enabled is set."),
]


def add(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        function = option(function)
    return function


def given(options: dict[str, Any]) -> Json:
    """Those that were passed."""
    passed = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value not in (None, (), [], False)
    }
    texts = [
        text
        for value in passed.values()
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str)
    ]
    if not all(text.strip() for text in texts):
        raise click.UsageError("a goal, a check or a pattern is empty")
    if sum(map(len, texts)) > MAX_TEXT:
        raise click.UsageError(f"a goal's texts may be {MAX_TEXT:,} characters together")
    return passed
