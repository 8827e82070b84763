"""The connection to fleet.db, and transactions."""

from __future__ import annotations

import atexit
import json
import os
import sqlite3
import threading
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.system import paths
from fleet.system.errors import FleetError, warn

if TYPE_CHECKING:
    from typing import Any

FORMAT = 5
SCHEMA = """
CREATE TABLE events (n INTEGER PRIMARY KEY, at REAL, id TEXT, actor TEXT, action TEXT, ok INTEGER, detail TEXT);
CREATE INDEX events_by_id ON events (id);
CREATE TABLE intents (
    n INTEGER PRIMARY KEY AUTOINCREMENT, at REAL, id TEXT, actor TEXT, kind TEXT, print TEXT, seen REAL
);
CREATE INDEX intents_by_id ON intents (id);
CREATE TABLE notebook (subject TEXT, kind TEXT, value TEXT, PRIMARY KEY (subject, kind)) WITHOUT ROWID;
CREATE INDEX notebook_by_kind ON notebook (kind);
CREATE TABLE gates (number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, request TEXT, answer TEXT, taken INTEGER);
CREATE TABLE jobs (number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, status TEXT, value TEXT);
CREATE INDEX jobs_by_session ON jobs (session);
CREATE INDEX jobs_active ON jobs (status) WHERE status IN ('pending', 'running');
CREATE TABLE tasks (number INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT UNIQUE, session TEXT, closed REAL, value TEXT);
CREATE INDEX tasks_by_session ON tasks (session);
CREATE INDEX tasks_by_closing ON tasks (closed);
"""
patience = 10.0  # seconds to wait for another writer
connections = threading.local()
dispensable = False  # whether this command goes on with an empty store in memory, should the real one fail
fault: StoreError | None = None  # the first that this process has met, a wait for another writer apart
SPARE = ":memory:"
on_spare = False


class StoreError(FleetError):
    """The store is locked, full, damaged or too new."""


def create(path: str) -> None:
    """Build the file aside and link it into place, so that of many first users one wins, whole."""
    draft = f"{paths.private(os.path.dirname(path))}/new-{os.urandom(6).hex()}.db"
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL, 0o600))
    try:
        connection = sqlite3.connect(draft)
        connection.executescript(f"PRAGMA synchronous = OFF; {SCHEMA} PRAGMA user_version = {FORMAT};")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.close()
        os.link(draft, path)
    except FileExistsError:
        return
    finally:
        os.unlink(draft)


def bring_up_to_date(connection: sqlite3.Connection, path: str) -> None:
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise StoreError(f"{path} is from a newer fleet (format {found}); upgrade this one")
    if found < 1:
        raise StoreError(f"{path} is not a fleet store; move it away to start a new one")
    if found < FORMAT:
        from fleet.store import migrations  # noqa: PLC0415 - needed once in a store's life

        migrations.migrate(connection)


def connect() -> sqlite3.Connection:
    path = SPARE if on_spare else paths.store_file()
    if getattr(connections, "path", None) != path:
        close()
        if not on_spare and not os.path.exists(path):
            create(path)
        connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
        try:
            if on_spare:
                connection.executescript(f"{SCHEMA} PRAGMA user_version = {FORMAT};")
            bring_up_to_date(connection, path)
        except BaseException:
            connection.close()
            raise
        connections.path, connections.current, connections.announced = path, connection, 0
    current: sqlite3.Connection = connections.current
    return current


@atexit.register
def close() -> None:
    """The last to close folds the write-ahead log in. Otherwise each later command would read it through again."""
    if getattr(connections, "path", None):
        connections.path = None
        connections.current.close()


def failed(error: Exception) -> StoreError:
    """Note a failure and, for a command that can do without the store, turn to the spare one."""
    global fault, on_spare
    found = error if isinstance(error, StoreError) else StoreError(f"{paths.store_file()}: {error}")
    if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
        fault = fault or found
    if dispensable and not on_spare:
        on_spare = True
        warn(f"{found}. Going on without it: nothing is logged, and no job or driving is cancelled")
    return found


def decoded(value: str) -> Any:
    """A stored JSON value. SQLite does not notice damage inside one."""
    try:
        return json.loads(value)
    except (TypeError, ValueError):
        raise failed(sqlite3.DataError("a row is damaged")) from None


def announce(connection: sqlite3.Connection) -> None:
    """Touch the file, for those who watch it. The write-ahead log changes too early for them: before the commit."""
    connections.announced = connection.total_changes
    with suppress(OSError):
        os.utime(connections.path)


def run(statement: str, *values: object) -> list[Any]:
    """One statement and its rows. Reading creates no store."""
    if statement.startswith("SELECT") and not os.path.exists(paths.store_file()):
        return []
    storable = [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values]
    try:
        connection = connect()
        rows = connection.execute(statement, storable).fetchall()
        if connection.total_changes != connections.announced and not connection.in_transaction:
            announce(connection)
        return rows
    except (sqlite3.Error, OSError, StoreError, UnicodeError) as error:
        found = failed(error)
        if on_spare and getattr(connections, "path", None) != SPARE:
            return run(statement, *values)
        raise found from None


def insert(statement: str, *values: object) -> int:
    """Returns the new row's number."""
    run(statement, *values)
    return int(run("SELECT last_insert_rowid()")[0][0])


def check() -> None:
    """Raise now if the store cannot be used."""
    run("SELECT 1 FROM notebook LIMIT 1")
    if dispensable:  # a full one fails only at a write, which had better not come in the middle of an action
        run(f"PRAGMA user_version = {FORMAT}")


def is_sound() -> bool:
    damaged = (f"SELECT 1 FROM {table} WHERE NOT json_valid(value)" for table in ("notebook", "jobs", "tasks"))
    return run("PRAGMA quick_check") == [("ok",)] and not any(map(run, damaged))


def wipe() -> None:
    """What was deleted stays in the file's free pages and in the write-ahead log, until this."""
    run("VACUUM")
    if run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise StoreError("another command is reading the store, so its log still has what was deleted; try again")


class Transaction:
    """All of a `with` block or none, and no other writer meanwhile. They may nest."""

    def __enter__(self) -> None:
        run("PRAGMA user_version")  # which opens the store, or says why it cannot
        self.outermost = not connect().in_transaction
        if self.outermost:
            run("BEGIN IMMEDIATE")

    def __exit__(self, failure: object, *_: object) -> None:
        if not self.outermost:
            return
        try:
            if not failure and connect().in_transaction:  # which it is not after a turn to the spare
                run("COMMIT")
        finally:
            connect().rollback()
