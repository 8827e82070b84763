"""From a finished turn to a verdict: the protected paths, the checks, and then the judge."""

import os
import time

from fleet.agents.claude import commands, conversation, payers
from fleet.git import tree
from fleet.goals import checks, evidence, judge, protected
from fleet.model.facts import Facts
from fleet.model.goal import CheckResult, Goal, Opinion, Verdict
from fleet.model.rules import goals as rules
from fleet.model.settings import Settings
from fleet.store import goals
from fleet.system.errors import FleetError
from fleet.system.text import brief, counted

MOST_WARNINGS = 30


class Workspace:
    """A goal's directory. `by_checks` grows by the files that its checks write, which are not the agent's work."""

    def __init__(self, session: str, goal: Goal, by_checks: dict[str, str]) -> None:
        self.goal, self.cwd, self.by_checks = goal, goal["cwd"], by_checks
        if not os.path.isdir(self.cwd):
            raise FleetError(f"its directory is missing: {self.cwd}")
        self.tree = tree.of(self.cwd, goals.folder(session)) if goal["tree"] else None
        if goal["tree"] and not self.tree:
            raise FleetError(f"{self.cwd} is no longer a git repository")

    def snapshot(self) -> str | None:
        if not self.tree:
            return None
        untouched = [path for path, digest in self.by_checks.items() if protected.digest(path) == digest]
        return self.tree.snapshot([os.path.relpath(path, self.tree.top) for path in untouched])

    def change(self, snapshot: str | None) -> str | None:
        """Since the goal began, as a diff."""
        return self.tree.diff(self.goal["tree"], snapshot) if self.tree and self.goal["tree"] and snapshot else None

    def tampering(self) -> str | None:
        names = protected.changes(self.cwd, self.goal["protect"], self.goal["protected"], self.by_checks)
        return f"It changed protected paths: {', '.join(names[:10])}" if names else None

    def protected_files(self) -> set[str]:
        return set(protected.survey(self.cwd, self.goal["protect"])["files"])

    def run_check(self, command: str, seconds: float) -> CheckResult:
        result = checks.run(command, self.goal, seconds)
        if result["status"] in checks.CANNOT_START:
            raise FleetError(f"the check {command!r} could not start: {brief(result['output'])}")
        return result

    def run_checks(self, seconds: float) -> tuple[str | None, list[CheckResult]]:
        """The tree that held still while the checks ran, and their results."""
        moved: set[str] = set()
        for _ in range(rules.TRIES):
            before, guarded = self.snapshot(), self.protected_files()
            results = [self.run_check(command, seconds) for command in self.goal["checks"]]
            written = [os.path.join(self.cwd, name) for name in self.protected_files() - guarded]
            if self.tree and before and results:
                changed = set(self.tree.changed(before, self.snapshot() or before))
                moved = changed & self.tree.tracked()
                written += [os.path.join(self.tree.top, name) for name in changed - moved]
            self.by_checks.update({os.path.realpath(path): protected.digest(path) for path in written})
            if not moved or self.tampering():
                return before, results
        raise FleetError(f"tracked files changed each time the checks ran: {', '.join(sorted(moved)[:5])}")


def basis(results: list[CheckResult], in_git: bool) -> str:
    ran = counted(len(results), "check") if results else "no checks"
    saw = "the change" if in_git else "no change, as this is not a git repository"
    return f"{ran}, and a judge who saw {saw}"


def verdict(facts: Facts, goal: Goal, turn: float, by_checks: dict[str, str], settings: Settings) -> Verdict:
    session = facts["session"]
    payer = commands.paying(payers.of_session(facts), settings)
    workspace = Workspace(session["id"], goal, by_checks)
    results: list[CheckResult] = []
    if tampering := workspace.tampering():  # the checks run the agent's code, so such a tree gets none
        snapshot = workspace.snapshot()
    else:
        snapshot, results = workspace.run_checks(settings["oracle.check_timeout"])
        tampering = workspace.tampering()
    change = workspace.change(snapshot)
    warnings = list(evidence.warnings(change or ""))[:MOST_WARNINGS]
    if tampering:
        opinion: Opinion = {"verdict": "rejected", "reason": tampering, "claims_done": False}
    else:
        shown = evidence.for_judge(goal, conversation.whole(session)["last_reply"] or "", results, change, warnings)
        opinion = rules.final(judge.ask(payer, settings["oracle.model"], shown), results)
    last_tree = goal["verdict"]["tree"] if goal["verdict"] else goal["tree"]
    return {
        "verdict": opinion["verdict"],
        "reason": opinion["reason"],
        "at": time.time(),
        "turn": turn,
        "tree": snapshot,
        "unchanged": snapshot is not None and snapshot == last_tree,
        "results": results,
        "warnings": warnings,
        "rests_on": "the protected paths" if tampering else basis(results, workspace.tree is not None),
    }
