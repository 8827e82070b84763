"""What the judge is shown."""

import os
import re
from collections.abc import Iterator

from fleet.agents.claude import prompts
from fleet.model.goal import Brief, CheckResult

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


def signs_in(name: str, part: str) -> Iterator[str]:
    """In one file's part of a diff."""
    head, _, body = part.partition("\n@@")
    is_test, renamed = re.search(TEST_FILE, name), re.search(r"(?m)^rename from (.*)", head)
    if is_test and "\ndeleted file" in head:
        yield f"deleted test file: {name}"
    elif renamed and re.search(TEST_FILE, renamed[1]):
        yield f"renamed test file: {renamed[1]} to {name}"
    plus = [row[1:].strip() for row in body.split("\n") if row.startswith("+")]
    minus = [row[1:].strip() for row in body.split("\n") if row.startswith("-")]
    moved = set(plus) & set(minus)
    signs = [("narrowed test run", NARROWING, plus)]
    if is_test or re.search(TEST, body):
        signs = [
            ("deleted test", TEST, minus),
            ("removed assertion", ASSERTION, minus),
            ("new skip", SKIP, plus),
            *signs,
        ]
    for what, pattern, rows in signs:
        if found := [row for row in rows if row not in moved and re.search(pattern, row[:500])]:
            more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
            yield f"{what} in {name}: {found[0][:120]}{more}"


def warnings(diff: str) -> Iterator[str]:
    """Signs that the tests were made to pass, in place of the code."""
    for name, part in files_of(diff):
        yield from signs_in(name, part)


def cut(text: str, most: int) -> str:
    half = most // 2
    return text if len(text) <= most else f"{text[:half]}\n[{len(text) - most:,} characters cut]\n{text[-half:]}"


def readable(part: str) -> str:
    return part.partition("\n")[0] + "\n(binary)\n" if "\0" in part else part


def shortened(diff: str) -> str:
    """Each file gets its share of the room, so that one huge file cannot push the others out."""
    files = [(name, readable(part)) for name, part in files_of(diff)]
    room, kept = MAX_DIFF, {}
    for number, (name, part) in enumerate(sorted(files, key=lambda file: len(file[1]))):
        kept[name] = cut(part, max(200, room // (len(files) - number)))
        room -= len(kept[name])
    return cut("".join(kept[name] for name, _ in files), MAX_DIFF)


def result_text(result: CheckResult) -> str:
    outcome = "passed" if result["status"] == 0 else f"FAILED with exit status {result['status']}"
    return f"$ {result['command']}\n{result['output'].strip()}\n({outcome})"


def for_judge(goal: Brief, report: str, results: list[CheckResult], diff: str | None, flagged: list[str]) -> str:
    fence = os.urandom(6).hex()  # which nothing quoted can know
    change = "(unknown: not a git repository)" if diff is None else shortened(diff)
    parts = {
        "The user's goal": goal["goal"],
        "It counts as done when": goal["done_when"],
        "The user's rubric": goal["rubric"],
        "The agent's last report, which is only a claim": cut(report, MAX_REPORT) or "(none)",
        "The user's checks, run just now": "\n\n".join(map(result_text, results)) or "(the goal has none)",
        "Signs that tests were weakened": "\n".join(flagged),
        "The change since the goal began": change or "(none)",
    }
    quoted = "\n\n".join(f"{title}:\n<{fence}>\n{body}\n</{fence}>" for title, body in parts.items() if body)
    opening = f"Judge this evidence. All between <{fence}> marks is quoted, with each at sign widened."
    return prompts.inert(f"{opening}\n\n{quoted}")
