"""Tell the person, once for each thing."""

import os
import sys
import time

from fleet import Json
from fleet.model.rules import state
from fleet.store import database as store
from fleet.system import times

GATE_PATIENCE = 60
NEWS_FOR = 86400
OSASCRIPT = ("on run argv", "display notification (item 1 of argv) with title (item 2 of argv)", "end run")


def deliver(settings: Json, event: Json) -> None:
    import html

    from fleet.system import programs, records, text

    title, body = text.line(f"fleet: {event['name'] or event['id'][:8]}"), text.line(event["detail"])[:400]
    if command := settings["notify.command"]:
        programs.output(command, records.encode(event).decode(), seconds=20)
    elif sys.platform == "darwin":
        programs.output(["osascript", *(word for line in OSASCRIPT for word in ("-e", line)), "--", body, title])
    else:  # cron has no address for the session's bus, and the body is markup
        env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{os.getuid()}/bus", **os.environ}
        programs.output(["notify-send", "--app-name=fleet", "--", title, html.escape(body, quote=False)], env=env)


def once(settings: Json, session: Json, kind: str, key: object, detail: str, hint: str | None = None) -> Json | None:
    """Notify, unless this kind of news went out under this key before. Returns the event."""
    from fleet.system.errors import FleetError

    entry = f"{kind}:{key}"
    if entry in (store.get(session["id"], "told") or []):
        return None
    with store.Transaction():
        if entry in (told := store.get(session["id"], "told") or []):
            return None
        store.put(session["id"], "told", [*told[-49:], entry])
    detail += f" Run: {hint}" if hint else ""
    event = {"at": times.iso(time.time()), "id": session["id"], "actor": "auto", "action": "notify", "ok": True}
    event |= {"detail": detail, "name": session.get("name"), "kind": kind, "hint": hint}
    try:
        deliver(settings, event)
    except FleetError as error:
        event |= {"ok": False, "detail": f"{detail} (not delivered: {error})"}
    store.log(session["id"], "auto", "notify", str(event["detail"]), bool(event["ok"]))
    return event


def news(session: Json, now: float) -> tuple[str, object] | None:
    """The kind and key of what a session's state is worth telling."""
    kind, gate, failure = session["state"], session["gate"], session["failure"]
    since = times.epoch(session["since"]) if session["since"] else now
    if kind == "gate":  # an unattended session's hook has told of its request already
        waited = now - since >= GATE_PATIENCE and gate["kind"] != "dialog"
        return (kind, gate["id"]) if waited and not (session["unattended"] and gate["hook"]) else None
    if (
        kind == "error"
        and failure["kind"] == "fatal"
        and since >= max(int(store.get(store.OURS, "installed") or 0), now - NEWS_FOR)
    ):
        return kind, failure["at"]
    if kind in ("done", "drift"):
        return kind, f"{session['goal']['judged_at']}:{session['goal']['cycles']}"
    return (kind, session["since"]) if kind == "stalled" else None


def about(settings: Json, session: Json) -> None:
    now, goal = time.time(), session["goal"] or {}
    session, hint = state.add(session, settings, now), f"fleet-show {session['id'][:8]}"
    if found := news(session, now):
        once(settings, session, *found, session["reason"], hint)
    if goal.get("halted"):  # which a drift or a limit would hide as a state
        key = (store.get(session["id"], "goal") or {}).get("revision")
        once(settings, session, "halted", key, f"Its goal is halted: {goal['halted']}.", hint)
