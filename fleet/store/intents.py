"""Claude Code records fleet's input as the person's. So fleet commits an intent before it types."""

import time
import zlib

from fleet import Json
from fleet.agents.claude.messages import squeeze
from fleet.store import database as store

LIFETIME = 600  # an intent that has not shown by then never will


def fingerprint(text: str) -> str:
    """Of the start alone, which is all that a scan keeps of a prompt."""
    return f"{zlib.crc32(squeeze(text.strip()[:400])[:100].encode(errors='replace')):08x}"


def commit(session: str, actor: str, kind: str, text: str = "") -> int:
    """`kind` is prompt, key or exit."""
    return store.insert("intents", at=time.time(), id=session, actor=actor, kind=kind, print=fingerprint(text))


def seen(intent: int, at: float) -> None:
    store.run("UPDATE intents SET seen = ? WHERE n = ? AND seen IS NULL", at, intent)


def behind(session: str, kind: str, at: float, text: str = "", slack: float = 0.5) -> Json | None:
    """The intent that explains some input at that time. None means that it was the person's own.

    An intent explains one input only: once seen, it fits none that is more than `slack` seconds away.
    """
    rows = store.run(
        "SELECT * FROM intents WHERE id = ? AND kind = ? AND print = ? AND ? BETWEEN at - 0.01 AND at + ?"
        " AND (seen IS NULL OR abs(seen - ?) < ?) ORDER BY n DESC LIMIT 1",
        *(session, kind, fingerprint(text), at, LIFETIME if kind == "prompt" else 20, at, slack),
    )
    return dict(rows[0]) if rows else None
