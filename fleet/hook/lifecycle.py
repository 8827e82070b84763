"""SessionStart and SessionEnd."""

import time

from fleet import Json, hook, intents, paths, store


def start(payload: Json) -> None:
    from fleet.claude import launch

    session = payload["session_id"]
    if payload.get("source") != "compact":
        described = launch.observe(hook.claude_pid(), paths.account()) if hook.claude_pid() else None
        with store.Transaction():
            store.put(session, "started", time.time())
            store.put(session, "starting", None)
            if described:
                store.put(session, "launch", described)


def end(payload: Json) -> None:
    session, now = payload["session_id"], time.time()
    meant = payload.get("reason") != "other" or hook.scripted() or intents.behind(session, "exit", now)
    store.put(session, "ended", {"how": "exit" if meant else "lost", "at": now})
