"""The one dispatcher: it asks model/rules/jobs.py about each of a session's jobs, and does what that says."""

import time
import uuid
from contextlib import suppress

from fleet.actions import end, notify, send
from fleet.actions.act import Act, Moved, NoSuchSession, perform
from fleet.actions.results import Outcome, result
from fleet.agents.claude import commands, prompts
from fleet.goals import wording
from fleet.model.event import News, Result
from fleet.model.facts import Situation
from fleet.model.job import Decision, Job, Obstacle
from fleet.model.machine import Sweep
from fleet.model.rules import changes, line, pace
from fleet.model.rules import jobs as rules
from fleet.model.settings import Settings
from fleet.night import delivery, presence, queue, situation
from fleet.store import accounts, events, jobs, moves
from fleet.store.database import StoreError
from fleet.system import errors, times
from fleet.system.errors import FleetError
from fleet.system.locks import Busy

PATIENCE = 20  # seconds, for another command that is at work on the session
ROUNDS = 3  # a job that ends can uncover the need for another, and a session can be overtaken at its turn to start


def queue_wanted(act: Act) -> bool:
    """Queue the resume or the cycle that the session calls for, if it does."""
    job, failure, goal = situation.wanted_job(act.facts, act.settings), act.facts["failure"], act.session["goal"]
    if not job:
        return False
    if job["kind"] == "cycle" and goal:
        job["text"] = wording.objection(goal)
    else:
        cause = failure["message"] if failure else job["reason"]
        events.log(act.id, "auto", "schedule", f"a resume is due at {times.clock(job['due'], job['created'])}: {cause}")
    jobs.add(job)
    act.look()
    return True


