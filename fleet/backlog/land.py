"""Land a task. The target moves in one step of git's, to a commit that has passed, so a kill at any point is safe."""

import signal
import zlib
from contextlib import AbstractContextManager, suppress

from fleet.backlog import batches, candidate, clearing, cut, scratch, settle, status
from fleet.backlog.candidate import Candidate, Misfit
from fleet.backlog.work import Work, present_worktree
from fleet.git import branches, checkouts, commits
from fleet.git import commands as git
from fleet.goals import oracle
from fleet.model.event import Actor
from fleet.model.rules import goals as goal_rules
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Delivered, Landing, Redo, Task
from fleet.night import faults
from fleet.sessions import scan
from fleet.store import database, tasks
from fleet.system import locks, paths, programs, times
from fleet.system.errors import FleetError
from fleet.system.text import counted

ROUNDS = 5  # in which the target may move under it
KEPT_LANDINGS = 10


class NotNow(FleetError):
    """It stays as it is."""


def turn_to_land(checkout: str, seconds: float) -> AbstractContextManager[None]:
    return locks.held(f"land-{zlib.crc32(ascii(checkouts.repository(checkout)).encode()):08x}", seconds)


class Lander:
    """One task's landing, under its repository's lock. `onto` is the person's choice of a target."""

    def __init__(self, task: Task, onto: str | None, actor: Actor, settings: Settings) -> None:
        self.task, self.onto, self.settings = tasks.get(task["task"]), onto, settings
        self.actor: Actor = actor
        self.checkout, self.target = task["checkout"], onto or rules.target_of(task)

    def earlier_landing(self) -> Landing | None:
        """One that moved its target, and was killed before it could say so."""
        for landing in self.task["landings"]:
            if landing["commit"] and branches.contains(
                self.checkout, branches.ref(landing["target"]), landing["commit"]
            ):
                return landing
        return None

    def has_changed(self) -> bool:
        """Its worktree, since it was judged."""
        task, worktree, delivered = self.task, present_worktree(self.task), self.task["delivered"]
        if not worktree or task["closed"] or task["status"] not in ("done", "blocked"):
            return False
        work = Work(task, self.settings)
        if delivered:
            return git.head(worktree["path"]) != delivered["commit"] or work.has_changed(
                delivered["tree"], work.tree_now()
            )
        verdict = work.goal["verdict"]
        return bool(verdict and verdict["tree"] and work.has_changed(verdict["tree"], work.tree_now()))

    def bring_up_to_date(self) -> Delivered:
        """What lands is what is there now, judged and committed."""
        with status.turn_with(self.task, times.DAY):
            self.task = settle.if_behind(tasks.get(self.task["task"]), self.settings)
            if changed := self.has_changed():
                oracle.judge_again(self.task["session"] or "", self.settings)
            if changed or (self.task["status"] == "blocked" and self.task["session"] and not self.task["delivered"]):
                self.task = settle.settle(self.task, self.settings)
        task = self.task
        if (
            not task["delivered"]
            or not rules.can_land(task)
            or (self.actor == "auto" and not rules.lands_by_itself(task))
        ):
            said = f"it {'has failed' if task['status'] == 'failed' else 'is ' + task['status']}"
            raise NotNow(f"{said}: {task['reason']}" if task["reason"] else said, task["hint"] or "fleet-tasks TASK")
        return task["delivered"]

    def check_order(self) -> None:
        for other in cut.lacking(self.task, self.target):
            name = other["name"]
            if other["status"] != "landed":
                raise NotNow(f"it comes after {name}, which has not landed", f"fleet-land {other['task'][:8]} TASK")
            if not self.onto:
                elsewhere = other["landings"][-1]["target"]
                why = f"it comes after {name}, which has landed on {elsewhere} and not on {self.target}"
                raise FleetError(why, f"fleet-land TASK --onto {elsewhere}")

    def holder(self) -> str | None:
        """The checkout whose files have to follow."""
        holder = branches.holder(self.checkout, self.target)
        if holder and self.actor == "auto":
            raise NotNow(f"{self.target} is checked out", "fleet-land TASK")
        if holder and branches.current(holder) != self.target:
            raise NotNow(f"{self.target} is being rebased or bisected in {paths.tilde(holder)}")
        return holder

    def move(self, new: str, old: str) -> bool:
        """False if the target has moved on meanwhile."""
        holder, interrupt = self.holder(), signal.signal(signal.SIGINT, lambda *_: None)
        try:
            if branches.tip(self.checkout, self.target) != old:
                return False
            if holder:
                branches.fast_forward(holder, new, batches.environment_of(self.task))
            else:
                branches.move(self.checkout, self.target, new, old, f"land {self.task['name']}")
        except programs.Failed as error:
            if branches.tip(self.checkout, self.target) != old:
                return False
            if holder:
                raise NotNow(
                    f"{self.target} stays as it is, to keep your uncommitted changes. {error}", "git status"
                ) from None
            raise
        finally:
            signal.signal(signal.SIGINT, interrupt)
        return True

    def finish(self, landing: Landing, made: Candidate | None) -> None:
        """Under the task's lock."""
        task, commit, delivered = tasks.get(self.task["task"]), landing["commit"], self.task["delivered"]
        said = [
            f"landed on {landing['target']} as {commit[:8]}" if commit else f"{landing['target']} has all of it already"
        ]
        if commit and delivered:
            delivered = {**delivered, "size": commits.measure(self.checkout, f"{commit}^", commit)[1]}
        if made and made.checks:
            said.append(
                f"{counted(made.checks, 'check')} passed{' (flaky: only at the second try)' if made.flaky else ''}"
            )
        if delivered and delivered["changed_tests"]:
            said.append(f"you accepted that {delivered['changed_tests']}")
            with suppress(FleetError):
                oracle.accept(task["session"] or "", self.settings)
        task = {**task, "landings": [landing], "delivered": delivered, "to_remove": delivered is not None, "redo": None}
        self.task = status.put(task, "landed", "; ".join(said), actor=self.actor)
        if delivered:
            self.task = clearing.after_landing(self.task, self.settings)

    def attempt(self, delivered: Delivered) -> bool:
        self.holder()
        tip = cut.tip_of(self.task, self.target)
        made = candidate.make(self.task, delivered, self.target, tip, self.settings)
        landing: Landing = {"target": self.target, "commit": made.commit}
        with status.turn_with(self.task, times.DAY):
            self.check_unchanged()
            self.task = {**self.task, "landings": [*self.task["landings"], landing][-KEPT_LANDINGS:]}
            tasks.put(self.task)
            if made.commit and not self.move(made.commit, tip):
                return False
            self.finish(landing, made)
        return True

    def check_unchanged(self) -> None:
        now = tasks.get(self.task["task"])
        if any(now[field] != self.task[field] for field in ("status", "delivered", "closed")):
            raise NotNow(f"it has changed meanwhile, and is {now['status']}", "fleet-tasks TASK")
        self.task = now

    def why_no_repair(self, in_vain: int) -> str | None:
        facts = scan.facts_of(self.settings, self.task["session"] or "")
        goal = facts["notes"]["goal"] if facts else None
        if not facts or not goal:
            return "its session is gone"
        if in_vain >= settle.MOST_IN_VAIN:
            return "a repair has not helped"
        return goal_rules.ceiling(goal, goal_rules.spent(goal, facts["session"]["output_tokens"]))

    def send_back(self, misfit: Misfit, delivered: Delivered) -> NotNow:
        has_news = commits.tree_of(self.checkout, branches.ref(self.target)) != commits.tree_of(
            self.checkout, delivered["base"]
        )
        with status.turn_with(self.task, times.DAY):
            self.check_unchanged()
            task: Task = {**self.task, "in_vain": 0 if has_news else self.task["in_vain"] + 1}
            if why := self.why_no_repair(task["in_vain"]):
                reason = f"{misfit}, and {why}. {misfit.output}".strip()
                self.task = status.put(task, "blocked", reason, "fleet-queue --retry TASK")
                return NotNow(self.task["reason"], self.task["hint"])
            redo: Redo = {"why": misfit.for_agent(), "target": self.target, "check": misfit.check, "afresh": False}
            self.task = status.put({**task, "redo": redo, "closed": None}, "queued", str(misfit))
        return NotNow(f"{misfit}, so it goes back to its agent for a repair", "fleet-tasks TASK")

    def block(self, error: FleetError) -> None:
        """Its commit stays, so that fleet-land can try again."""
        with status.turn_with(self.task, times.DAY), suppress(NotNow):
            self.check_unchanged()
            if self.task["status"] in ("done", "blocked"):
                self.task = status.put(
                    self.task, "blocked", f"it cannot land, as {error}", error.hint or "fleet-land TASK"
                )

    def try_to_land(self) -> None:
        scratch.remove_abandoned(self.checkout)
        for _ in range(ROUNDS):
            if self.task["status"] == "landed":
                with status.turn_with(self.task, times.DAY):
                    task = tasks.get(self.task["task"])
                    self.task = clearing.after_landing(task, self.settings) if task["to_remove"] else task
                return
            if rules.can_land(self.task) and (landing := self.earlier_landing()):
                with status.turn_with(self.task, times.DAY):
                    self.finish(landing, None)
                return
            delivered = self.bring_up_to_date()
            self.check_order()
            try:
                if self.attempt(delivered):
                    return
            except Misfit as misfit:
                raise self.send_back(misfit, delivered) from None
        raise FleetError(f"{self.target} moved each time the checks ran")

    def run(self) -> Task:
        """Raises why it has not landed. With nobody there, whatever may not pass by itself blocks the task."""
        try:
            self.try_to_land()
        except (NotNow, database.StoreError):
            raise
        except Exception as error:
            fault = faults.explain(error)
            if self.actor == "auto" or isinstance(error, commits.Refused):
                self.block(fault)
            raise fault from None
        return self.task
