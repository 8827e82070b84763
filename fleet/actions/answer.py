"""Answer exactly one request: through its waiting hook, or else with keys once the screen shows it."""

import re
import time
from collections.abc import Sequence

from fleet import Json
from fleet.actions import send
from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import PATIENCE, Keyboard
from fleet.agents.claude import prompts, screen
from fleet.model.rules import state
from fleet.store import requests
from fleet.system import times
from fleet.system.errors import FleetError


def current(act: Act) -> Json:
    """The request that the choice was about, if it still waits."""
    gate, chosen = act.session["gate"], act.piped or {}
    if act.piped and not (isinstance(chosen.get("gate"), dict) and chosen["gate"].get("id")):
        raise FleetError("the piped record names no request", act.command("show"))
    if not gate or act.session["state"] != "gate":
        raise FleetError("the request has gone" if act.piped else "no request waits", act.command("show"))
    if act.piped and chosen["gate"]["id"] != gate["id"]:
        raise FleetError(f"that request has gone, and another waits. {act.session['reason']}", act.command("show"))
    return dict(gate)


def still(act: Act, gate: Json) -> Json | None:
    now: Json | None = act.look()["gate"]
    return now if now and now["id"] == gate["id"] else None


def settle(act: Act, gate: Json) -> Json:
    """The hook of a new request may still be starting, and its dialog is deaf to keys until then anyway."""
    since = times.epoch(gate["since"]) if gate["since"] else 0
    if not gate["hook"] and time.time() < since + 3:
        opened = (act.process() or {}).get("changed", 0)
        times.until(lambda: (still(act, gate) or {"hook": 1})["hook"], opened + screen.DEAF - time.time())
    if not (now := still(act, gate)):
        raise FleetError("the request has gone", act.command("show"))
    return now


def by_hook(act: Act, gate: Json, decision: Json) -> str:
    act.intend("key")
    if not requests.answer(gate["hook"], decision):
        raise FleetError("the request has gone", act.command("show"))
    times.until(lambda: requests.taken(gate["hook"]), PATIENCE)
    if not requests.taken(gate["hook"]):
        requests.withdraw(gate["hook"])
        raise FleetError("the request was answered by hand first", act.command("show"))
    return "hook"


def by_keys(act: Act, gate: Json, labels: Sequence[str] = (), text: str | None = None) -> str:
    """Choose the first of the labels that the menu has, or with none press Esc."""
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=True)
        keyboard.sees(lambda now: screen.dialog(now) or screen.box(now), 2)
        with keyboard.draft_aside():
            if gate["kind"] != "dialog" and not keyboard.sees(lambda now: screen.shows(now, gate), 2):
                raise keyboard.refuse("its screen does not show this whole request, so no key is pressed")
            keyboard.outwait_deafness()
            now = pane.read()
            keys = [(label, key) for label in labels if (key := screen.entry(now, label))]
            if labels and not keys:
                raise keyboard.refuse("its dialog has no entry that fleet knows to mean this")
            if not still(act, gate) or (gate["kind"] != "dialog" and not screen.shows(pane.read(), gate)):
                raise FleetError("the request has gone", act.command("show"))
            keyboard.press(keys[0][1] if keys else screen.ESCAPE)
            if text and keys[0][0] != labels[0]:
                keyboard.sees(lambda later: later != now, 2)
                keyboard.paste(prompts.pieces(text))
                if not keyboard.sees(lambda later: screen.answers(later, text)) or not still(act, gate):
                    raise keyboard.refuse("the answer did not show in its dialog, so it was not submitted")
                keyboard.press(screen.ENTER)
            times.until(lambda: not still(act, gate), PATIENCE)
        return pane.terminal


def seen(act: Act, gate: Json, via: str, verb: str) -> Outcome:
    if not times.until(lambda: not still(act, gate), PATIENCE):
        raise FleetError("the answer was given, but the request still waits", act.command("attach"))
    return Outcome(via, f"{verb} {subject(gate)}")


def subject(gate: Json) -> str:
    return f"{gate['tool']}: {state.brief(gate['summary'])}" if gate["tool"] else "its dialog"


def approve(act: Act, answers: Sequence[str]) -> Outcome:
    gate = settle(act, current(act))
    if not gate["tool"]:
        raise FleetError("fleet cannot see what this dialog asks, so it approves nothing", act.command("attach"))
    questions = [item["question"] for item in gate["input"]["questions"]] if gate["kind"] == "question" else []
    if len(answers) != len(questions):
        wanted = (
            f"give one --answer for each of: {gate['summary']}" if questions else "it is no question: drop --answer"
        )
        raise FleetError(wanted, act.command("approve", *["--answer", "TEXT"] * len(questions)))
    if act.dry_run:
        return Outcome("hook" if gate["hook"] else None, f"would approve {subject(gate)}")
    if gate["hook"]:
        decision: Json = {"behavior": "allow"}
        if gate["kind"] != "permission":  # these two ignore a plain allow
            given = {"answers": dict(zip(questions, answers, strict=True))} if questions else {}
            decision["updatedInput"] = gate["input"] | given
        via = by_hook(act, gate, decision)
    elif not questions:
        via = by_keys(act, gate, [screen.APPROVALS[gate["kind"]]])
    elif len(questions) > 1 or gate["input"]["questions"][0].get("multiSelect"):
        raise FleetError("only the hook can answer several questions or choices at once", act.command("attach"))
    else:
        text = " ".join(re.sub(prompts.UNTYPABLE, "", answers[0]).split())
        via = by_keys(act, gate, [f"(?i){re.escape(text)}", screen.OTHER], text)
    return seen(act, gate, via, f"answered {state.brief(', '.join(answers))!r} to" if answers else "approved")


def deny(act: Act, message: str | None) -> Outcome:
    """With a message the turn goes on. Without one it ends, as after the dialog's own No."""
    gate = settle(act, current(act))
    if act.dry_run:
        return Outcome("hook" if gate["hook"] else None, f"would deny {subject(gate)}")
    if gate["hook"]:
        decision = {"behavior": "deny", "message": message or "The user denied this.", "interrupt": not message}
        return seen(act, gate, by_hook(act, gate, decision), "denied")
    outcome = seen(act, gate, by_keys(act, gate), "denied")
    if message:
        try:
            send.to_live(act, prompts.prepare(message))
        except FleetError as error:
            raise FleetError(f"{outcome.detail}, but the message was not sent: {error}", error.hint) from None
    return outcome
