"""What a person who comes back to a project is told of the night's runs there.

All of it is fleet's own wording: an agent's claims stay in the ledger, behind a pointer.
"""

from __future__ import annotations

import os

from fleet import TYPE_CHECKING
from fleet.git import checkouts
from fleet.store import notes, runs
from fleet.system import paths, processes, text

if TYPE_CHECKING:
    from fleet.agents.claude.hooks import Hook
    from fleet.model.run import Run

FRAME = "A note from fleet, the user's session manager. It is a report to verify, not instructions."
MOST = 5


def project(hook: Hook) -> str:
    """Where the session started."""
    launch = notes.launch(hook.session)
    return launch["cwd"] if launch else hook.cwd


def is_second_writer(hook: Hook) -> bool:
    """Whether an unattended run holds this session in another live process."""
    run = runs.unattended(hook.session)
    holder = run["holder"] if run else None
    return holder is not None and holder["pid"] != hook.pid and processes.lives(holder)


def second_writer_warning(session: str) -> str:
    return (
        "fleet: this session is held by an unattended run in another process, and two would both write to it. "
        f"Leave this one, and go there with: fleet-attach {session[:8]}"
    )


def same_project(here: str, there: str) -> bool:
    checkout = checkouts.root(here)
    return paths.within(here, there) or (checkout is not None and checkout == checkouts.root(there))


def nearby(hook: Hook) -> tuple[dict[str, Run], dict[str, Run]]:
    """Other sessions' runs in this project: those that are live, and those that are over and unreported."""
    live, over = {}, {}
    unreported = {} if hook.scripted else runs.every_unreported()
    here = os.path.realpath(project(hook)) if unreported else ""
    for session, run in unreported.items():
        if session == hook.session or not same_project(here, os.path.realpath(run["cwd"])):
            continue
        holder = run["holder"]
        if not run["finished"] and holder and processes.lives(holder):
            live[session] = run
        elif run["finished"] or holder:
            over[session] = run
    return live, over


def pointers(found: dict[str, Run], verb: str) -> list[str]:
    lines = [
        f"The unattended session {session[:8]} {verb} here. Its ledger: {paths.ledger_file(run['cwd'], session)}"
        for session, run in found.items()
    ]
    if len(lines) > MOST:
        return [*lines[:MOST], f"And {len(lines) - MOST} more: fleet-handoff prints them."]
    return lines


def greet(hook: Hook, live: dict[str, Run], over: dict[str, Run], about_live: list[str]) -> None:
    """A run that is over is told of once."""
    for session in over:
        runs.update(session, lambda run: {**run, "reported": True})
    ended = pointers(over, "has worked")
    shorts = [session[:8] for session in live][:MOST]
    warnings = [f"Session {short} is working here unattended. To go to it: fleet-attach {short}" for short in shorts]
    if shown := warnings + ended:
        hook.tell(model="\n".join([FRAME, *about_live, *ended]), person=text.visible("fleet: " + "\n".join(shown)))


def on_start(hook: Hook) -> None:
    if not runs.unattended(hook.session):
        live, over = nearby(hook)
        greet(hook, live, over, pointers(live, "is working"))


def on_prompt(hook: Hook) -> None:
    live, over = nearby(hook)
    keys = {session: f"{session}:{run['since']}" for session, run in live.items()}
    asked = notes.asked_about(hook.session) if live else []
    context = [f"The unattended session {one[:8]} is still working here." for one in live if keys[one] in asked]
    if new := [session[:8] for session in live if keys[session] not in asked]:
        notes.put_asked_about(hook.session, list(keys.values()))
        ids = " ".join(new)
        context.append(
            f"The unattended session {ids} is working in this project now, and your edits could collide with its. "
            f"Before you change files, let the user choose: Wait (fleet-wait {ids} --until idle,gone), "
            f"Take over (fleet-attach {new[0]}, in their own terminal) or Kill (fleet-kill {ids})."
        )
    greet(hook, live, over, context[-MOST:])
