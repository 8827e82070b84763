"""Records of any other kind as a table, with a column for each field."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from fleet.system import text, times

TIME, UUID = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", r"\w{8}-\w{4}-\w{4}-\w{4}-\w{12}"
UUID_LENGTH, TO_THE_MINUTE = 36, len("2000-01-01T00:00")
GAP, LEAST = "  ", 4


def short(word: str) -> str:
    """An id is known by its start."""
    return word[:8] if len(word) == UUID_LENGTH and text.compiled(UUID).fullmatch(word) else word


def cell(value: object, cells: int, now: float) -> str:
    if value is None:
        return "-"
    if not isinstance(value, str):
        try:
            return text.beginning(str(value) if type(value) is int else json.dumps(value, ensure_ascii=False), cells)
        except RecursionError:
            return "…"
    if value.endswith("Z") and re.fullmatch(TIME, value):
        with suppress(ValueError):
            return times.clock(times.epoch(value), now)
    return text.beginning(short(value), cells)


def are_all(pattern: str, words: Sequence[str]) -> bool:
    return all(map(text.compiled(pattern).fullmatch, words))


def column(values: Sequence[object], cells: int, now: float) -> list[str]:
    """Most columns are of one kind, and have few distinct values."""
    words: Sequence[Any] = values
    if set(map(type, values)) != {str}:
        distinct = {id(value): value for value in values}  # as 1 equals true, and a list has no hash
        by_identity = {key: cell(value, cells, now) for key, value in distinct.items()}
        return [by_identity[id(value)] for value in values]
    if are_all(UUID, words):
        return [word[:8] for word in words]
    if are_all(TIME, words):
        words = [f"{word[:TO_THE_MINUTE]}:00Z" for word in words]
    shown = {word: cell(word, cells, now) for word in set(words)}
    return [shown[word] for word in words]


def widest(column: list[str], cells: int) -> int:
    return min(cells, max(map(len, column))) if all(map(str.isascii, column)) else text.widest(column, cells)


def fitted(column: list[str], cells: int) -> list[str]:
    if max(map(len, column)) <= cells and all(map(str.isascii, column)):
        return [word.ljust(cells) for word in column]
    shown = {word: text.fit(word, cells) for word in set(column)}
    return [shown[word] for word in column]


def lines(
    fields: Sequence[str], rows: Sequence[Sequence[object]], cells: int, colour: bool, now: float
) -> Iterator[str]:
    """The widest column gives way first, and the last ones go where even that is not enough."""
    by_field = zip(fields, zip(*rows, strict=True), strict=True)
    columns = [[text.line(field).upper(), *column(values, cells, now)] for field, values in by_field]
    widths = [widest(one, cells) for one in columns]
    while sum(widths) + len(GAP) * (len(widths) - 1) > cells and max(widths) > LEAST:
        widths[widths.index(max(widths))] -= 1
    whole = map(GAP.join, zip(*map(fitted, columns, widths), strict=True))
    shown = map(str.rstrip, whole)
    if sum(widths) + len(GAP) * (len(widths) - 1) > cells:
        shown = map(text.cut, shown, [cells] * len(columns[0]))
    yield text.paint(next(shown), "dim", colour)
    yield from shown
