"""Land a task. The target moves in one step of git's, to a commit that has passed, so a kill at any point is safe."""

from contextlib import AbstractContextManager, suppress

from fleet.backlog import batches, candidate, clearing, cut, scratch, settle, status
from fleet.backlog.candidate import Candidate, Misfit
from fleet.backlog.home import checkout_of
from fleet.backlog.target import NotNow, Target
from fleet.git import branches, commits, turns
from fleet.goals import oracle
from fleet.model import hints
from fleet.model.event import Actor
from fleet.model.rules import goals as goal_rules
from fleet.model.rules import tasks as rules
from fleet.model.settings import Settings
from fleet.model.task import Delivered, Landing, Redo, Task
from fleet.sessions import scan
from fleet.store import database, tasks
from fleet.system import errors, times
from fleet.system.errors import FleetError
from fleet.system.text import counted

ROUNDS = 5  # in which the target may move under it
KEPT_LANDINGS = 10


def turn_to_land(repository: str, seconds: float) -> AbstractContextManager[None]:
    return turns.take("land", repository, seconds)


def account_of(landing: Landing, made: Candidate | None, delivered: Delivered | None) -> str:
    target, commit = landing["target"], landing["commit"]
    said = [f"landed on {target} as {commit[:8]}" if commit else f"{target} has all of it already"]
    if made and made.checks:
        said.append(f"{counted(made.checks, 'check')} passed{' (flaky: only at the second try)' if made.flaky else ''}")
    if delivered and delivered["doubt"]:
        said.append(f"accepted by you: {delivered['doubt']}")
    return "; ".join(said)


