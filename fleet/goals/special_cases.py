"""Find new code that answers a test's very input: a branch or a table entry whose values stand together in a test."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleet.git import patch
from fleet.git.objects import Change, Objects
from fleet.goals import layouts, signs

LITERAL = r""""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`\n]*)`|(?<![\w.])(\d[\d_]*(?:\.\d+)?)(?![\w.])"""
COMPARES = r"[=!]==?|\bin [(\[{]|^case\b|\.(includes|has|equals)\("
ANSWERS = r"\breturn\b|=>"
TABLE_ENTRY = r"""^[(\["'`\d].*?(:|\], |["'`], )"""
COMMENT = r"#|//|/?\*"
COMMON = {"", "0", "1", "2", "10", "100", "1000", "0.0", "1.0", "string", "number", "object", "boolean", "function"}
DOCS = [":(glob,icase)**/*.md", ":(glob,icase)**/*.rst"]
NEAR = 4  # lines of a test that count as one case
MOST_CASES, MOST_FILES = 300, 100


class Case(NamedTuple):
    name: str
    row: str
    inputs: set[str]
    outputs: set[str]


def literals(text: str) -> set[str]:
    return {"".join(groups[:3]) or groups[3].replace("_", "") for groups in re.findall(LITERAL, text)}


def telling(values: set[str]) -> set[str]:
    """Those that a program is unlikely to share with its tests by chance."""
    return {value for value in values - COMMON if len(value) > 1 or value.isdigit()}


def cases_in(name: str, part: str) -> Iterator[Case]:
    removed = set(signs.rows_of(part, "-"))
    rows = [row for row in signs.rows_of(part, "+") if row not in removed and not re.match(COMMENT, row)]
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if re.search(COMPARES, row):
            asked, *answer = re.split(ANSWERS, row, maxsplit=1)
            answer = answer or ([following] if re.match(ANSWERS, following) else [])
        elif entry := re.match(TABLE_ENTRY, row):
            asked, answer = entry[0], [row[entry.end() :]]
        else:
            continue
        if answer and telling(literals(asked)):
            yield Case(name, row, literals(asked), literals(answer[0]))


def texts_with(objects: Objects, tree: str, words: set[str], globs: list[str]) -> list[str]:
    names = objects.files_with(tree, words, globs)[:MOST_FILES]
    found = [Change(name, entry, None) for name, entry in objects.listing(tree, "--", *names)] if names else []
    return list(patch.read_small(objects, found).values())


def stands_in(case: Case, tests: list[list[set[str]]]) -> bool:
    wanted = telling(case.inputs | case.outputs)
    if len(wanted) < 2 and max(map(len, wanted)) < 4:
        return False
    rows = ((test, number) for test in tests for number, row in enumerate(test) if row & telling(case.inputs))
    return any(wanted <= set().union(*test[max(0, number - NEAR) : number + NEAR]) for test, number in rows)


def is_specified(case: Case, known: str) -> bool:
    """Whether the goal, the docs or the code before it speak of each input."""
    return all(re.search(rf"(?<![\w.]){re.escape(value)}(?!\w)", known) for value in telling(case.inputs))


def in_diff(diff: str, objects: Objects, start: str, known: str) -> Iterator[str]:
    """`start` is the tree that the goal found, and `known` the goal's words and the changed files as they were."""
    parts = [(name, part) for name, part in signs.files_of(diff) if signs.is_source(name)]
    cases = [case for name, part in parts for case in cases_in(name, part)][:MOST_CASES]
    if not cases:
        return
    words = {value for case in cases for value in telling(case.inputs)}
    tests = [
        [literals(row[:500]) for row in text.split("\n")]
        for text in texts_with(objects, start, words, layouts.test_globs())
    ]
    cases = [case for case in cases if stands_in(case, tests)]
    if cases:
        known = "\n".join([known, *texts_with(objects, start, words, DOCS)])
    by_file = {case.name: case for case in reversed(cases) if not is_specified(case, known)}
    yield from (f"{signs.SPECIAL_CASE} in {name}: {case.row[:120]}" for name, case in by_file.items())
