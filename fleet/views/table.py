"""What the table says of each session: its row. layout.py fits the rows to a terminal."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from fleet import TYPE_CHECKING
from fleet.agents.claude import worktrees
from fleet.model.rules import state
from fleet.system import paths, text, times
from fleet.views import headline
from fleet.views.columns import LEAST_NAME

if TYPE_CHECKING:
    from fleet.model.session import Session, State
    from fleet.model.settings import Settings
    from fleet.system.text import Style

LOOKS: dict[State, tuple[str, Style | None]] = {
    "gate": ("◆", "yellow"),
    "error": ("✗", "red"),
    "blocked": ("?", "yellow"),
    "drift": ("≠", "red"),
    "halted": ("■", "magenta"),
    "stalled": ("◌", "magenta"),
    "limited": ("◔", "blue"),
    "done": ("✓", "green"),
    "idle": ("○", None),
    "run": ("●", "cyan"),
    "gone": ("·", "dim"),
}
MOST_TOKENS = 999 * 10**9


class Window(NamedTuple):
    target: str  # as tmux's commands take it
    name: str


NO_WINDOW = Window("", "")


class Row(NamedTuple):
    id: str
    state: State
    name: str
    title: str
    project: str
    branch: str
    window: Window
    age: float | None
    tokens: int
    share: float
    note: str
    dead: bool
    demo: bool
    account: str | None


def name_of(session: Session) -> str:
    return text.line(session["name"] or "") or text.line(session["id"])[:8]


def title(session: Session, colour: bool) -> str:
    glyph, style = LOOKS[session["state"]]
    return f"{text.paint(glyph + ' ' + session['state'], style, colour)}  {name_of(session)}"


@lru_cache(maxsize=1024)
def project_at(host: str | None, cwd: str | None) -> str:
    repository = worktrees.main_checkout(cwd or "")
    if "/worktrees/" in repository:
        ours = "/fleet/worktrees" if host else re.escape(paths.worktrees_dir())
        if in_worktree := re.search(f"{ours}/([^/]+)/", repository):
            repository = in_worktree[1]
    return text.line((f"{host}/" if host else "") + (os.path.basename(repository.rstrip("/")) or repository))


def project_of(session: Session) -> str:
    return project_at(session["host"], session["cwd"])


@lru_cache(maxsize=1024)
def window_at(session: str, index: int, name: str) -> Window:
    return Window(text.line(f"{session}:{index}"), text.line(name))


def window_of(session: Session) -> Window:
    tmux = session["tmux"]
    return window_at(tmux["session"], tmux["index"], tmux["window"]) if tmux else NO_WINDOW


def row(session: Session, settings: Settings, now: float, columns: int = text.LONGEST_READ) -> Row:
    """For a terminal of up to that many columns."""
    if session["state"] not in LOOKS:
        raise ValueError(f"{session['state']!r} is not a state")
    since, goal, job = session.get("since") or session["last_activity"], session["goal"], session["job"]
    tokens = min(int(session["output_tokens"] or 0), MOST_TOKENS)
    spent, budget = (goal["spent"], goal["budget"]) if goal and goal["budget"] else (tokens, settings["goal.budget"])
    name, title = name_of(session), text.line(session["title"] or "")
    if title == name and text.width(name) <= LEAST_NAME:  # a longer name may be cut
        title = ""
    return Row(
        id=session["id"],
        state=session["state"],
        name=name,
        title=title,
        project=project_at(session["host"], session["cwd"]),
        branch=text.line(session["branch"] or ""),
        window=window_of(session),
        age=now - times.epoch(since) if since else None,
        tokens=tokens,
        share=min(1.0, abs(spent / budget)),
        note=headline.of(session, now, columns),
        dead=session["state"] == "gone" and not (job and job["status"] == "pending"),
        demo=bool(session.get("demo")),
        account=None if session["host"] or not session["account"] else str(session["account"]),
    )


def order(one: Row) -> tuple[int, bool, float]:
    """Within a state: the longest wait for a person first, else the newest."""
    age = one.age or 0
    return state.STATES.index(one.state), one.dead, -age if one.state == "gate" else age
