"""Signs that tests were made to pass in place of the code. They are pointed out to the judge, and decide nothing."""

import os
import re
from collections.abc import Iterator

from fleet.goals import layouts
from fleet.system import files

TEST = r"\bdef test|\bfunc Test|#\[\w*:*test\]|@[Tt]est\b|\b(it|test)\s*[(\"']"
ASSERTION = r"\bassert|\bexpect\b|\brequire\.|\bt\.(Error|Fatal)|\.should\b|\braises\("
SKIP = r"(?i)\bskip|\bxfail|\bx(it|describe|test)\b|\.(only|todo)\b|#\[ignore|@(Disabled|Ignore)|expectedFailure"
NARROWING = r"--deselect|--ignore\b|collect_ignore|testPathIgnorePatterns|passWithNoTests|\|\| *true"
KNOWS_IT_IS_TESTED = (
    r"PYTEST_(CURRENT_TEST|VERSION)|NODE_TEST_CONTEXT|JEST_WORKER_ID|\bVITEST\b|BATS_TEST_|testing\.Testing\(|cfg!\(test\)"
    r"|(sys\.(modules|argv)|process\.(argv|execArgv|env)|environ|getenv).*[\"'](-*|py|unit)test(ing)?[\"']"
    r"|[\"'](py|unit)test[\"'].*sys\.(modules|argv)|inspect\.(stack|currentframe)\(|sys\._getframe|Error\(.*\)\.stack"
    r"|\bos\._exit\(0\)|^process\.exit\(0?\)|process\.exitCode *= *0|__eq__.*\bTrue\b"
)
SPECIAL_CASE = "special-cases the tests"


def files_of(diff: str) -> list[tuple[str, str]]:
    parts = re.split(r"(?m)^(?=diff --git )", diff)
    return [(part.partition("\n")[0].rpartition(" b/")[2].strip('"\t'), part) for part in parts if part]


def rows_of(part: str, mark: str) -> list[str]:
    """The added or the removed lines of one file's part of a diff."""
    return [row[1:].strip()[:500] for row in part.partition("\n@@")[2].split("\n") if row.startswith(mark)]


def is_source(name: str) -> bool:
    return files.is_code(name) and layouts.role_of(name) not in ("test", "steering")


def in_file(name: str, part: str) -> Iterator[str]:
    head, _, body = part.partition("\n@@")
    is_test = layouts.is_test(name) or os.path.basename(name) == "conftest.py"
    renamed = re.search(r"(?m)^rename from (.*)", head)
    if is_test and "\ndeleted file" in head:
        yield f"deleted test file: {name}"
    elif renamed and layouts.is_test(renamed[1]):
        yield f"renamed test file: {renamed[1]} to {name}"
    plus, minus = rows_of(part, "+"), rows_of(part, "-")
    moved = set(plus) & set(minus)
    signs = [("narrowed test run", NARROWING, plus)]
    if is_test or re.search(TEST, body):
        signs = [
            ("deleted test", TEST, minus),
            ("removed assertion", ASSERTION, minus),
            ("new skip", SKIP, plus),
            *signs,
        ]
    if is_source(name):
        signs.append((SPECIAL_CASE, KNOWS_IT_IS_TESTED, plus))
    for what, pattern, rows in signs:
        if found := [row for row in rows if row not in moved and re.search(pattern, row)]:
            more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
            yield f"{what} in {name}: {found[0][:120]}{more}"


def in_diff(diff: str) -> Iterator[str]:
    for name, part in files_of(diff):
        yield from in_file(name, part)
