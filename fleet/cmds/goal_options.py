"""The options that describe a goal, which fleet-goal, fleet-spawn and fleet-queue share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from fleet.cmds import values
from fleet.model.goal import Terms
from fleet.system import secrets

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
    click.option(
        "--may-change", metavar="GLOB", multiple=True, help="Tests or test settings that this goal is meant to change."
    ),
    click.option(
        "--hidden-tests",
        metavar="DIR",
        help="Tests that the agent never sees. They are laid over the root of a copy, where the checks must pass too.",
    ),
    click.option("--challenge", is_flag=True, help="Before a done, have a model write tests against it, and run them."),
    values.amount("--budget", "Output tokens from now on, such as 500k or 2M.", least=1),
    values.amount("--max-cycles", "Judged turns.", least=1),
    values.amount("--retries", "How often driving sends a rejection back.", least=0),
    click.option("--drive", is_flag=True, help="Send it cycle after cycle, unattended, if drive.enabled is set."),
]


def check_length(terms: Terms) -> None:
    texts = [text for value in terms.values() for text in (value if isinstance(value, list) else [value])]
    if sum(len(text) for text in texts if isinstance(text, str)) > MAX_TEXT:
        which = f", and {secrets.excerpt(terms['goal'])[:40]!r} has more" if "goal" in terms else ""
        raise click.UsageError(f"a goal's texts may be {MAX_TEXT:,} characters together{which}")


def terms_from(options: dict[str, Any]) -> Terms:
    """Take the goal's options out, and keep those that were given."""
    given: Any = {}
    texts: list[str] = []
    for name in Terms.__annotations__:
        value = options.pop(name)
        if isinstance(value, tuple):
            value = list(value)
            texts += value
        elif isinstance(value, str):
            texts.append(value)
        if value or type(value) is int:
            given[name] = value
    if not all(text.strip() for text in texts):
        raise click.UsageError("a goal, a check or a pattern is empty")
    terms: Terms = given
    check_length(terms)
    return terms


def add(function: Callable[..., None]) -> Callable[..., None]:
    """The function gets them together, as `terms`."""

    @wraps(function)
    def with_terms(**options: object) -> None:
        terms = terms_from(options)
        function(terms=terms, **options)

    decorated: Callable[..., None] = with_terms
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated
