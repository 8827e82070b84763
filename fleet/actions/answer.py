"""Answer exactly one request: through its waiting hook, or else with keys once the screen shows it."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress

from fleet.actions import replies, send
from fleet.actions.act import Act
from fleet.actions.keyboard import PATIENCE, Keyboard
from fleet.actions.results import Outcome
from fleet.agents.claude import keys, prompts, screen, tools
from fleet.model.gate import Answer, Gate
from fleet.model.rules import answers as rules
from fleet.store import requests
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.system.secrets import excerpt

HOOK_START = 3  # seconds for which a new request's hook may still be starting


def gone(act: Act) -> FleetError:
    return FleetError("the request has gone", act.command("show"))


def still_waiting(act: Act, gate: Gate) -> Gate | None:
    act.look()
    return next((one for one in act.facts["gates"] if one["id"] == gate["id"]), None)


def let_hooks_start(act: Act, gate: Gate) -> None:
    """Until each call that is open has its hook. Their dialog is deaf to keys for that long anyway."""

    def all_hooked_or_gone() -> bool:
        now = still_waiting(act, gate)
        return not now or (now["hook"] is not None and len(act.facts["gates"]) >= act.facts["open_calls"])

    is_new = gate["since"] and time.time() < times.epoch(gate["since"]) + HOOK_START
    if is_new and (holder := act.holder()):
        times.until(all_hooked_or_gone, holder["changed"] + screen.DEAF - time.time())


def on_screen(act: Act) -> Gate:
    """Of several requests, the one that the pane shows."""
    gates = act.facts["gates"]
    with suppress(FleetError), act.pane(to_type=False) as pane:
        if shown := times.until(lambda: screen.request_shown(pane.read(), gates), 2):
            return shown
    listed = "; ".join(map(subject, gates))
    raise FleetError(f"its screen does not show which of these requests is meant: {listed}", act.command("attach"))


def chosen(act: Act) -> Gate:
    """The request that the choice was about, if it still waits."""
    gate = act.session["gate"]
    if act.piped and not act.piped.gate:
        raise FleetError("the piped record names no request", act.command("show"))
    if not gate or act.session["state"] != "gate":
        raise gone(act) if act.piped else FleetError("no request waits", act.command("show"))
    if act.piped:
        gate = next((one for one in act.facts["gates"] if one["id"] == act.piped.gate), None)
    if not gate:
        raise FleetError(f"that request has gone, and another waits. {act.session['reason']}", act.command("show"))
    let_hooks_start(act, gate)
    now = still_waiting(act, gate)
    if not act.piped and len(act.facts["gates"]) > 1:
        return on_screen(act)
    if not now:
        raise gone(act)
    return now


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
    keyboard.paste(text)
    if not keyboard.sees(lambda now: screen.answers(now, text)) or not still_waiting(keyboard.act, gate):
        raise keyboard.refuse("the answer did not show in its dialog, so it was not submitted")
    keyboard.press(keys.ENTER)


def leave_free_answer(keyboard: Keyboard, gate: Gate) -> str:
    """Returns the screen afterwards."""
    if keyboard.can_press(keys.UP):
        keyboard.press(keys.UP)
    if not keyboard.sees(lambda now: not screen.on_free_answer(now, gate), 2) or not still_waiting(keyboard.act, gate):
        raise keyboard.refuse("its dialog is waiting for a typed answer")
    return keyboard.pane.read()


def by_keys(act: Act, gate: Gate, label: str | None = None, text: str | None = None) -> str:
    """Choose the menu's entry with the label, or else type the text as another answer. With neither, press Esc."""

    def shown(now: str) -> bool:
        return gate["kind"] == "dialog" or screen.request_shown(now, gates) == gate

    gates = [gate, *(one for one in act.facts["gates"] if one["id"] != gate["id"])]
    act.check_release()
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=True)
        keyboard.sees(lambda now: screen.dialog(now) or screen.box(now), 2)
        if screen.for_screen_reader(pane.read()):
            raise keyboard.refuse("in screen-reader mode, only fleet's hook can answer a request")
        with keyboard.draft_aside():
            if not keyboard.sees(shown, 2):
                raise keyboard.refuse("its screen does not show this whole request, so no key is pressed")
            keyboard.outwait_deafness()
            menu = pane.read()
            listed = screen.entry(menu, label) if label else keys.ESCAPE
            key = listed or (text and screen.entry(menu, screen.OTHER))
            if not key:
                raise keyboard.refuse("its dialog has no entry that fleet knows to mean this")
            if not still_waiting(act, gate) or not shown(pane.read()):
                raise gone(act)
            if label and screen.on_free_answer(menu, gate):
                menu = leave_free_answer(keyboard, gate)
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
    return f"{gate['tool']}: {excerpt(gate['summary'])}" if gate["tool"] else "its dialog"


def meanings(act: Act, gate: Gate, typed: Sequence[str]) -> list[str]:
    """What the agent gets as the answer to each question."""
    questions, hint = tools.asked(gate), replies.approval(act.id[:8], gate)
    if gate["kind"] == "question" and not questions:
        raise FleetError("fleet cannot read its question", act.command("attach"))
    if typed and not questions:
        raise FleetError("it is no question: drop --answer", hint)
    if len(typed) != len(questions):
        listed = "; ".join(excerpt(f"{question.text} {rules.numbered(question)}") for question in questions)
        raise FleetError(f"give one --answer, a number or your own text, for each of: {listed}", hint)
    try:
        return list(map(rules.meaning, questions, typed))
    except ValueError as error:
        raise FleetError(str(error), act.command("show")) from None


def approve(act: Act, typed: Sequence[str]) -> Outcome:
    gate = chosen(act)
    if not gate["tool"]:
        raise FleetError("fleet cannot see what this dialog asks, so it approves nothing", act.command("attach"))
    questions, answers = tools.asked(gate), meanings(act, gate, typed)
    if act.dry_run:
        deed = f"answer {excerpt(', '.join(answers))!r} to" if answers else "approve"
        return Outcome("hook" if gate["hook"] else None, f"would {deed} {subject(gate)}")
    if gate["hook"]:
        via = by_hook(act, gate["hook"], {"allow": True, "message": None, "choices": answers})
    elif not questions:
        via = by_keys(act, gate, screen.APPROVALS[gate["kind"]])
    elif len(questions) == 1 and not questions[0].several:
        text = prompts.typable(answers[0])
        via = by_keys(act, gate, f"(?i){re.escape(text)}", text)
    else:
        raise FleetError("only the hook can answer several questions or choices at once", act.command("attach"))
    return confirm(act, gate, via, f"answered {excerpt(', '.join(answers))!r} to" if answers else "approved")


def deny(act: Act, message: str | None) -> Outcome:
    """With a message the turn goes on. Without one it ends, as after the dialog's own No."""
    gate = chosen(act)
    if act.dry_run:
        return Outcome("hook" if gate["hook"] else None, f"would deny {subject(gate)}")
    if gate["hook"]:
        via = by_hook(act, gate["hook"], {"allow": False, "message": message, "choices": []})
        return confirm(act, gate, via, "denied")
    outcome = confirm(act, gate, by_keys(act, gate), "denied")
    if message:
        try:
            send.to_live(act, prompts.prepare(message), message)
        except FleetError as error:
            raise FleetError(f"{outcome.detail}, but the message was not sent: {error}", error.hint) from None
    return outcome
