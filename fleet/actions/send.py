"""Deliver a prompt, and see it in the transcript."""

from collections.abc import Callable

from fleet.actions import end, start
from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import Keyboard
from fleet.agents.claude import conversation, launch, prompts
from fleet.goals import evidence
from fleet.model.rules import state
from fleet.night import situation
from fleet.store import database as store
from fleet.store import intents
from fleet.system import times
from fleet.system.errors import FleetError
from fleet.terminals.base import Unreachable

RECEIPT = 30  # seconds; the person's own hooks run before a prompt is recorded


class Unconfirmed(FleetError):
    """The prompt was submitted and has not shown. It may yet, so it must not be sent again blindly."""


def confirm(act: Act, offset: int, text: str, intent: int, before: object = None) -> str:
    """Wait for the receipt. Some slash commands leave none but a change in the registry."""

    def arrived() -> tuple[str, float] | None:
        changed = before is not None and act.process() != before
        return prompts.receipt(act.session, offset, text) or (("delivered", 0) if changed else None)

    if not (receipt := times.until(arrived, RECEIPT)):
        raise Unconfirmed("it was submitted, but has not shown in the transcript", act.command("attach"))
    if receipt[0] == "blocked":
        raise FleetError("a UserPromptSubmit hook blocked it", act.command("attach"))
    intents.seen(intent, receipt[1])
    return "queued behind the running turn" if receipt[0] == "queued" else "delivered"


def to_dead(act: Act, text: str, command: launch.Command, commit: Callable[[], None] = lambda: None) -> Outcome:
    if act.dry_run:
        return Outcome("resume", f"would resume it and send: {state.brief(text)}")
    commit()
    offset, intent = prompts.end_of(act.session), act.intend("prompt", text)
    hint = start.reopen(act, command, text)
    confirm(act, offset, text, intent)
    return Outcome("resume", f"resumed, and delivered: {state.brief(text)}", hint)


def to_live(act: Act, text: str, slash: bool = False, commit: Callable[[], None] = lambda: None) -> Outcome:
    """`commit` runs once nothing else stands in the way, and may still refuse."""
    if act.session["state"] == "gate":
        gate = act.session["gate"]
        hint = act.command("attach" if gate["kind"] == "dialog" else "approve")
        raise FleetError(f"no text goes to an open dialog. {act.session['reason']}", hint)
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        keyboard.check(dialog_allowed=act.session["state"] == "limited")
        if act.dry_run:
            return Outcome(pane.terminal, f"would send: {state.brief(text)}")
        if act.session["state"] == "limited":
            keyboard.close_dialog()
        keyboard.ready(text)
        if act.actor == "auto":
            keyboard.erase(text)  # left there by an attempt that was killed before its Enter
        with keyboard.draft_aside() as kept:
            commit()
            offset, intent, before = prompts.end_of(act.session), act.intend("prompt", text), act.process()
            keyboard.enter(text)
            how = confirm(act, offset, text, intent, before if slash else None)
        return Outcome(pane.terminal, f"{how}{', and its draft kept' * kept}: {state.brief(text)}")


def vacate(act: Act) -> launch.Command:
    """End an idle process, once it is clear that the session can be reopened. Returns what reopens it."""
    process = act.known_process()
    if situation.busy(act.session) or process["status"] == "shell" or str(process["entrypoint"]).startswith("sdk"):
        raise FleetError(
            f"only an idle session is moved. {act.session['reason']}", act.command("wait", "--until", "idle")
        )
    known = store.get(act.id, "launch") or launch.observe(process["pid"], act.session["account"])
    command = start.carried(launch.again(act.session, known, act.settings))
    if not act.dry_run:
        store.put(act.id, "launch", known)
        end.terminate(act)
    return command


def send(act: Act, text: str | None, resume: bool, slash: bool, move: bool) -> Outcome:
    """Send a prepared text or, with None, the last prompt again or the oracle's objection to it."""
    if text is None and act.session["state"] == "drift":
        text = prompts.prepare(evidence.objection(act.session["goal"]))
    elif text is None:
        if not (last := conversation.whole(act.session)["last_prompt"]):
            raise FleetError("it has no last prompt", act.command("send", "-m", "TEXT"))
        slash = last.startswith("/") and prompts.prepare(last) != last  # it ran as a skill the first time
        text = prompts.prepare(last, slash)
        if act.session["state"] == "stalled" and not act.dry_run:
            end.stop(act, clear=True)
            act.look()
    if act.session["process"] and move and act.unreachable():
        return to_dead(act, text, vacate(act))
    if act.session["process"]:
        try:
            return to_live(act, text, slash)
        except Unreachable as error:
            raise FleetError(str(error), error.hint or act.command("send", "--move", "-m", "TEXT")) from None
    if act.piped and not resume:
        raise FleetError("it has no process, and a pipe resumes a dead session only with --resume")
    return to_dead(act, text, start.plan(act))
