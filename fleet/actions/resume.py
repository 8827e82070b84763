"""Send a job's prompt, to a live session where it is or to a dead one as it was started."""

import json
import time
from collections.abc import Callable
from contextlib import suppress

from fleet import Json
from fleet.actions import send, start
from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import Keyboard
from fleet.agents.claude import launch, limits, prompts, screen
from fleet.night import jobs, queue, quota, runs, situation
from fleet.store import database as store
from fleet.system import processes, programs
from fleet.system.errors import FleetError
from fleet.terminals.base import Unreachable

AUTO_CONTINUE = 100  # it fires within this many seconds of the reset
COMPACTION = 300  # seconds
HOPELESS = (start.Blocked, start.Died)


class NotYet(FleetError):
    """A reason to wait, which is no trouble."""

    def __init__(self, reason: str, until: float = 0) -> None:
        super().__init__(reason)
        self.until = until


class StillFailing(FleetError):
    """A model call before the prompt met the limit, or an outage."""

    def __init__(self, failure: Json) -> None:
        super().__init__(failure["message"])
        self.failure = failure


def mind_quota(act: Act, due: float) -> None:
    """The reading is also the cheapest trial of whether a limit is over."""
    held, failure = quota.standing(act.session, act.settings, due)
    if held:
        raise NotYet(f"held: {held[0]}", held[1])
    if failure:
        raise StillFailing(failure)


def compact(act: Act, command: launch.Command) -> None:
    """It exits 0 even while limited. Any other failure is no reason not to resume."""
    argv = [*command.argv, "--print", "--output-format", "json", "--", "/compact"]
    store.put(act.id, "starting", {"until": time.time() + 20})
    try:
        done = programs.run(argv, seconds=COMPACTION, env=command.environment() | {launch.QUIET: "1"}, cwd=command.cwd)
        said = str(json.loads(done.stdout)["result"])
    except (programs.Failed, ValueError, LookupError, TypeError) as error:
        said = f"Error: {error}"
    finally:
        store.put(act.id, "starting", None)
    store.log(act.id, "auto", "compact", said or f"compacted {act.session['context_tokens']:,} tokens", not said)
    failure = situation.failure_from(limits.error_from(said, time.time()))
    if said.startswith("Error during compaction") and failure["kind"] != "fatal":
        raise StillFailing(failure)


def disarm(act: Act) -> bool:
    """Cancel Claude Code's own auto-continue, if it is armed and its pane can be reached."""
    if not act.session.get("process") or act.status() not in ("idle", "shell"):
        return False
    with suppress(FleetError), act.pane() as pane:
        keyboard = Keyboard(act, pane)
        if screen.armed(pane.read()):
            with keyboard.draft_aside():
                if screen.armed(pane.read()) and act.status() in ("idle", "shell"):
                    keyboard.press(screen.ESCAPE)
                    return keyboard.sees(lambda now: not screen.armed(now))
    return False


def wake(act: Act, why: Unreachable, commit: Callable[[], None]) -> Outcome:
    """Through the hook that waits in a session which cannot be typed into."""
    waiter, failure = store.get(act.id, "waiter"), situation.failure(act.seen)
    if not waiter or not processes.lives(waiter["process"]) or act.session["gate"]:
        raise FleetError(str(why), act.command("send", "--move", "-m", "Continue"))
    if failure and situation.armed(act.seen) and time.time() < (failure["resets_at"] or 0) + AUTO_CONTINUE:
        raise NotYet("waits for Claude Code's own auto-continue, which a wake-up would not cancel")
    commit()
    offset = prompts.end_of(act.session)
    store.put(act.id, "waiter", waiter | {"go": True})
    send.confirm(act, offset, jobs.CONTINUE, 0)
    return Outcome("rewake", "")


def deliver(act: Act, job: Json, lateness: str) -> Outcome:
    settings, text = act.settings, job["text"] or jobs.CONTINUE
    command, unreachable = None, None
    if not act.session["process"]:
        command = start.plan(act, settings["resume.permission_mode"], settings["resume.model"])
    mind_quota(act, job["due"])
    if bool(act.look()["process"]) == bool(command) or situation.busy(act.session):
        raise NotYet("it changed meanwhile")
    if command:
        if act.session["context_tokens"] > settings["resume.compact_over"]:
            compact(act, command)
            if act.look()["process"]:
                raise FleetError("it has a process again")
    elif unreachable := act.unreachable():
        if job["text"]:
            raise FleetError(str(unreachable), act.command("schedule", "--move", "-m", "TEXT"))
    elif disarm(act) and situation.busy(act.look()):
        raise NotYet("Claude Code has just continued by itself")

    def commit() -> None:
        """Just before the prompt goes out: from here on, only the transcript can tell whether it did."""
        if not job["text"] and situation.person(act.seen)[0] > job["created"]:
            raise NotYet("you came back meanwhile")
        sent = jobs.start(job, time.time(), prompts.end_of(act.session), text) | {"woken": bool(unreachable)}
        if not queue.change(job, sent):
            raise NotYet("it was cancelled meanwhile")
        why = ("resumed" if job["text"] is None else "sent a scheduled prompt") + lateness
        runs.begin(act.id, act.session["cwd"], act.session["name"], why, time.time(), act.session["output_tokens"])
        if command:
            runs.update(act.id, own="starting", holder=None)

    if unreachable:
        outcome = wake(act, unreachable, commit)
    else:
        outcome = send.to_dead(act, text, command, commit) if command else send.to_live(act, text, commit=commit)
    if command and (pid := (act.process() or {}).get("pid")):
        runs.update(act.id, own=processes.mark(pid))
    detail = f"{'resumed' if job['text'] is None else outcome.detail}{lateness}"
    store.log(act.id, "auto", "resume", f"{detail}, via {outcome.via}")
    return outcome._replace(detail=detail)
