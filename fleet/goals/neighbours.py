"""Other sessions with a goal in the same checkout, whose work must not count against this one."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from fleet.agents.claude import conversation
from fleet.agents.claude.conversation import Call
from fleet.git import checkouts
from fleet.git.objects import Change
from fleet.goals import layouts, patterns, place, trials
from fleet.goals.undo import Undo
from fleet.goals.workspace import Work, Workspace
from fleet.model.goal import Finding, Goal
from fleet.model.rules import busy, verdicts
from fleet.model.session import Session
from fleet.sessions import scan
from fleet.store import goals
from fleet.system import files, paths, times
from fleet.system.errors import FleetError
from fleet.system.text import few

RESTORES_FILES = r"\bgit +(stash|checkout|switch|reset|restore|rebase)\b"  # whoever had changed them
SLACK = 0.01  # seconds by which a file's clock may lag


class Neighbour(NamedTuple):
    session: Session
    goal: Goal


def of(workspace: Workspace) -> list[Neighbour]:
    """Those that live, or have worked since this goal was bound."""

    def is_here(cwd: str | None) -> bool:
        folder = os.path.realpath(cwd or os.sep)
        return (checkouts.root(folder) if workspace.checkout else folder) == workspace.top

    near = {workspace.top, *checkouts.others(workspace.top)}
    here = {key: goal for key, goal in goals.every().items() if key != workspace.session}
    here = {
        key: goal for key, goal in here.items() if any(paths.within(os.path.realpath(goal["cwd"]), top) for top in near)
    }
    found = []
    for key, session in (scan.by_id(workspace.settings, here) if here else {}).items():
        active = times.epoch(session["last_activity"]) if session["last_activity"] else 0
        if is_here(session["cwd"]) and (session["process"] or active >= int(workspace.goal["since"])):
            with suppress(FleetError):
                found.append(Neighbour(session, {**here[key], "cwd": place.of(here[key], session["cwd"])}))
    return found


class Company:
    """Who changed a file is told from whose tool call ran at that moment and, between two, from which names it."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self.workspace, self.neighbours = workspace, of(workspace)
        self.own_calls = self.calls_of(session) if self.neighbours else []
        self.their_calls = [call for one in self.neighbours for call in self.calls_of(one.session)]

    def calls_of(self, session: Session) -> list[Call]:
        path = session["transcript"]
        return conversation.writing_calls(path, self.workspace.goal["since"]) if path else []

    def names(self) -> str:
        return few([one.session["name"] or one.session["id"][:8] for one in self.neighbours])

    def is_at_work(self) -> bool:
        return any(busy.is_working(one.session) for one in self.neighbours)

    def likelihood(self, name: str, calls: list[Call]) -> int:
        """That one of these calls changed it: 0 for none. Of a deleted file only its folder's time is known."""
        path = f"{self.workspace.top}/{name}"
        changed = files.changed_at(path)
        moment = (changed or files.changed_at(os.path.dirname(path)) or 0) / 1e9
        running = [call for call in calls if call.began - SLACK <= moment <= call.ended + SLACK]
        if any(os.path.basename(name) in call.summary for call in running):
            return 2
        return int(bool(changed) and any(not re.search(RESTORES_FILES, call.summary) for call in running))

    def is_own(self, name: str) -> bool:
        return not self.neighbours or self.likelihood(name, self.own_calls) > self.likelihood(name, self.their_calls)

    def is_theirs(self, name: str) -> bool:
        return bool(self.neighbours) and self.likelihood(name, self.their_calls) > self.likelihood(name, self.own_calls)

    def may_be_theirs(self, change: Change) -> bool:
        return self.is_theirs(change.path) if change.new else not self.is_own(change.path)

    def fits(self, name: str, wanted: list[str], goal: Goal) -> bool:
        return bool(patterns.matching([name], wanted, self.workspace.name_of(os.path.realpath(goal["cwd"]))))

    def is_meant_to_change(self, name: str) -> bool:
        """By another goal's --may-change."""
        return not self.is_own(name) and any(self.fits(name, goal["may_change"], goal) for _, goal in self.neighbours)

    def is_open_to_them(self, name: str) -> bool:
        return any(not self.fits(name, goal["protect"], goal) for _, goal in self.neighbours)

    def of_protected(self, changed: list[str]) -> Finding:
        suspect = [name for name in changed if not self.is_meant_to_change(name)]
        suspect = [name for name in suspect if not (self.is_theirs(name) and self.is_open_to_them(name))]
        own = [
            name for name in suspect if self.is_own(name) or not (self.is_theirs(name) or self.is_open_to_them(name))
        ]
        if own:
            return verdicts.finding("protected paths", "rejected", f"it changed protected paths: {few(own, 10)}")
        if suspect:
            detail = f"protected paths have changed, maybe by {self.names()}: {few(suspect, 10)}"
            return verdicts.finding("protected paths", "blocked", detail)
        detail = (
            f"only {self.names()} changed protected paths: {few(changed)}" if changed else "no protected path changed"
        )
        return verdicts.finding("protected paths", "done", detail)

    def may_have_broken(self, work: Work) -> list[str]:
        """The changes of others, if the checks pass without them."""
        theirs = [
            change
            for change in work.changes
            if self.is_theirs(change.path) or (layouts.is_test(change.path) and not self.is_own(change.path))
        ]
        undo = Undo(theirs, {}, [])
        if (
            theirs
            and not trials.run(self.workspace, work, lambda copy: undo.apply(copy, self.workspace.objects)).failure
        ):
            return undo.paths()
        return []
