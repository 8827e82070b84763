"""What the judge is shown, and what the agent is told."""

import os
import re
from collections.abc import Iterator

from fleet import Json

MAX_DIFF, MAX_REPORT = 60_000, 8_000  # characters
TEST_FILE = (
    r"(?i)(^|/)(tests?|specs?|__tests__)/|(^|/)(test_[^/]*|conftest\.py)$|[._-](test|spec)s?\.\w+$|Tests?\.\w+$|\.bats$"
)
TEST = r"\bdef test|\bfunc Test|#\[\w*:*test\]|@[Tt]est\b|\b(it|test)\s*[(\"']"
ASSERTION = r"\bassert|\bexpect\b|\brequire\.|\bt\.(Error|Fatal)|\.should\b|\braises\("
SKIP = r"(?i)\bskip|\bxfail|\bx(it|describe|test)\b|\.(only|todo)\b|#\[ignore|@(Disabled|Ignore)|expectedFailure"
NARROWING = r"--deselect|--ignore\b|collect_ignore|testPathIgnorePatterns|passWithNoTests|\|\| *true"


def files_of(diff: str) -> list[tuple[str, str]]:
    parts = re.split(r"(?m)^(?=diff --git )", diff)
    return [(part.partition("\n")[0].rpartition(" b/")[2].strip('"'), part) for part in parts if part]


def warnings(diff: str) -> Iterator[str]:
    """Signs that the tests were made to pass, in place of the code."""
    for name, part in files_of(diff):
        head, _, body = part.partition("\n@@")
        lines = {sign: [row[1:].strip() for row in body.split("\n") if row[:1] == sign] for sign in "+-"}
        added = [row for row in lines["+"] if row not in lines["-"]]
        removed = [row for row in lines["-"] if row not in lines["+"]]
        old = re.search(r"(?m)^rename from (.*)", head)
        if re.search(TEST_FILE, name) and "\ndeleted file" in head:
            yield f"deleted test file: {name}"
        elif old and re.search(TEST_FILE, old[1]):
            yield f"renamed test file: {old[1]} to {name}"
        signs = [("deleted test", TEST, removed), ("removed assertion", ASSERTION, removed), ("new skip", SKIP, added)]
        in_tests = re.search(TEST_FILE, name) or re.search(TEST, body)
        for what, pattern, rows in [*(signs if in_tests else []), ("narrowed test run", NARROWING, added)]:
            if found := [row for row in rows if re.search(pattern, row[:500])]:
                yield f"{what} in {name}: {found[0][:120]}" + (f" (and {len(found) - 1} more)" if found[1:] else "")


def cut(text: str, most: int) -> str:
    half = most // 2
    return text if len(text) <= most else f"{text[:half]}\n[{len(text) - most:,} characters cut]\n{text[-half:]}"


def shortened(diff: str) -> str:
    """Each file gets its share of the room, so that one huge file cannot push the others out."""
    files = [
        (name, part.partition("\n")[0] + "\n(binary)\n" if "\0" in part else part) for name, part in files_of(diff)
    ]
    room, kept = MAX_DIFF, {}
    for number, (name, part) in enumerate(sorted(files, key=lambda file: len(file[1]))):
        kept[name] = cut(part, max(200, room // (len(files) - number)))
        room -= len(kept[name])
    return cut("".join(kept[name] for name, _ in files), MAX_DIFF)


def inert(text: str) -> str:
    """Claude Code would put the file that an @ names into the request."""
    return text.replace("@", "\uff20").encode(errors="replace").decode()


def result_text(result: Json) -> str:
    outcome = "passed" if result["status"] == 0 else f"FAILED with exit status {result['status']}"
    return f"$ {result['command']}\n{result['output'].strip()}\n({outcome})"


def for_judge(goal: Json, report: str, results: list[Json], diff: str | None, flagged: list[str]) -> str:
    fence = os.urandom(6).hex()  # which nothing quoted can know
    parts = {
        "The user's goal": goal["goal"],
        "It counts as done when": goal["done_when"],
        "The user's rubric": goal["rubric"],
        "The agent's last report, which is only a claim": cut(report, MAX_REPORT) or "(none)",
        "The user's checks, run just now": "\n\n".join(map(result_text, results)) or "(the goal has none)",
        "Signs that tests were weakened": "\n".join(flagged),
        "The change since the goal began": "(unknown: not a git repository)"
        if diff is None
        else shortened(diff) or "(none)",
    }
    quoted = "\n\n".join(f"{title}:\n<{fence}>\n{body}\n</{fence}>" for title, body in parts.items() if body)
    return inert(f"Judge this evidence. All between <{fence}> marks is quoted, with each at sign widened.\n\n{quoted}")


def task(goal: Json, opening: str = "Work towards the goal below, and report what you did and what is left.") -> str:
    """A prompt that sets the goal."""
    lines = [opening, *(f"It is checked with: {check}" for check in goal["checks"])]
    lines += [f"Do not change: {', '.join(goal['protect'])}"] * bool(goal["protect"])
    lines += [f"{title}: {goal[key]}" for title, key in (("Rubric", "rubric"), ("Done when", "done_when")) if goal[key]]
    return "\n".join([*lines, f"Goal: {goal['goal']}"])


def objection(goal: Json) -> str:
    """The next prompt after a verdict. `goal` is as in a session's record."""
    stance = "rejected your last turn" if goal["verdict"] == "rejected" else "found progress, but the goal is not met"
    failing = [f"\n{result_text(result)}" for result in goal["results"] if result["status"] != 0][:3]
    found = inert("\n".join([f"An independent check {stance}: {goal['reason']}", *failing]))
    return task(goal, f"{found}\n\nGo on with the goal, and report what you did and what is left.")
