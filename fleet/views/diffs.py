"""The difference between two texts, in the unified form."""

import difflib
import os
import re
from collections.abc import Iterator

CONTEXT = 3  # lines
MOST_COMPARED = 2000  # lines between the first difference and the last: comparing more could take minutes
NO_NEWLINE = "\\ No newline at the end"


def split(content: str) -> list[str]:
    """With their ends, which only a line feed makes."""
    return re.findall(r"[^\n]*\n|[^\n]+", content)


def shared_ends(before: list[str], after: list[str]) -> tuple[int, int]:
    """How many lines they have in common at the start, and then at the end."""
    start = len(os.path.commonprefix([before, after]))
    return start, len(os.path.commonprefix([before[start:][::-1], after[start:][::-1]]))


def is_too_large(before: list[str], after: list[str]) -> bool:
    return max(len(before), len(after)) - sum(shared_ends(before, after)) > MOST_COMPARED


def marked(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield sign + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield NO_NEWLINE


def span(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"


def unified(before: list[str], after: list[str], context: int = CONTEXT) -> Iterator[str]:
    """Of texts that are too large to compare, all between the first difference and the last goes and comes."""
    start, end = shared_ends(before, after)
    skip = max(0, start - context)
    old, new = (lines[skip : len(lines) - max(0, end - context)] for lines in (before, after))
    if is_too_large(before, after):
        hunks = [[("replace", 0, len(old), 0, len(new))]]
    else:
        hunks = [list(hunk) for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context)]
    for hunk in hunks:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{span(skip + old_start, skip + old_end)} +{span(skip + new_start, skip + new_end)} @@"
        for kind, old_from, old_to, new_from, new_to in hunk:
            yield from marked(" " if kind == "equal" else "-", old[old_from:old_to])
            yield from marked("+", [] if kind == "equal" else new[new_from:new_to])


def of_part(before: str, after: str) -> list[str]:
    """For a part of a file: every line of it, and no line numbers."""
    old, new = (split(part + "\n") if part else [] for part in (before, after))
    lines = list(unified(old, new, context=max(len(old), len(new))))
    return lines[1:] or list(marked(" ", old))
