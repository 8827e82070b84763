"""Answer exactly one request: through its waiting hook, or else with keys once the screen shows it."""

import re
import time
from collections.abc import Sequence

from fleet.actions import send
from fleet.actions.act import Act
from fleet.actions.keyboard import PATIENCE, Keyboard
from fleet.actions.results import Outcome
from fleet.agents.claude import prompts, screen, tools
from fleet.model.gate import Answer, Gate
from fleet.store import requests
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.system.text import brief

HOOK_START = 3  # seconds for which a new request's hook may still be starting


def gone(act: Act) -> FleetError:
    return FleetError("the request has gone", act.command("show"))


def chosen(act: Act) -> Gate:
    """The request that the choice was about, if it still waits."""
    gate = act.session["gate"]
    if act.piped and not act.piped.gate:
        raise FleetError("the piped record names no request", act.command("show"))
    if not gate or act.session["state"] != "gate":
        raise gone(act) if act.piped else FleetError("no request waits", act.command("show"))
    if act.piped and act.piped.gate != gate["id"]:
        raise FleetError(f"that request has gone, and another waits. {act.session['reason']}", act.command("show"))
    return gate


def still_waiting(act: Act, gate: Gate) -> Gate | None:
    now = act.look()["gate"]
    return now if now and now["id"] == gate["id"] else None


def settled(act: Act, gate: Gate) -> Gate:
    """The request once its hook has had time to start. Its dialog is deaf to keys until then anyway."""

    def hooked_or_gone() -> bool:
        now = still_waiting(act, gate)
        return not now or now["hook"] is not None

    is_new = gate["since"] and time.time() < times.epoch(gate["since"]) + HOOK_START
    if is_new and not gate["hook"] and (holder := act.holder()):
        times.until(hooked_or_gone, holder["changed"] + screen.DEAF - time.time())
    if now := still_waiting(act, gate):
        return now
    raise gone(act)


def by_hook(act: Act, request: int, answer: Answer) -> str:
    act.intend("key")
    if not requests.answer(request, answer):
        raise gone(act)
    if not times.until(lambda: requests.was_taken(request), PATIENCE):
        requests.withdraw(request)
        raise FleetError("the request was answered by hand first", act.command("show"))
    return "hook"


def type_answer(keyboard: Keyboard, gate: Gate, menu: str, text: str) -> None:
    keyboard.sees(lambda now: now != menu, 2)
    keyboard.paste(prompts.pieces(text))
    if not keyboard.sees(lambda now: screen.answers(now, text)) or not still_waiting(keyboard.act, gate):
        raise keyboard.refuse("the answer did not show in its dialog, so it was not submitted")
    keyboard.press(screen.ENTER)


def by_keys(act: Act, gate: Gate, label: str | None = None, text: str | None = None) -> str:
    """Choose the menu's entry with the label, or else type the text as another answer. With neither, press Esc."""

    def shown(now: str) -> bool:
        return gate["kind"] == "dialog" or screen.shows(now, gate)

    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=True)
        keyboard.sees(lambda now: screen.dialog(now) or screen.box(now), 2)
        with keyboard.draft_aside():
            if not keyboard.sees(shown, 2):
                raise keyboard.refuse("its screen does not show this whole request, so no key is pressed")
            keyboard.outwait_deafness()
            menu = pane.read()
            listed = screen.entry(menu, label) if label else screen.ESCAPE
            key = listed or (text and screen.entry(menu, screen.OTHER))
            if not key:
                raise keyboard.refuse("its dialog has no entry that fleet knows to mean this")
            if not still_waiting(act, gate) or not shown(pane.read()):
                raise gone(act)
            keyboard.press(key)
            if text and not listed:
                type_answer(keyboard, gate, menu, text)
            times.until(lambda: not still_waiting(act, gate), PATIENCE)
        return pane.terminal


def confirm(act: Act, gate: Gate, via: str, verb: str) -> Outcome:
    if not times.until(lambda: not still_waiting(act, gate), PATIENCE):
        raise FleetError("the answer was given, but the request still waits", act.command("attach"))
    return Outcome(via, f"{verb} {subject(gate)}")


def subject(gate: Gate) -> str:
    return f"{gate['tool']}: {brief(gate['summary'])}" if gate["tool"] else "its dialog"


def approve(act: Act, answers: Sequence[str]) -> Outcome:
    gate = settled(act, chosen(act))
    if not gate["tool"]:
        raise FleetError("fleet cannot see what this dialog asks, so it approves nothing", act.command("attach"))
    questions = tools.questions(gate["input"]) if gate["kind"] == "question" else []
    if answers and not questions:
        raise FleetError("it is no question: drop --answer", act.command("approve"))
    if len(answers) != len(questions):
        flags = ["--answer", "TEXT"] * len(questions)
        raise FleetError(f"give one --answer for each of: {gate['summary']}", act.command("approve", *flags))
    if act.dry_run:
        return Outcome("hook" if gate["hook"] else None, f"would approve {subject(gate)}")
    if gate["hook"]:
        via = by_hook(act, gate["hook"], {"allow": True, "message": None, "choices": list(answers)})
    elif not questions:
        via = by_keys(act, gate, screen.APPROVALS[gate["kind"]])
    elif tools.takes_one_key(gate):
        text = prompts.typable(answers[0])
        via = by_keys(act, gate, f"(?i){re.escape(text)}", text)
    else:
        raise FleetError("only the hook can answer several questions or choices at once", act.command("attach"))
    return confirm(act, gate, via, f"answered {brief(', '.join(answers))!r} to" if answers else "approved")


def deny(act: Act, message: str | None) -> Outcome:
    """With a message the turn goes on. Without one it ends, as after the dialog's own No."""
    gate = settled(act, chosen(act))
    if act.dry_run:
        return Outcome("hook" if gate["hook"] else None, f"would deny {subject(gate)}")
    if gate["hook"]:
        via = by_hook(act, gate["hook"], {"allow": False, "message": message, "choices": []})
        return confirm(act, gate, via, "denied")
    outcome = confirm(act, gate, by_keys(act, gate), "denied")
    if message:
        try:
            send.to_live(act, prompts.prepare(message))
        except FleetError as error:
            raise FleetError(f"{outcome.detail}, but the message was not sent: {error}", error.hint) from None
    return outcome
