"""The process behind the picker. It runs fzf, follows the fleet, and rings for a reload when there is news."""

import io
import os
import signal
import subprocess
import time
from contextlib import redirect_stderr, suppress

from fleet.agents.claude import demo
from fleet.backlog import demo as demo_backlog
from fleet.backlog import overview
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.model.task import TaskRecord
from fleet.sessions import piped
from fleet.sessions.followed import Followed, Polled, Sessions
from fleet.setup import config
from fleet.system import errors, paths, programs, times
from fleet.views.board import Board
from fleet.views.picker import FROM_KEYS, Picker

FZF_ERROR = 2  # as its exit status


class Fleet:
    """The sessions and tasks of every machine."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.followed = settings, Followed(settings, keeps_the_dead=True)
        self.tasks_there: Polled[list[TaskRecord]] = Polled(
            lambda _: list(overview.on_hosts(settings, times.DAY)), [], bool(settings["scan.hosts"])
        )

    def look(self, dropped: set[str]) -> tuple[Sessions, list[TaskRecord]]:
        self.followed.dropped = dropped
        return self.followed.look(), [*overview.here(self.settings, times.DAY), *self.tasks_there.take()]

    def trouble(self) -> str:
        """Why a host's rows are missing, or stale."""
        if not self.settings["scan.hosts"]:
            return ""
        from fleet.sessions import hosts  # noqa: PLC0415 - 17 ms

        return min(list(hosts.failing.values()), default="")

    def has_news(self) -> bool:
        return self.followed.there.has_news() or self.tasks_there.has_news()


class DemoFleet:
    def look(self, _dropped: set[str]) -> tuple[Sessions, list[TaskRecord]]:
        sessions = {one["id"]: piped.session_from(one) for one in demo.records(time.time())}
        return sessions, list(demo_backlog.records(time.time()))

    def trouble(self) -> str:
        return ""

    def has_news(self) -> bool:
        return False


def matching(rows: dict[str, str], query: str) -> list[str]:
    """The keys of the rows that fzf lists."""
    if not query:
        return list(rows)
    argv = ["fzf", "--ansi", "--exact", "--no-sort", "--delimiter=\t", "--nth=2..", f"--filter={query}"]
    found = programs.run(argv, "".join(f"{key}\t{row}\n" for key, row in rows.items())).stdout
    return [line.partition("\t")[0] for line in found.split("\n") if line]


class Feed:
    def __init__(self, picker: Picker, settings: Settings) -> None:
        self.picker, self.settings, self.board = picker, settings, Board(picker, settings)
        self.fleet = DemoFleet() if picker.demo else Fleet(settings)
        self.terminal = os.open("/dev/tty", os.O_RDONLY)
        os.mkfifo(f"{picker.folder}/bell", 0o600)
        self.bell = os.open(f"{picker.folder}/bell", os.O_RDWR | os.O_NONBLOCK)
        self.drawn, self.columns = "", 0
        self.sorted_out: set[str] = set()  # sessions that were dead at a sorting

    def width(self) -> int:
        return os.get_terminal_size(self.terminal).columns

    def sort_if_asked(self) -> bool:
        try:
            os.unlink(self.picker.file("sort"))
        except FileNotFoundError:
            return False
        self.sorted_out |= {one["id"] for one in self.board.sessions.values() if not one["process"]}
        self.board.order = []
        return True

    def note_slip(self, before: dict[str, str]) -> None:
        """Under a filter rows come and go, and the cursor keeps its place. One that a key sent away is no surprise."""
        cursor = self.picker.cursor()
        if not cursor or before == self.board.rows:
            return
        old, new = matching(before, cursor.query), matching(self.board.rows, cursor.query)
        if cursor.row not in old or not new or (cursor.row not in new and self.picker.is_acted_on(cursor.row)):
            return
        under_cursor = new[min(old.index(cursor.row), len(new) - 1)]
        if under_cursor != cursor.row:
            self.picker.save("slipped", under_cursor)

    def look(self) -> list[Session]:
        before, was_sorted = self.board.rows, self.sort_if_asked()
        found, tasks = self.fleet.look({*self.sorted_out, *(self.picker.load("hidden") or [])})
        now, self.columns = time.time(), self.width()
        self.board.take({key: state.add(one, self.settings, now) for key, one in found.items()}, tasks)
        drawn, cursor = self.board.draw(self.columns, now, self.fleet.trouble()), self.picker.cursor()
        if not was_sorted:
            self.note_slip(before)
        if self.board.write_pages(cursor.row if cursor else None) or drawn != self.drawn:
            self.drawn = drawn
            paths.replace(f"{self.picker.folder}/rows", drawn.encode(errors="replace"), durable=False)
            self.ring()
        return list(found.values())

    def ring(self) -> None:
        """fzf's next reload waits for a line. One is enough, however much has happened."""
        with suppress(BlockingIOError):
            os.read(self.bell, 1)
        os.write(self.bell, b"\n")

    def follow(self, fzf: "subprocess.Popen[bytes]", sessions: list[Session]) -> None:
        from fleet.sessions.looks import Looks  # noqa: PLC0415 - 50 ms for watchfiles, while fzf starts

        looks = Looks(None if self.picker.demo else self.settings, also=list(map(self.picker.file, FROM_KEYS)))
        while True:
            looks.wait(
                sessions, lambda: fzf.poll() is not None or self.width() != self.columns or self.fleet.has_news()
            )
            if fzf.poll() is not None:
                return
            sessions = self.look()


def run(picker: Picker, argv: list[str]) -> None:
    """`argv` is fzf's. Only a failure spoils the exit status: not a host that was silent, nor a person who quits."""
    feed = Feed(picker, config.defaults() if picker.demo else config.load())
    sessions = feed.look()
    signal.signal(signal.SIGINT, lambda *_: None)  # which is for the program that a key has started
    signal.signal(signal.SIGTERM, lambda *_: errors.leave(1))  # with fzf, whose rows would go stale
    with open(f"{picker.folder}/rows") as rows, subprocess.Popen(argv, stdin=rows) as fzf:
        try:
            with redirect_stderr(io.StringIO()):  # the screen is fzf's
                feed.follow(fzf, sessions)
        finally:
            fzf.terminate()
    errors.leave(1 if fzf.returncode == FZF_ERROR else 0)
