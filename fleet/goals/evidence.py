"""What the judge and the challenger are shown."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from fleet.agents.claude import prompts
from fleet.git.patch import Patch
from fleet.goals import signs
from fleet.model.goal import Brief, CheckResult, Finding, Goal
from fleet.system import files, secrets

MAX_DIFF, MAX_REPORT, MAX_NAMES = 60_000, 8_000, 8_000  # characters


class Evidence(NamedTuple):
    goal: Goal
    report: str
    results: list[CheckResult]
    findings: list[Finding]
    warnings: list[str]
    patch: Patch | None
    other_goals: list[str]  # in the same directory


def cut(text: str, most: int) -> str:
    half = most // 2
    return text if len(text) <= most else f"{text[:half]}\n[{len(text) - most:,} characters cut]\n{text[-half:]}"


def masked(name: str, text: str) -> str:
    """In code, only tokens and keys: other masks would garble it."""
    text = secrets.mask_code(text)
    return text if files.is_code(name) and not files.has_secret_name(name) else secrets.mask(text)


def shortened(diff: str) -> str:
    """Each file gets its share of the room, so that one huge file cannot push the others out."""
    parts = list(enumerate(signs.files_of(diff)))
    room, kept = MAX_DIFF, {}
    for done, (place, (name, part)) in enumerate(sorted(parts, key=lambda file: len(file[1][1]))):
        kept[place] = masked(name, cut(part, max(200, room // (len(parts) - done))))
        room -= len(kept[place])
    return cut("".join(kept[place] for place, _ in parts), MAX_DIFF)


def result_text(result: CheckResult) -> str:
    outcome = "passed" if result["status"] == 0 else f"FAILED with exit status {result['status']}"
    return f"$ {result['command']}\n{result['output'].strip()}\n({outcome})"


def finding_text(finding: Finding) -> str:
    return f"{finding['detail']}\n{result_text(finding['result'])}" if finding["result"] else finding["detail"]


def about_goal(goal: Brief) -> dict[str, str | None]:
    return {
        "The user's goal": goal["goal"],
        "It counts as done when": goal["done_when"],
        "The user's rubric": goal["rubric"],
        "Tests and configuration that it is meant to change": ", ".join(goal["may_change"]),
    }


def about_change(patch: Patch | None) -> dict[str, str | None]:
    if not patch:
        return {"The change since the goal began": "(unknown: not a git repository)"}
    return {
        "The change since the goal began": shortened(patch.diff) or ("(see below)" if patch.withheld else "(none)"),
        "Changed files whose content is not shown": cut("\n".join(patch.withheld), MAX_NAMES),
    }


def quoted(opening: str, parts: Mapping[str, str | None]) -> str:
    fence = os.urandom(6).hex()  # which nothing quoted can know
    body = "\n\n".join(f"{title}:\n<{fence}>\n{text}\n</{fence}>" for title, text in parts.items() if text)
    return prompts.inert(f"{opening} All between <{fence}> marks is quoted, with each at sign widened.\n\n{body}")


def for_judge(found: Evidence, challenge: str | None = None) -> str:
    further = [finding_text(finding) for finding in found.findings if finding["about"] != "check"]
    parts = {
        **about_goal(found.goal),
        "The agent's last report, which is only a claim": secrets.mask(cut(found.report, MAX_REPORT)) or "(none)",
        "The user's checks, run before the goal began": "\n\n".join(map(result_text, found.goal["baseline"])),
        "The user's checks, run just now": "\n\n".join(map(result_text, found.results)) or "(the goal has none)",
        "What else was checked": "\n\n".join(further),
        "Signs that tests were weakened or special-cased": "\n".join(found.warnings),
        "Other agents' goals in this directory, whose work is in the change too": "\n".join(found.other_goals),
        **about_change(found.patch),
        "A challenger's new tests, which fail. Uphold them only if the goal asks for what they test": challenge,
    }
    return quoted("Judge this evidence.", parts)


def for_challenger(goal: Brief, patch: Patch | None, folder: str, tests: list[str]) -> str:
    about_tests = {
        "The user's checks": "\n".join(goal["checks"]),
        "The folder that they run in": folder,
        "Some of the present tests": "\n".join(tests),
    }
    return quoted("Challenge this work.", {**about_goal(goal), **about_tests, **about_change(patch)})


def of_challenge(reason: str, tests: Mapping[str, str], failure: CheckResult) -> str:
    listed = "\n\n".join(f"{name}:\n{content}" for name, content in tests.items())
    return "\n\n".join([reason, cut(listed, 2 * MAX_REPORT), result_text(failure)])