class Dispatcher:
    """`sweep` says that no step comes after this one, which might have a login that this one lacks."""

    def __init__(self, settings: Settings, last_sweep: Sweep | None, sweep: bool, dry_run: bool = False) -> None:
        self.settings, self.sweep, self.dry_run = settings, sweep, dry_run
        self.last_sweep_at = last_sweep["at"] if last_sweep else 0
        self.late_because = pace.late_because(last_sweep, situation.clocks())
        self.results: list[Result] = []

    def serve(self, session: str) -> list[Result]:
        """Move one session's jobs on. Whatever goes wrong with it, the caller can go on to the next."""
        self.results = []
        act = Act(self.settings, session, "auto", self.dry_run)
        try:
            for _ in range(ROUNDS):
                first = perform(act, self.advance, PATIENCE)
                if isinstance(first, FleetError):
                    self.refused(act, first)
                    break
                wait = first["wait"] if first else None
                if not wait or wait["on"] != "spacing" or not wait["until"] or self.dry_run:
                    break
                time.sleep(max(0, wait["until"] - time.time()))  # here, so that no later job gets ahead
        except Exception as error:
            fault = errors.explain(error)
            self.tell(act, fault)
            with suppress(Exception):  # which the same fault may raise again
                self.crashed(act, fault)
        return self.results

    def advance(self, act: Act) -> Job | None:
        """Under the session's lock. Returns the job that is now first in line."""
        if not self.dry_run and presence.catch_up(act.facts):
            act.look()
        decision = self.settle(act)
        for _ in range(ROUNDS):
            if self.dry_run or not queue_wanted(act):
                break
            decision = self.settle(act)
        if decision and decision["step"] == "check":
            if not self.dry_run and commands.needs_new_id(act.facts) and act.facts["notes"]["launch"]:
                return self.advance_under_new_id(act)
            self.try_to_send(act, decision["job"])
        return next(iter(line.in_line(act.facts["jobs"])), None)

    def advance_under_new_id(self, act: Act) -> Job | None:
        old, act.id = act.id, str(uuid.uuid4())
        moves.follow(old, act.id, 0)
        first = perform(act, self.advance, PATIENCE)
        if isinstance(first, FleetError):
            raise first
        return first

    def situation(self, act: Act, job: Job) -> Situation:
        found = situation.gather(act.facts, self.late_because, self.sweep)
        if job["status"] == "running" and job["sent"]:
            found["receipt"] = prompts.receipt(
                act.session, job["sent"]["offset"], job["sent"]["text"], job["sent"]["at"]
            )
        return found

    def settle(self, act: Act) -> Decision | None:
        """Ask about each job in line. Returns the decision on the first that remains."""
        first = None
        for job in line.in_line(act.facts["jobs"]):
            decision = rules.decide(job, self.situation(act, job), self.settings, time.time())
            if not self.save(act, job, decision["job"]):
                return None
            if decision["step"] != "end":
                first = first or decision
        return first

    def try_to_send(self, act: Act, job: Job) -> None:
        if self.dry_run:
            self.tell(act, Outcome(None, f"would send its {job['kind']}"))
            return
        obstacle = delivery.check(act, job)
        act.look()  # a reading takes a moment
        checked: Situation = {**self.situation(act, job), "checked": True, "obstacle": obstacle}
        decision = rules.decide(job, checked, self.settings, time.time())
        if self.save(act, job, decision["job"], obstacle) and decision["step"] == "go":
            self.send(act, decision["job"])

    def lateness(self, job: Job) -> str:
        late = time.time() - job["due"]
        missed = late > 60 * pace.sweep_minutes(self.settings) + 60 and self.last_sweep_at < job["due"]
        return f", {times.span(late)} late as {self.late_because}" if missed and not job["wait"] else ""

    def send(self, act: Act, job: Job) -> None:
        try:
            self.tell(act, delivery.Delivery(act, job, self.lateness(job)).make())
        except StoreError:
            raise
        except send.Unconfirmed as error:  # it stays running, and the transcript will tell
            self.tell(act, error)
        except FleetError as error:
            self.not_sent(act, job, delivery.obstacle_from(act, error))
        act.look()

    def not_sent(self, act: Act, before: Job, obstacle: Obstacle) -> None:
        stored = jobs.get(before["number"])
        found = self.situation(act, stored)
        arrived = found["receipt"] and found["receipt"]["how"] != "blocked"
        if stored["status"] in line.ACTIVE and not arrived:
            self.save(act, stored, rules.meet(before, obstacle, found, self.settings, time.time()), obstacle)

    def save(self, act: Act, old: Job, new: Job, obstacle: Obstacle | None = None) -> bool:
        """Store a job's change, and act on what it means. False if the person has changed it meanwhile."""
        if new == old or self.dry_run:
            return True
        saved = queue.change(old, new)
        if saved:
            self.note_pace(act, old, new, obstacle)
            self.announce(act, old, new, obstacle)
        act.look()
        return saved

    def note_pace(self, act: Act, old: Job, new: Job, obstacle: Obstacle | None) -> None:
        """What an attempt's fate says about its account."""
        account, model, now = act.session["account"], act.session["model"], time.time()
        failure = (obstacle.get("failure") if obstacle else None) or act.facts["failure"]
        if old["status"] == "running" and new["status"] == "finished":
            accounts.update_pace(account, lambda before: {**before, "answered": now})
        elif failure and failure["kind"] != "fatal" and new["tries"] != old["tries"] and new["cut_at"] == failure["at"]:
            setback = pace.setback(new, failure, model, self.settings, now)
            accounts.update_pace(account, lambda before: {**before, "setback": setback})

    def announce(self, act: Act, old: Job, new: Job, obstacle: Obstacle | None) -> None:
        hold, wait, goal = new["hold"], new["wait"], act.session["goal"]
        if hold and hold != old["hold"]:
            if not hold["lifts"]:  # where only fleet cannot go on, the agent may by itself
                end.disarm(act)
            self.alert(act, new, new["reason"], hold["hint"] or act.command("schedule", "--at", "now"))
        elif new["status"] == "failed":
            hint = obstacle.get("hint") if obstacle else None
            self.alert(act, new, f"failed: {new['reason']}", hint or act.command("attach"))
        elif wait and wait["on"] in ("reserve", "reading") and new["reason"] != old["reason"]:
            events.log(act.id, "auto", "resume", new["reason"], ok=False)
            if obstacle and obstacle["kind"] == "login":
                self.alert(act, new, f"waits, as {new['reason']}", "fleet-doctor")
            else:
                self.tell(act, FleetError(new["reason"]))
        elif new["status"] != old["status"]:
            if new["status"] == "cancelled" and goal and goal["halted"]:
                end.disarm(act)
            self.tell(act, Outcome(None, f"{new['status']}: {new['reason']}"))

    def tell(self, act: Act, outcome: Outcome | FleetError) -> None:
        self.results.append(result(act.id, "resume", outcome, self.dry_run))

    def alert(self, act: Act, job: Job, why: str, hint: str) -> None:
        """The job needs the person, who is told once."""
        self.tell(act, FleetError(why, hint))
        key = f"{job['number']}:{job['due']}:{why[:60]}"
        news: News = {"kind": "resume", "key": key, "detail": f"{job['kind'].capitalize()} {why}."}
        notify.once(self.settings, act.id, act.known["session"]["name"] if act.known else None, news, hint)

    def refused(self, act: Act, error: FleetError) -> None:
        if not isinstance(error, NoSuchSession) or self.dry_run:
            self.tell(act, error)
            if not isinstance(error, Busy | Moved | StoreError):  # which pass
                self.crashed(act, error)
            return
        why = "its transcript is gone, or its account is not in scan.config_dirs"
        for job in line.in_line(jobs.of(act.id)):
            if not self.sweep:  # which may know more accounts
                queue.change(job, changes.wait(job, {"on": "sweep", "until": None}, f"waits for a sweep, as {why}"))
            elif queue.change(job, changes.close(job, "failed", why, time.time())):
                self.alert(act, job, f"failed: {why}", "fleet-jobs")

    def crashed(self, act: Act, error: FleetError) -> None:
        """A fault in fleet, or on its machine. The next sweep tries again, and until then the job needs the person."""
        if self.dry_run:
            return
        for job in line.in_line(jobs.of(act.id))[:1]:
            if job["status"] == "pending" and not job["hold"]:
                queue.change(job, changes.hold(job, str(error), error.hint, lifts=True))
            news: News = {"kind": "resume", "key": f"{job['number']}:fault", "detail": f"{error}."}
            notify.once(self.settings, act.id, None, news, error.hint)
