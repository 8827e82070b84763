"""Tell the person, once for each thing."""

from __future__ import annotations

import time

from fleet import TYPE_CHECKING
from fleet.actions import replies
from fleet.agents.claude import tools
from fleet.model.rules import answers, state
from fleet.model.rules import news as rules
from fleet.store import events, machine, notes
from fleet.system import records, secrets, text, times
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.model.event import GateNotice, News, Notification
    from fleet.model.facts import Facts
    from fleet.model.gate import Gate
    from fleet.model.settings import Settings

RUN = " Run: "
ON_DESKTOP = 300  # cells of text, before the command
GATE_SHOWS = 3  # seconds within which a scan shows the request of a hook that has started


def deliver(settings: Settings, notification: Notification) -> None:
    from fleet.system import desktop, programs  # noqa: PLC0415 - 9 ms, for subprocess

    if command := settings["notify.command"]:
        programs.output(command, records.encode(notification).decode(), seconds=20)
        return
    subject = notification["name"] or (notification["id"] or "")[:8]
    said, run, hint = text.line(notification["detail"]).partition(f"{RUN}{notification['hint']}")
    desktop.notify(text.line(f"fleet: {subject}"), text.cut(said, ON_DESKTOP) + run + hint)


def notification(
    session: str | None, name: str | None, news: News, hint: str | None, gate: GateNotice | None = None
) -> Notification:
    """Each part is masked by itself, as an open quotation mark in one would take the next with it."""
    said = news["detail"] if gate else secrets.mask(news["detail"])  # `asking` has masked a gate's
    detail = said + (RUN + secrets.mask(hint) if hint else "")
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
        "gate": gate,
    }


def once(
    settings: Settings,
    session: str | None,
    name: str | None,
    news: News,
    hint: str | None = None,
    gate: GateNotice | None = None,
) -> None:
    if not notes.claim_news(session, f"{news['kind']}:{news['key']}"):
        return
    told = notification(session, name, news, hint, gate)
    detail = told["detail"]
    try:
        deliver(settings, told)
    except FleetError as error:
        events.log(session, "auto", "notify", f"{detail} (not delivered: {error})", ok=False)
    else:
        events.log(session, "auto", "notify", detail)


def shortened(words: str) -> str:
    """Masked before it is cut, and with nothing that a terminal or a phone would hide."""
    return text.brief(text.exact(secrets.mask(words[: 20 * text.BRIEF])).replace("\n", " ↵ "))


def asking(session: str, gate: Gate, summary: str | None) -> str:
    """What a request asks, and where to read it if that is not all."""
    if questions := tools.asked(gate):
        listed = "; ".join(f"{shortened(one.text)} {shortened(answers.numbered(one))}" for one in questions)
        return f"Waits for an answer: {listed}. Give --answer a number, or your own text."
    reason = state.gate_reason({**gate, "summary": summary and f"“{summary}”."})
    if tools.summary_says_all(gate) and f"“{gate['summary']}”" in reason:
        return reason
    return f"{reason} fleet-show {session[:8]} shows all of it."


def of_gate(settings: Settings, session: str, name: str | None, gate: Gate, warning: str = "") -> None:
    summary = shortened(gate["summary"]) if gate["summary"] else None
    notice: GateNotice = {
        "id": gate["id"],
        "kind": gate["kind"],
        "tool": gate["tool"],
        "summary": summary,
        "approve": replies.approval(session[:8], gate),
        "deny": replies.denial(session[:8], gate),
    }
    news: News = {"kind": "gate", "key": gate["id"], "detail": warning + asking(session, gate, summary)}
    once(settings, session, name, news, notice["approve"] or f"fleet-attach {session[:8]}", notice)


def of_denial(settings: Settings, session: str, name: str | None, request: int, wait: float) -> None:
    """For a hook whose request is denied after that long. The hook starts just before its dialog opens."""
    from fleet.sessions import scan  # noqa: PLC0415 - 20 ms, which the hooks that only tell of news are spared

    def its_gate() -> Gate | None:
        facts = scan.facts_of(settings, session)
        return next((gate for gate in (facts["gates"] if facts else []) if gate["hook"] == request), None)

    warning = f"Denied unless you answer within {times.span(wait)}. "
    if gate := times.until(its_gate, GATE_SHOWS, every=0.1):
        of_gate(settings, session, name, gate, warning)
    else:
        news: News = {"kind": "gate", "key": str(request), "detail": f"{warning}Waits for permission."}
        once(settings, session, name, news, f"fleet-show {session[:8]}")


def about(settings: Settings, facts: Facts) -> None:
    """Whatever a session's state is worth telling."""
    session = facts["session"]
    for gate in rules.overdue_gates(facts, settings, time.time()):
        of_gate(settings, session["id"], session["name"], gate)
    installed = machine.installed_at() if session["failure"] else None
    for news in rules.of_state(facts, installed or 0, settings, time.time()), rules.of_halt(facts):
        if news:
            once(settings, session["id"], session["name"], news, f"fleet-show {session['id'][:8]}")
