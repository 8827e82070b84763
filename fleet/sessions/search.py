"""Find sessions by what was said in them."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.agents.claude import history, search
from fleet.sessions import scan
from fleet.system.errors import complain_once

if TYPE_CHECKING:
    from collections.abc import Mapping

    from fleet.model.session import Session
    from fleet.model.settings import Settings


def files_with(text: str, sizes: Mapping[str, int]) -> set[str]:
    found, faults = search.holding(text, sizes)
    for fault in faults:
        complain_once(fault)
    return found


def among(sessions: list[Session], text: str) -> list[Session]:
    found = files_with(text, {path: history.size_of(path) for one in sessions if (path := one["transcript"])})
    return [session for session in sessions if session["transcript"] in found]


def in_all_history(settings: Settings, text: str, hidden: bool) -> list[Session]:
    """Only the sessions that have the text are scanned."""
    paths = [path for account in settings["scan.config_dirs"] for path in history.transcripts(account)]
    found = files_with(text, {path: history.size_of(path) for path in paths})
    return scan.listed(settings, scan.NEVER, set(map(history.session_of, found)), hidden)
