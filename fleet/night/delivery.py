"""Send a job's prompt, to a live session where it is or to a dead one as it was started."""

import time

from fleet.actions import end, send, start
from fleet.actions.act import Act, Moved
from fleet.actions.keyboard import InUse
from fleet.actions.results import Outcome
from fleet.agents.claude import NAME, limits, oneshot, payers, prompts
from fleet.agents.claude.commands import Command
from fleet.agents.claude.payers import NoLogin
from fleet.model.event import Action
from fleet.model.job import Attempt, Job, Obstacle
from fleet.model.rules import busy, changes, line, resumes
from fleet.night import queue, quota, runs
from fleet.store import accounts, database, events, notes
from fleet.store import runs as stored_runs
from fleet.system import processes
from fleet.system.errors import FleetError
from fleet.terminals.base import Unreachable

AFTER_TYPING = 10  # seconds after which a session that someone was typing in gets another look
AGAIN = 1  # seconds after which a session that has just changed gets another look


class Hindered(FleetError):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle["reason"])
        self.obstacle = obstacle


def passing(reason: str, until: float | None = None) -> Obstacle:
    return {"kind": "passing", "reason": reason, "until": until or time.time() + AGAIN}


def obstacle_from(act: Act, error: FleetError) -> Obstacle:
    """What a refusal means for the job."""
    if isinstance(error, Hindered):
        return error.obstacle
    found: Obstacle = {"kind": "unfit", "reason": str(error), "hint": error.hint}
    if isinstance(error, InUse | Moved):
        return passing(f"waits, as {error}", time.time() + (AFTER_TYPING if isinstance(error, InUse) else AGAIN))
    if isinstance(error, NoLogin):
        return {**found, "kind": "login"}
    if isinstance(error, send.Blocked):
        return {**found, "kind": "blocked"}
    if isinstance(error, start.Stuck | start.Died):
        return {**found, "kind": "hopeless"}
    before, now = act.session, act.look()
    changed = before["process"] != now["process"] or busy.is_busy(now)
    return passing(str(error)) if changed else found


def reopening(act: Act) -> Command:
    return start.plan(act, act.settings["resume.permission_mode"], act.settings["resume.model"])


def check(act: Act, job: Job) -> Obstacle | None:
    """The facts that cost something: whether a dead session's launch can be matched, and the quota."""
    try:
        act.check_release()
        if not act.session["process"]:
            reopening(act)
    except FleetError as error:
        return obstacle_from(act, error)
    return quota.obstacle(act.facts, act.settings, job["due"])


def purpose(job: Job, act: Act) -> str:
    goal = act.session["goal"]
    if line.continues(job):
        return "resumed"
    if job["kind"] == "cycle" and goal:
        return f"started cycle {goal['cycles'] + 1} of {goal['max_cycles']}"
    return "sent a scheduled prompt" if job["by"] == "human" else "sent its task's prompt"


class Delivery:
    def __init__(self, act: Act, job: Job, lateness: str) -> None:
        self.act, self.job, self.lateness = act, job, lateness
        self.text, self.purpose = job["text"] or changes.CONTINUE, purpose(job, act)

    def left_out(self) -> str:
        launch = self.act.facts["notes"]["launch"]
        names = payers.left_out(launch) if launch and not self.act.session["process"] else []
        return f", without its secret {', '.join(names)}" if names else ""

    def commit(self, woken: bool = False) -> None:
        """Just before the prompt goes out: from here on, only the transcript can tell whether it did."""
        session, now = self.act.session, time.time()
        offset, account = prompts.end_of(session), session["account"]
        attempt: Attempt = {"at": now, "account": account, "offset": offset, "text": self.text, "woken": woken}
        with database.Transaction():
            if not queue.change(self.job, changes.start(self.job, attempt)):
                raise Hindered(passing("it was cancelled meanwhile"))
            accounts.update_pace(account, lambda pace: {**pace, "started": now})
        why = self.purpose + self.lateness + self.left_out()
        runs.begin(
            session["id"], session["name"], session["cwd"] or "/", {"at": now, "why": why}, session["output_tokens"]
        )
        if session["goal"] and session["goal"]["task"]:
            stored_runs.update(session["id"], lambda run: {**run, "impatient": True})
        if not session["process"]:
            stored_runs.update(session["id"], lambda run: {**run, "opening": True, "holder": None})

    def compact(self, command: Command) -> None:
        """Only a limit or an outage is a reason not to resume."""
        if payer := payers.of_session(self.act.facts):
            command = command.plus(*payers.against_declined_key(payer))
        with start.counted_as_live(self.act, 20):  # by then the agent lists it
            failure = oneshot.compact(command)
        done = failure["message"] if failure else f"compacted {self.act.session['context_tokens']:,} tokens"
        events.log(self.act.id, "auto", "compact", done, ok=not failure)
        if failure and failure["kind"] != "fatal":
            raise Hindered({"kind": "failure", "reason": failure["message"], "failure": failure})
        if self.act.look()["process"]:
            raise Hindered(passing("it has a process again"))

    def to_dead(self) -> Outcome:
        act, command = self.act, reopening(self.act)
        if act.session["context_tokens"] > act.settings["resume.compact_over"]:
            self.compact(command)
        try:
            return send.to_dead(act, self.text, command, commit=self.commit)
        finally:
            start.note_own_process(act)

    def wake(self, why: Unreachable) -> Outcome:
        """Through the hook that waits in a session which cannot be typed into."""
        act, waiter, failure = self.act, notes.waiter(self.act.id), self.act.facts["failure"]
        if self.job["text"]:
            raise FleetError(str(why), act.command("send", "--move", "-m", "TEXT"))
        if not waiter or not processes.lives(waiter["process"]) or act.session["gate"]:
            raise FleetError(str(why), act.command("send", "--move", "-m", "Continue"))
        if failure and failure["resets_at"] and resumes.auto_continue_armed(act.facts):
            fired_by = failure["resets_at"] + limits.AUTO_CONTINUE
            if time.time() < fired_by:
                raise Hindered(
                    passing(f"waits for {NAME}'s own auto-continue, which a wake-up would not cancel", fired_by)
                )
        self.commit(woken=True)
        expected = send.Expected(act, self.text, typed=False)
        notes.put_waiter(act.id, {**waiter, "go": True})
        return Outcome("rewake", expected.confirm())

    def to_live(self) -> Outcome:
        if unreachable := self.act.unreachable():
            return self.wake(unreachable)
        if self.act.session["failure"] and end.disarm(self.act) and busy.is_busy(self.act.look()):
            raise Hindered(passing(f"{NAME} has just continued by itself"))
        return send.to_live(self.act, self.text, commit=self.commit)

    def make(self) -> Outcome:
        outcome = self.to_live() if self.act.session["process"] else self.to_dead()
        detail = (outcome.detail if line.is_scheduled_prompt(self.job) else self.purpose) + self.lateness
        action: Action = "drive" if self.job["kind"] == "cycle" and self.job["text"] else "resume"
        events.log(self.act.id, "auto", action, f"{detail}, via {outcome.via}")
        return Outcome(outcome.via, detail, outcome.hint)
