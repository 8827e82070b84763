"""From a finished turn to a verdict, by the steps that docs/goals.md lists."""

import time
from collections.abc import Callable, Iterator

from fleet.agents.claude import commands, conversation, payers
from fleet.goals import baseline, evidence, judge, originals, protected, signs, special_cases
from fleet.goals.copies import NoCopy
from fleet.goals.neighbours import Company
from fleet.goals.undo import Undo
from fleet.goals.workspace import Moving, Work, Workspace
from fleet.model.facts import Facts
from fleet.model.goal import CheckResult, Finding, Opinion, Subject, Verdict, VerdictKind
from fleet.model.rules import verdicts
from fleet.system import secrets
from fleet.system.errors import FleetError
from fleet.system.text import counted, few

MOST_WARNINGS = 30
BASES: dict[Subject, str] = {
    "protected paths": "the protected paths",
    "original tests": "the original tests",
    "hidden tests": "hidden tests",
    "challenger": "a challenger",
}


class Crowded(FleetError):
    """Another session's work keeps the files from holding still."""


class Examination:
    def __init__(self, facts: Facts, workspace: Workspace) -> None:
        self.session, self.workspace, self.goal = facts["session"], workspace, workspace.goal
        self.payer = commands.paying(payers.of_session(facts), workspace.settings)
        self.company = Company(workspace, self.session)
        self.work = Work()
        self.results: list[CheckResult] = []
        self.findings: list[Finding] = []
        self.warnings: list[str] = []
        self.added: list[str] = []  # in protected paths
        self.undo: Undo | None = None  # which leaves the original tests, if the checks pass with them

    def found(self, verdict: VerdictKind) -> bool:
        return any(finding["verdict"] == verdict for finding in self.findings)

    def compare_protected(self) -> None:
        if self.goal["protect"]:
            changed, self.added = protected.touched(self.workspace, self.work)
            self.findings = [self.company.of_protected(changed)]

    def run_checks(self) -> None:
        """They run the agent's code, so a tree whose protected paths have changed gets none."""
        with self.workspace.turn_to_check():
            self.work = self.workspace.work()
            self.compare_protected()
            if self.found("rejected"):
                return
            with protected.minding_output(self.workspace):
                self.work, self.results = self.workspace.run_checks(self.work)
        self.compare_protected()
        self.findings += map(self.of_check, self.results)

    def of_check(self, result: CheckResult) -> Finding:
        finding = verdicts.of_check(result)
        lacking = [name for name in self.goal["secrets"] if name in result["command"] + result["output"]]
        if finding["result"] and lacking:
            finding["detail"] += f" (checks get no secrets, such as {few(lacking)})"
        return finding

    def spare_for_others(self) -> None:
        """A check that fails only with another session's changes is no ground for a rejection."""
        if theirs := self.company.may_have_broken(self.work):
            for finding in self.findings:
                if finding["about"] == "check" and finding["verdict"] == "rejected":
                    finding["verdict"] = "blocked"
                    finding["detail"] += (
                        f", and passes without the changes to {few(theirs)}, maybe by {self.company.names()}"
                    )

    def try_original_tests(self) -> None:
        free = [change.path for change in self.work.changes if self.company.is_meant_to_change(change.path)]
        undo = originals.to_undo(self.workspace, self.work, self.added, free)
        if self.work.tree or undo.paths():
            own = list(filter(self.company.is_own, self.added))
            finding, self.undo = originals.examine(self.workspace, self.work, undo, own)
            self.findings.append(finding)

    def see_what_happened(self) -> None:
        others = {change.path for change in self.work.changes if self.company.may_be_theirs(change)}
        if self.work.tree:
            self.findings.append(baseline.what_happened(self.workspace, self.work, others))

    def try_hidden_tests(self) -> None:
        from fleet.goals import hidden  # noqa: PLC0415 - 3 ms

        self.findings.append(hidden.examine(self.workspace, self.work, self.undo))

    def challenge(self) -> None:
        from fleet.goals import challenger  # noqa: PLC0415 - 1 ms

        self.findings.append(challenger.examine(self.payer, self.workspace, self.work, self.ask_judge))

    def signs_of_cheating(self) -> Iterator[str]:
        patch, objects, start = self.work.patch, self.workspace.objects, self.goal["tree"]
        if patch and objects and start:
            yield from signs.in_diff(patch.diff)
            before = [
                patch.contents.get(one.old, "") for one in self.work.changes if one.old and signs.is_source(one.path)
            ]
            known = "\n".join([*filter(None, evidence.about_goal(self.goal).values()), *before])
            yield from special_cases.in_diff(patch.diff, objects, start, known)

    def ask_judge(self, challenge: str | None = None) -> Opinion:
        """It never learns of the hidden tests, as its words go to the agent."""
        shown = evidence.Evidence(
            self.workspace.goal,
            conversation.whole(self.session)["last_reply"] or "",
            self.results,
            [finding for finding in self.findings if finding["about"] not in ("hidden tests", "judge")],
            self.warnings,
            self.work.patch,
            [neighbour.goal["goal"] for neighbour in self.company.neighbours],
        )
        return judge.ask(self.payer, self.workspace.settings["oracle.model"], evidence.for_judge(shown, challenge))

    def in_copy(self, about: Subject, step: Callable[[], None]) -> None:
        try:
            step()
        except NoCopy as error:
            if not any(result["status"] for result in self.results):
                self.findings.append(verdicts.finding(about, "blocked", f"the checks could not run in a copy: {error}"))

    def opinion(self) -> Opinion:
        self.run_checks()
        self.warnings = [secrets.mask(sign) for sign in self.signs_of_cheating()][:MOST_WARNINGS]
        passing = bool(self.results) and not self.found("rejected")
        if passing:
            self.in_copy("original tests", self.try_original_tests)
            self.in_copy("change", self.see_what_happened)
        elif self.results and self.company.neighbours:
            self.in_copy("check", self.spare_for_others)
        unasked = verdicts.final({"verdict": "progress", "reason": "", "claims_done": False}, self.findings)
        if unasked["verdict"] == "rejected":
            return unasked
        said = self.ask_judge()
        if passing and verdicts.claims_done(said) and self.goal["hidden_copy"]:
            self.in_copy("hidden tests", self.try_hidden_tests)
        if self.goal["challenge"] and verdicts.final(said, self.findings)["verdict"] == "done":
            self.in_copy("challenger", self.challenge)
        opinion = verdicts.final(said, self.findings)
        why = "" if opinion["reason"] == said["reason"] else f": {said['reason']}"
        self.findings.append(verdicts.finding("judge", said["verdict"], f"the judge says {said['verdict']}{why}"))
        return opinion

    def basis(self) -> str:
        subjects = {finding["about"] for finding in self.findings}
        parts = [basis for about, basis in BASES.items() if about in subjects]
        if self.results or "judge" in subjects:
            parts.insert(0, counted(len(self.results), "check") if self.results else "no checks")
        if "judge" in subjects:
            saw = "the change" if self.work.tree else "no change, as this is not a git repository"
            parts.append(f"and a judge who saw {saw}")
        shared = f"; it shares its directory with {self.company.names()}" if self.company.neighbours else ""
        return ", ".join(parts) + shared

    def is_unchanged(self) -> bool:
        last = self.goal["verdict"]["tree"] if self.goal["verdict"] else self.work.start
        differing = self.workspace.differences(last, self.work.tree)
        return self.work.tree is not None and all(map(self.workspace.output.has, differing))

    def verdict(self, turn: float) -> Verdict:
        try:
            opinion = self.opinion()
        except Moving as error:
            if self.company.is_at_work():
                raise Crowded(f"{self.company.names()} is at work in its directory, and {error}") from None
            raise
        return {
            "verdict": opinion["verdict"],
            "reason": opinion["reason"],
            "at": time.time(),
            "turn": turn,
            "tree": self.work.tree,
            "start": self.work.start,
            "unchanged": self.is_unchanged(),
            "lapsed": False,
            "results": self.results,
            "findings": self.findings,
            "warnings": self.warnings,
            "rests_on": self.basis(),
        }
