"""How a person may name a session or a task."""

import re

WHOLE_ID = 36  # characters
SHORTEST_PREFIX = 4  # of an id


def on_host(word: str) -> tuple[str, str] | None:
    """The two parts of HOST:NAME."""
    host, _, name = word.partition(":")
    return (host, name) if name and re.fullmatch(r"[\w.@-]+", host) else None
