"""Tell the person, once for each thing."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.model.rules import news as rules
from fleet.store import events, machine, notes
from fleet.system import records, secrets, text, times
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.model.event import News, Notification
    from fleet.model.facts import Facts
    from fleet.model.settings import Settings


def deliver(settings: Settings, notification: Notification) -> None:
    from fleet.system import desktop, programs  # noqa: PLC0415 - 9 ms, for subprocess

    if command := settings["notify.command"]:
        programs.output(command, records.encode(notification).decode(), seconds=20)
        return
    subject = notification["name"] or (notification["id"] or "")[:8]
    desktop.notify(text.line(f"fleet: {subject}"), text.line(notification["detail"])[:400])


def notification(session: str | None, name: str | None, news: News, hint: str | None) -> Notification:
    detail = secrets.mask(f"{news['detail']} Run: {hint}" if hint else news["detail"])
    return {
        "at": times.iso(time.time()),
        "id": session,
        "actor": "auto",
        "action": "notify",
        "ok": True,
        "detail": detail,
        "name": name,
        "kind": news["kind"],
        "hint": hint,
    }


def once(settings: Settings, session: str | None, name: str | None, news: News, hint: str | None = None) -> None:
    if not notes.claim_news(session, f"{news['kind']}:{news['key']}"):
        return
    told = notification(session, name, news, hint)
    detail = told["detail"]
    try:
        deliver(settings, told)
    except FleetError as error:
        events.log(session, "auto", "notify", f"{detail} (not delivered: {error})", ok=False)
    else:
        events.log(session, "auto", "notify", detail)


def about(settings: Settings, facts: Facts) -> None:
    """Whatever a session's state is worth telling."""
    session = facts["session"]
    installed = machine.installed_at() if session["failure"] else None
    for news in rules.of_state(facts, installed or 0, settings, time.time()), rules.of_halt(facts):
        if news:
            once(settings, session["id"], session["name"], news, f"fleet-show {session['id'][:8]}")
