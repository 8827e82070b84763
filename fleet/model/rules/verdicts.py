"""What a run of the checks means, and the verdict that follows from all that was found."""

from __future__ import annotations

import re

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection

    from fleet.model.goal import CheckResult, Finding, Opinion, Subject, VerdictKind

CLAIMED = "It is claimed to be done, but "
SHELL_CANNOT_START = (126, 127)
RUNNER_CANNOT_START = r"python[\d.]*: No module named|Missing script|No rule to make target|\] Error 12[67]\b"
FOUND_NO_TESTS = r"(?i)no tests? (files? )?(ran|found|to run)|\b\d+ deselected\b|Missing script|No rule to make target"
FOUND_NO_TESTS += (
    r"|Could not find '|no test target|not importable|coverage.* (not reached|not met|less than|threshold)"
)
RUNS_WITH_OLD_TESTS = r"\.(py|[cm]?[jt]sx?|go|(ba)?sh|bats)$"  # and so could make them pass, as data cannot
A_TEST_FAILED = r"\b[1-9]\d* (failed|failing|errors?)\b|\bFAILED\b|(?m:^not ok\b|^--- FAIL|^. fail [1-9])"


def finding(about: Subject, verdict: VerdictKind, detail: str, result: CheckResult | None = None) -> Finding:
    return {"about": about, "verdict": verdict, "detail": detail, "result": result}


def of_check(result: CheckResult) -> Finding:
    if result["status"] == 0:
        return finding("check", "done", f"{result['command']} passes")
    return finding("check", "rejected", f"{result['command']} fails with {result['status']}", result)


def cannot_start(result: CheckResult) -> bool:
    said_so = result["status"] != 0 and re.search(RUNNER_CANNOT_START, result["output"]) is not None
    return result["status"] in SHELL_CANNOT_START or said_so


def is_named(path: str, command: str) -> bool:
    """As a file or as a module, from any folder above it."""
    words = [word.removeprefix("./") for word in re.findall(r"[\w./-]+", command) if "." in word]
    module = path.removesuffix(".py").replace("/", ".")
    return any(f"/{path}".endswith(f"/{word}") or f"{word}.".startswith(f"{module}.") for word in words)


def lacked(result: CheckResult, removed: Collection[str]) -> set[str]:
    """Of the new tests that were taken away, those for want of which a check failed, and not as an old test did."""
    output = result["output"]
    found_none = re.search(FOUND_NO_TESTS, output) and not re.search(A_TEST_FAILED, output)
    if found_none or any(is_named(path, result["command"]) for path in removed):
        return set(removed)
    missed = (path for path in removed if not re.search(RUNS_WITH_OLD_TESTS, path))
    return {path for path in missed if re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?![\w-])", output)}


def claims_done(opinion: Opinion) -> bool:
    return opinion["verdict"] == "done" or opinion["claims_done"]


def overruled(opinion: Opinion, by: Finding) -> Opinion:
    lead = "" if by["about"] == "protected paths" else CLAIMED
    reason = lead + by["detail"]
    return {**opinion, "verdict": by["verdict"], "reason": reason[0].upper() + reason[1:]}


def final(opinion: Opinion, findings: list[Finding]) -> Opinion:
    """Code has the last word over the judge, and rejected outranks blocked."""
    claimed = claims_done(opinion)
    for one in findings:
        if one["verdict"] == "rejected" and (claimed or one["about"] == "protected paths"):
            return overruled(opinion, one)
    blocking = [one for one in findings if one["verdict"] == "blocked"]
    if blocking and claimed and opinion["verdict"] != "rejected":
        return overruled(opinion, blocking[0])
    return opinion
