"""Deliver a prompt, and see it in the transcript."""

import time
from collections.abc import Callable

from fleet.actions import end, glance, start
from fleet.actions.act import Act
from fleet.actions.keyboard import Keyboard
from fleet.actions.results import Outcome
from fleet.actions.submission import submit
from fleet.agents.claude import commands, conversation, messages, prompts, registry, screen
from fleet.agents.claude.commands import Command
from fleet.model.job import Receipt
from fleet.model.remote import SendOrder
from fleet.model.rules import busy
from fleet.store import intents
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.system.secrets import excerpt
from fleet.terminals.base import Unreachable

RECEIPT = 30  # seconds; the person's own hooks run before a prompt is recorded
SUBMITTED = 5  # seconds after which a prompt that is still in the box was not submitted
Commit = Callable[[], None]  # runs once nothing else stands in the way, and may still refuse


class Unconfirmed(FleetError):
    """The prompt is on its way and has not shown. It may yet, so it must not be sent again blindly."""


class Blocked(FleetError):
    """A hook refused the prompt."""


class Expected:
    """A prompt that is about to go out. Some slash commands leave no receipt but a change in the holder."""

    def __init__(self, act: Act, text: str, slash: bool = False, typed: bool = True) -> None:
        self.act, self.text = act, text
        self.offset, self.at = prompts.end_of(act.session), time.time()
        self.intent = act.intend("prompt", text) if typed else None
        self.holder = act.holder() if slash else None

    def receipt(self) -> Receipt | None:
        if found := prompts.receipt(self.act.session, self.offset, self.text, self.at):
            return found
        changed = self.holder and self.act.holder() != self.holder
        return {"how": "delivered", "at": 0, "answer": None} if changed else None

    def confirm(self, asked: str | None = None) -> str:
        """Wait for the receipt. Returns what became of the text that the person asked for."""
        receipt = times.until(self.receipt, RECEIPT)
        if not receipt:
            raise Unconfirmed("it was submitted, but has not shown in the transcript", self.act.command("attach"))
        if self.intent:
            intents.mark_seen(self.intent, receipt["at"])
        if receipt["how"] == "blocked":
            raise Blocked(prompts.BLOCKED, self.act.command("attach"))
        how = "queued behind the running turn" if receipt["how"] == "queued" else "delivered"
        changes = prompts.changes(asked or self.text, messages.as_typed(receipt.get("text", self.text)))
        return f"{how}, but changed ({changes})" if changes and self.intent else how


def caveats(text: str) -> list[str]:
    """For an action that types a prompt and reports on something else."""
    changes = prompts.changes(text, text.replace("\t", "    "))
    return [f"its prompt was changed ({changes})"] if changes else []


def type_in(keyboard: Keyboard, text: str, asked: str | None, slash: bool, commit: Commit) -> str:
    act, sight = keyboard.act, keyboard.reach_box()
    glance.note(act, sight, time.time())
    commit()
    expected = Expected(act, text, slash)
    submit(keyboard, text, sight)
    try:
        if not times.until(expected.receipt, SUBMITTED, every=0.01) and screen.holds(keyboard.pane.read(), text):
            keyboard.erase(text)
            if not expected.receipt():
                raise keyboard.refuse("its prompt box did not submit the text, which was taken out again")
        return expected.confirm(asked) + (", and its draft kept" if sight.draft else "")
    except Blocked:
        keyboard.take_back(text, sight.draft)
        raise
    finally:
        keyboard.bring_back(sight)


def to_live(
    act: Act, text: str, asked: str | None = None, slash: bool = False, commit: Commit = lambda: None
) -> Outcome:
    gate, closable = act.session["gate"], busy.at_limit_menu(act.session)
    if gate and not closable:
        hint = act.command("attach" if gate["kind"] == "dialog" else "approve")
        raise FleetError(f"no text goes to an open dialog. {act.session['reason']}", hint)
    act.check_release()
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=closable or act.session["state"] == "limited")
        if act.dry_run:
            return Outcome(pane.terminal, f"would send: {excerpt(text)}")
        if closable or act.session["state"] == "limited":
            keyboard.close_dialog()
        return Outcome(pane.terminal, f"{type_in(keyboard, text, asked, slash, commit)}: {excerpt(text)}")


def to_dead(
    act: Act, text: str, command: Command, asked: str | None = None, slash: bool = False, commit: Commit = lambda: None
) -> Outcome:
    if act.dry_run:
        return Outcome("resume", f"would resume it and send: {excerpt(text)}")
    how = "resumed" if act.session["transcript"] else "opened"
    commit()
    start.reopen(act, command)
    if not act.session["process"]:  # for a job, that is one more loss and no cause for a hold
        raise Unconfirmed(f"its process ended just after it was {how}", act.command("attach"))
    return Outcome("resume", f"{how}, and {to_live(act, text, asked, slash).detail}", act.command("attach"))


def vacate(act: Act) -> tuple[Command, str]:
    """End an idle process, once it is clear that the session can be reopened.

    Returns what reopens it, and what is to be said of its draft.
    """
    process = act.known_process()
    if program := registry.embedded_in(process):
        raise FleetError(f"its process belongs to {program}, so fleet does not end it; close the session there")
    if busy.is_busy(act.session) or process["status"] == "shell" or not process["pid"]:
        hint = act.command("wait", "--until", "idle")
        raise FleetError(f"only an idle session is moved. {act.session['reason']}", hint)
    if not act.facts["notes"]["launch"]:
        raise start.NoLaunch(f"{start.NO_LAUNCH}, so it could not be reopened as it is")
    act.check_release()
    draft = end.draft_to_keep(act)
    command = commands.again(act.facts, act.facts["notes"]["launch"], act.settings)
    if not act.dry_run:
        end.terminate(act, process)  # at which it writes down its mode
        command = commands.again(act.facts, act.facts["notes"]["launch"], act.settings)
    return command, draft


def send(act: Act, asked: str, order: SendOrder) -> Outcome:
    """Wherever the session is."""
    slash = order["command"]
    text = prompts.prepare(asked, slash)
    if not act.session["process"]:
        if act.piped and not order["resume"]:
            raise FleetError("it has no process, and a pipe resumes a dead session only with --resume")
        try:
            command = start.plan(act, without_launch=order["without_launch"])
        except start.NoLaunch as error:
            raise FleetError(f"{error}. --without-launch resumes it all the same", error.hint) from None
        return to_dead(act, text, command, asked, slash)
    if order["move"] and act.unreachable():
        command, draft = vacate(act)
        outcome = to_dead(act, text, command, asked, slash)
        return Outcome(outcome.via, outcome.detail + draft, outcome.hint)
    try:
        return to_live(act, text, asked, slash)
    except Unreachable as error:
        movable = not registry.embedded_in(act.known_process())
        hint = act.command("send", "--move", "-m", "TEXT") if movable else act.command("show")
        raise FleetError(str(error), error.hint or hint) from None


def repeat(act: Act, order: SendOrder) -> Outcome:
    """Send the last prompt again, stopping a stalled turn first."""
    last = conversation.whole(act.session)["last_prompt"]
    if not last:
        raise FleetError("it has no last prompt", act.command("send", "-m", "TEXT"))
    if act.session["state"] == "stalled" and not act.dry_run:
        end.stop(act, clear=True)
    return send(act, last, {**order, "command": prompts.ran_as_command(last)})
