"""The name that each session had first.

Claude Code makes up a name such as `api-c3` for each process that it has no other for, and records it nowhere.
So a session would lose it with its process, and get another with each resume.
"""

from __future__ import annotations

import json
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.agents.claude import registry
from fleet.system import paths

if TYPE_CHECKING:
    from fleet.model.facts import Holder

MOST_KEPT = 2000


def first_seen(holders: dict[str, Holder]) -> dict[str, str]:
    """By session, with those of these holders added. What a scan alongside overwrites, the next one adds again."""
    path = paths.state_dir() + "/names.json"
    known = {session: name for session, name in (registry.load(path) or {}).items() if isinstance(name, str)}
    made_up = {session: one["name"] for session, one in holders.items() if one["name"] and one["name_is_made_up"]}
    if not made_up.keys() <= known.keys():
        live = {session: known.pop(session, name) for session, name in made_up.items()}
        known = dict(list((known | live).items())[-MOST_KEPT:])
        with suppress(OSError):
            paths.private(paths.state_dir())
            paths.replace(path, json.dumps(known).encode(), durable=False)
    return known