class Lander:
    """One task's landing, under its repository's lock. `onto` is the person's choice of a target."""

    def __init__(self, task: Task, onto: str | None, actor: Actor, settings: Settings) -> None:
        self.task, self.onto, self.settings = tasks.get(task["task"]), onto, settings
        self.actor: Actor = actor
        self.checkout = checkout_of(task)
        self.target = Target(self.checkout, onto or rules.target_of(task), by_hand=actor == "human")

    def turn(self) -> AbstractContextManager[None]:
        """The checks run without it, so that the person can cancel meanwhile."""
        return status.turn_with(self.task, times.DAY)

    def earlier_landing(self) -> Landing | None:
        """One that moved its target, and was killed before it could say so."""
        for landing in self.task["landings"]:
            target, commit = branches.ref(landing["target"]), landing["commit"]
            if commit and branches.contains(self.checkout, target, commit):
                return landing
        return None

    def what_lands(self) -> Delivered:
        with self.turn():
            self.task = task = settle.for_landing(tasks.get(self.task["task"]), self.settings)
        may_land = rules.can_land(task) if self.target.by_hand else rules.lands_by_itself(task)
        if not may_land or not task["delivered"]:
            said = "it has failed" if task["status"] == "failed" else f"it is {task['status']}"
            raise NotNow(f"{said}: {task['reason']}" if task["reason"] else said, task["hint"] or hints.SHOW)
        return task["delivered"]

    def check_order(self) -> None:
        for other in cut.lacking(self.task, self.target.branch):
            name, short = other["name"], other["task"][:8]
            if other["status"] != "landed":
                first = f"fleet-land {short} TASK" if rules.can_land(other) else f"fleet-tasks {short}"
                raise NotNow(f"it comes after {name}, which is {other['status']} and has not landed", first)
            if not self.onto:
                elsewhere = other["landings"][-1]["target"]
                why = f"it comes after {name}, which has landed on {elsewhere} and not on {self.target.branch}"
                raise FleetError(why, f"{hints.LAND} --onto {elsewhere}")

    def check_unchanged(self) -> None:
        now = tasks.get(self.task["task"])
        if any(now[field] != self.task[field] for field in ("status", "delivered", "closed")):
            raise NotNow(f"it has changed meanwhile, and is {now['status']}", hints.SHOW)
        self.task = now

    def finish(self, landing: Landing, made: Candidate | None) -> None:
        task, commit, delivered = tasks.get(self.task["task"]), landing["commit"], self.task["delivered"]
        assert delivered
        if commit:
            delivered = {**delivered, "size": commits.measure(self.checkout, f"{commit}^", commit)[1]}
        if delivered["doubt"]:
            with suppress(FleetError):
                oracle.accept(task["session"] or "", self.settings)
        task = {**task, "landings": [landing], "delivered": delivered, "to_remove": True, "redo": None}
        task = status.put(task, "landed", account_of(landing, made, delivered), actor=self.actor)
        self.task = clearing.after_landing(task, self.settings)

    def attempt(self, delivered: Delivered) -> bool:
        """False if the target has moved on meanwhile."""
        self.target.holder()
        tip, branch = cut.tip_of(self.task, self.target.branch), self.target.branch
        made = candidate.make(self.task, delivered, branch, tip, self.settings)
        landing: Landing = {"target": branch, "commit": made.commit}
        with self.turn():
            self.check_unchanged()
            self.task = {**self.task, "landings": [*self.task["landings"], landing][-KEPT_LANDINGS:]}
            tasks.put(self.task)
            env = batches.environment_of(self.task)
            if made.commit and not self.target.move(made.commit, tip, self.task["name"], env):
                return False
            self.finish(landing, made)
        return True

    def why_no_repair(self, in_vain: int) -> str | None:
        facts = scan.facts_of(self.settings, self.task["session"] or "")
        goal = facts["notes"]["goal"] if facts else None
        if not facts or not goal:
            return "its session is gone"
        if in_vain >= settle.MOST_IN_VAIN:
            return "a repair has not helped"
        return goal_rules.ceiling(goal, goal_rules.spent(goal, facts["session"]["output_tokens"]))

    def send_back(self, misfit: Misfit, delivered: Delivered) -> NotNow:
        branch = self.target.branch
        trees = {commits.tree_of(self.checkout, commit) for commit in (branches.ref(branch), delivered["base"])}
        with self.turn():
            self.check_unchanged()
            redo: Redo = {"why": misfit.for_agent(), "target": branch, "check": misfit.check, "afresh": False}
            task: Task = {**self.task, "redo": redo, "in_vain": self.task["in_vain"] + 1 if len(trees) == 1 else 0}
            if why := self.why_no_repair(task["in_vain"]):
                reason = f"{misfit}, and {why}. {misfit.output}".strip()
                self.task = status.put(task, "blocked", reason, hints.RETRY)
                return NotNow(self.task["reason"], self.task["hint"])
            self.task = status.put({**task, "closed": None}, "queued", str(misfit))
        return NotNow(f"{misfit}, so it goes back to its agent for a repair", hints.SHOW)

    def block(self, error: FleetError) -> None:
        """Its commit stays, so that fleet-land can try again."""
        error.hint = error.hint or hints.LAND
        with self.turn(), suppress(NotNow):
            self.check_unchanged()
            if self.task["status"] in ("done", "blocked"):
                self.task = status.put(self.task, "blocked", f"it cannot land, as {error}", error.hint)

    def try_once(self) -> bool:
        if self.task["status"] == "landed":
            with self.turn():
                task = tasks.get(self.task["task"])
                self.task = clearing.after_landing(task, self.settings) if task["to_remove"] else task
            return True
        if rules.can_land(self.task) and (landing := self.earlier_landing()):
            with self.turn():
                self.finish(landing, None)
            return True
        delivered = self.what_lands()
        self.check_order()
        try:
            return self.attempt(delivered)
        except Misfit as misfit:
            raise self.send_back(misfit, delivered) from None

    def run(self) -> Task:
        """Raises why it has not landed. With nobody there, whatever may not pass by itself blocks the task."""
        try:
            scratch.remove_abandoned(self.checkout)
            if not any(self.try_once() for _ in range(ROUNDS)):
                raise FleetError(f"{self.target.branch} moved each time the checks ran")
        except (NotNow, database.StoreError):
            raise
        except Exception as error:
            fault = errors.explain(error)
            if not self.target.by_hand or isinstance(error, commits.Refused):
                self.block(fault)
            raise fault from None
        return self.task
