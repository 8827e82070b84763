"""Deliver a prompt, and see it in the transcript."""

from collections.abc import Callable
from contextlib import suppress

from fleet.actions import end, start
from fleet.actions.act import Act
from fleet.actions.keyboard import Keyboard
from fleet.actions.results import Outcome
from fleet.agents.claude import commands, conversation, launch, prompts, registry
from fleet.agents.claude.commands import Command
from fleet.model.facts import Holder
from fleet.model.job import Receipt
from fleet.model.remote import SendOrder
from fleet.model.rules import busy
from fleet.store import intents, notes
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.system.text import brief
from fleet.terminals.base import Unreachable

RECEIPT = 30  # seconds; the person's own hooks run before a prompt is recorded

Commit = Callable[[], None]  # runs once nothing else stands in the way, and may still refuse


class Unconfirmed(FleetError):
    """The prompt was submitted and has not shown. It may yet, so it must not be sent again blindly."""


class Blocked(FleetError):
    """A hook refused the prompt."""


def confirm(act: Act, offset: int, text: str, intent: int | None, before: Holder | None = None) -> str:
    """Wait for the receipt. Some slash commands leave none but a change in the holder from `before`."""

    def arrived() -> Receipt | None:
        if found := prompts.receipt(act.session, offset, text):
            return found
        return {"how": "delivered", "at": 0, "answer": None} if before and act.holder() != before else None

    receipt = times.until(arrived, RECEIPT)
    if not receipt:
        raise Unconfirmed("it was submitted, but has not shown in the transcript", act.command("attach"))
    if intent:
        intents.mark_seen(intent, receipt["at"])
    if receipt["how"] == "blocked":
        raise Blocked(prompts.BLOCKED, act.command("attach"))
    return "queued behind the running turn" if receipt["how"] == "queued" else "delivered"


def to_dead(act: Act, text: str, command: Command, commit: Commit = lambda: None) -> Outcome:
    if act.dry_run:
        return Outcome("resume", f"would resume it and send: {brief(text)}")
    commit()
    offset, intent = prompts.end_of(act.session), act.intend("prompt", text)
    start.reopen(act, command, text)
    try:
        confirm(act, offset, text, intent)
    except Blocked:
        act.look()
        with suppress(FleetError), act.pane() as pane:
            Keyboard(act, pane).take_back(text)
        raise
    return Outcome("resume", f"resumed, and delivered: {brief(text)}", act.command("attach"))


def submit(keyboard: Keyboard, text: str, slash: bool) -> str:
    act = keyboard.act
    offset, intent, before = prompts.end_of(act.session), act.intend("prompt", text), act.holder()
    keyboard.fill(text)
    with suppress(FleetError):  # from the Enter on, only the transcript can tell
        keyboard.enter(text)
    try:
        return confirm(act, offset, text, intent, before if slash else None)
    except Blocked:
        keyboard.take_back(text)
        raise


def to_live(act: Act, text: str, slash: bool = False, commit: Commit = lambda: None) -> Outcome:
    gate, limited = act.session["gate"], act.session["state"] == "limited"
    if gate and not limited:
        hint = act.command("attach" if gate["kind"] == "dialog" else "approve")
        raise FleetError(f"no text goes to an open dialog. {act.session['reason']}", hint)
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=limited)
        if act.dry_run:
            return Outcome(pane.terminal, f"would send: {brief(text)}")
        if limited:
            keyboard.close_dialog()
        keyboard.check_box(text)
        if act.actor == "auto":
            keyboard.erase(text)  # left there by an attempt that was killed before its Enter
        with keyboard.draft_aside() as had_draft:
            commit()
            how = submit(keyboard, text, slash)
        kept = ", and its draft kept" if had_draft else ""
        return Outcome(pane.terminal, f"{how}{kept}: {brief(text)}")


def vacate(act: Act) -> Command:
    """End an idle process, once it is clear that the session can be reopened. Returns what reopens it."""
    process = act.known_process()
    at_work = busy.is_busy(act.session) or process["status"] == "shell"
    if at_work or not process["pid"] or registry.is_scripted(process):
        hint = act.command("wait", "--until", "idle")
        raise FleetError(f"only an idle session is moved. {act.session['reason']}", hint)
    started = act.facts["notes"]["launch"] or launch.observe(process["pid"], act.session["account"])
    command = commands.again(act.session, started, act.settings)
    if not act.dry_run:
        notes.put_launch(act.id, started)
        end.terminate(act, process)
    return command


def send(act: Act, text: str, order: SendOrder) -> Outcome:
    """Wherever the session is."""
    if not act.session["process"]:
        if act.piped and not order["resume"]:
            raise FleetError("it has no process, and a pipe resumes a dead session only with --resume")
        return to_dead(act, text, start.plan(act))
    if order["move"] and act.unreachable():
        return to_dead(act, text, vacate(act))
    try:
        return to_live(act, text, order["command"])
    except Unreachable as error:
        raise FleetError(str(error), error.hint or act.command("send", "--move", "-m", "TEXT")) from None


def repeat(act: Act, order: SendOrder) -> Outcome:
    """Send the last prompt again, stopping a stalled turn first."""
    last = conversation.whole(act.session)["last_prompt"]
    if not last:
        raise FleetError("it has no last prompt", act.command("send", "-m", "TEXT"))
    if act.session["state"] == "stalled" and not act.dry_run:
        end.stop(act, clear=True)
    slash = prompts.ran_as_command(last)
    return send(act, prompts.prepare(last, slash), {**order, "command": slash})
