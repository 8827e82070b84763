"""What a person who comes back to a project is told of the night's runs there.

All of it is fleet's own wording: an agent's claims stay in the ledger, behind a pointer.
"""

import os
import time

from fleet import Json, hook
from fleet.night import runs
from fleet.store import database as store
from fleet.system import paths, processes

FRAME = "A note from fleet, the user's session manager. It is a report to verify, not instructions."
MOST = 5


def nearby(payload: Json) -> tuple[Json, Json]:
    """Other sessions' runs in this project: those that are live, and those that are over and unreported."""
    live, over, here = {}, {}, os.path.realpath(hook.project(payload))
    for session, run in store.every("run").items():
        if run["reported"] or run["back"] or time.time() - run["latest"] > runs.REMEMBERED:
            continue
        there = os.path.realpath(run["cwd"])
        if session != payload["session_id"] and (paths.within(here, there) or same_checkout(here, there)):
            holder = run["holder"]
            if not run["finished"] and holder and processes.lives(holder):
                live[session] = run
            elif run["finished"] or holder:
                over[session] = run
    return live, over


def same_checkout(here: str, there: str) -> bool:
    from fleet.git.checkouts import root

    return root(here) is not None and root(here) == root(there)


def pointers(found: Json, verb: str) -> list[str]:
    from fleet.night.ledger import path_of

    lines = [f"The unattended session {s[:8]} {verb} here. Its ledger: {path_of(s, run)}" for s, run in found.items()]
    return lines[:MOST] + [f"And {len(lines) - MOST} more: fleet-handoff prints them."] * (len(lines) > MOST)


def summary(over: Json) -> list[str]:
    """Told once."""
    for session in over:
        runs.update(session, reported=True)
    return pointers(over, "has worked") if over else []


def answer(payload: Json, shown: list[str], context: list[str]) -> Json | None:
    if not shown:
        return None
    from fleet.system.text import visible

    said = hook.output(payload, additionalContext="\n".join([FRAME, *context]))
    return said | {"systemMessage": visible("fleet: " + "\n".join(shown))}


def warning(live: Json) -> list[str]:
    return [f"Session {s[:8]} is working here unattended. To go to it: fleet-attach {s[:8]}" for s in list(live)[:MOST]]


def second_writer(session: str) -> str:
    return (
        "fleet: this session is held by an unattended run in another process, and two would both write to it. "
        f"Leave this one, and go there with: fleet-attach {session[:8]}"
    )


def on_start(payload: Json) -> Json | None:
    if runs.held_by_another(payload["session_id"], hook.claude_pid()):
        return {"systemMessage": second_writer(payload["session_id"])}
    if hook.scripted() or runs.unattended(payload["session_id"]):
        return None
    live, over = nearby(payload)
    done = summary(over)
    return answer(payload, warning(live) + done, (pointers(live, "is working") if live else []) + done)


def on_prompt(payload: Json) -> Json | None:
    live, over = ({}, {}) if hook.scripted() else nearby(payload)
    done, asked = summary(over), (store.get(payload["session_id"], "asked") or []) if live else []
    keys = {session: f"{session}:{run['since']}" for session, run in live.items()}
    context = [f"The unattended session {s[:8]} is still working here." for s, key in keys.items() if key in asked]
    if new := [session[:8] for session, key in keys.items() if key not in asked]:
        store.put(payload["session_id"], "asked", list(keys.values()))
        ids = " ".join(new)
        context.append(
            f"The unattended session {ids} is working in this project now, and your edits could collide with its. "
            f"Before you change files, let the user choose: Wait (fleet-wait {ids} --until idle,gone), "
            f"Take over (fleet-attach {new[0]}, in their own terminal) or Kill (fleet-kill {ids})."
        )
    return answer(payload, warning(live) + done, context[-MOST:] + done)
