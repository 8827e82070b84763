"""fleet.db: events, jobs, intents, waiting requests, and notes on sessions."""

import json
import os
import sqlite3
import time
from _thread import _local

from fleet import TYPE_CHECKING, Json
from fleet.system import paths
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

VERSION = 1
SCHEMA = f"""
CREATE TABLE events (n INTEGER PRIMARY KEY, at REAL, id TEXT, actor TEXT, action TEXT, ok INTEGER, detail TEXT);
CREATE INDEX events_by_id ON events (id);
CREATE TABLE notes (id TEXT, key TEXT, value TEXT, PRIMARY KEY (id, key)) WITHOUT ROWID;
CREATE INDEX notes_by_key ON notes (key);
CREATE TABLE intents (
    n INTEGER PRIMARY KEY AUTOINCREMENT, at REAL, id TEXT, actor TEXT, kind TEXT, print TEXT, seen REAL
);
CREATE INDEX intents_by_id ON intents (id);
CREATE TABLE requests (n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, request TEXT, answer TEXT, taken INTEGER);
CREATE TABLE jobs (n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, status TEXT, job TEXT);
CREATE INDEX jobs_by_id ON jobs (id);
CREATE INDEX jobs_active ON jobs (status) WHERE status IN ('pending', 'running');
PRAGMA user_version = {VERSION};
PRAGMA journal_mode = WAL;
"""
OURS = ""  # in place of a session's id, for notes on fleet itself
patience = 10.0  # seconds to wait for another writer
connections = _local()


class StoreError(FleetError):
    """The store is locked, full, damaged or too new."""


def path() -> str:
    return paths.state_dir() + "/fleet.db"


def create() -> None:
    """Build the file aside and link it into place, so that of many first users one wins, whole."""
    draft = f"{paths.private(paths.state_dir())}/new-{os.urandom(6).hex()}.db"
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL, 0o600))
    try:
        connection = sqlite3.connect(draft)
        connection.executescript("PRAGMA synchronous = OFF;" + SCHEMA)
        connection.close()
        os.link(draft, path())
    except FileExistsError:
        return
    finally:
        os.unlink(draft)


def connect() -> sqlite3.Connection:
    if getattr(connections, "path", None) != path():
        if not os.path.exists(path()):
            create()
        connection = sqlite3.connect(path(), timeout=patience, isolation_level=None)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version != VERSION:
            connection.close()
            if version > VERSION:
                raise StoreError(f"{path()} is from a newer fleet (format {version}); upgrade this one")
            raise StoreError(f"{path()} is not a fleet store; move it away to start a new one")
        connection.row_factory = sqlite3.Row
        connections.path, connections.current = path(), connection
    current: sqlite3.Connection = connections.current
    return current


def run(statement: str, *values: object) -> "list[Any]":
    """One statement and its rows. Reading creates no store."""
    if statement.startswith("SELECT") and not os.path.exists(path()):
        return []
    values = tuple(v.encode(errors="replace").decode() if isinstance(v, str) else v for v in values)
    try:
        return connect().execute(statement, values).fetchall()
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"{path()}: {error}") from None


def insert(table: str, **row: object) -> int:
    run(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())
    return int(run("SELECT last_insert_rowid()")[0][0])


class Transaction:
    """All of a `with` block or none, and no other writer meanwhile. They may nest."""

    def __enter__(self) -> None:
        run("PRAGMA user_version")
        self.outermost = not connect().in_transaction
        if self.outermost:
            run("BEGIN IMMEDIATE")

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self.outermost and not failure:
                run("COMMIT")
        finally:
            if self.outermost:
                connect().rollback()


def notes(ids: "Collection[str]") -> dict[str, Json]:
    found: dict[str, Json] = {}
    for row in run("SELECT * FROM notes WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids))):
        found.setdefault(row["id"], {})[row["key"]] = json.loads(row["value"])
    return found


def get(session: str, key: str) -> "Any":
    rows = run("SELECT value FROM notes WHERE id = ? AND key = ?", session, key)
    return json.loads(rows[0][0]) if rows else None


def every(key: str) -> Json:
    """One kind of note, by session."""
    return {row[0]: json.loads(row[1]) for row in run("SELECT id, value FROM notes WHERE key = ?", key)}


def put(session: str, key: str, value: object) -> None:
    """Set a note, or with None remove it."""
    if value is None:
        run("DELETE FROM notes WHERE id = ? AND key = ?", session, key)
    else:
        run("REPLACE INTO notes VALUES (?, ?, ?)", session, key, json.dumps(value))


def log(session: str | None, actor: str, action: str, detail: str, ok: bool = True) -> None:
    insert("events", at=time.time(), id=session, actor=actor, action=action, ok=ok, detail=detail[:2000])


def events(ids: "Collection[str] | None" = None, after: float = 0) -> list[Json]:
    from fleet.system.times import iso

    chosen = "" if ids is None else " AND id IN (SELECT value FROM json_each(?))"
    values = [after] if ids is None else [after, json.dumps(list(ids))]
    rows = run(f"SELECT at, id, actor, action, ok, detail FROM events WHERE at >= ?{chosen} ORDER BY n", *values)
    return [dict(row) | {"at": iso(row["at"]), "ok": bool(row["ok"])} for row in rows]
