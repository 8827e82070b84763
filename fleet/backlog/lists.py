"""Read a list of tasks: Markdown, or JSON lines."""

import json
import re
import textwrap
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fleet import Json
from fleet.model.task import Item
from fleet.system import amounts, errors, wallclock
from fleet.system.errors import Misuse
from fleet.system.text import ESCAPES

MOST_BYTES, MOST_TASKS = 1 << 20, 2000
FRONT_MATTER = r"\A---[ \t]*\n\w[\w -]*:.*?\n---[ \t]*(?=\n|\Z)"
# As people type them, and as word processors change them: "• a", "-[ ] a", "-a" and "[ ] a".
BULLET = r"(?m)^([ \t]*)(?:[•◦▪‣·–—][ \t\xa0]*|[-*+](?:\xa0+|(?=\[.?\]))|-(?=[^\W\d_])|(?=\[[ xX]?\] |[☐☑☒✅]))"
MARKER = r"\s*(?:[-*+]|\d+[.)])(?!\S)"
BOX = r"(?:\[\s*(\S?)\s*\](?![(\[:])|([☐☑☒✅]))\s*"
TICKS = "xX✓✔☑☒✅-"  # the last for one that was called off
NO_PART = r"\s*|\S.*:[* \t]*|</?\w.*>\s*"  # of an item, at its end: the title of the next list, or a tag
NO_TASKS = r"(?i)\W*(notes?|done|completed|finished|context|rules|references?|links)\W*"  # as a heading
LISTS_OF_MARKDOWN = ("bullet_list", "ordered_list")
TEXTS = ("goal", "done_when", "rubric", "hidden_tests", "name", "dir", "setup", "onto", "at")
LISTS = ("checks", "protect", "may_change", "after")
LEAST = {"budget": 1, "max_cycles": 1, "retries": 0, "priority": -amounts.LARGEST}
OF_THE_TASK = ("name", "dir", "setup", "onto", "at", "after", "priority")  # the rest are terms of its goal


def lines_of(node: SyntaxTreeNode) -> range:
    return range(*node.map) if node.map else range(0)


def first_words(item: SyntaxTreeNode) -> str:
    opening = item.children[0] if item.children else None
    return opening.children[0].content if opening and opening.type in ("paragraph", "heading") else ""


def box_of(item: SyntaxTreeNode) -> re.Match[str] | None:
    return re.match(BOX, first_words(item))


def is_ticked(item: SyntaxTreeNode) -> bool:
    box = box_of(item)
    mark = (box[1] or box[2]) if box else None
    return bool(mark and mark in TICKS) or re.match(f"(?s)(?:{BOX})?~~.+~~", first_words(item)) is not None


def as_item(node: SyntaxTreeNode, lines: list[str], written: list[str]) -> Item:
    """With all that is indented under it as that was `written`, but for what is ticked."""
    ticked = {n for one in node.walk() if one.type == "list_item" and is_ticked(one) for n in lines_of(one)}
    start, *below = lines_of(node)
    while below and re.fullmatch(NO_PART, written[below[-1]]):
        below.pop()
    first = re.sub(rf"^{MARKER}\s*(?:(?:\[\s*\](?![(\[:])|☐)\s*)?", "", lines[start]).rstrip()
    rest = textwrap.dedent("\n".join(written[n] for n in below if n not in ticked))
    whole = re.sub(BOX, "", "\n".join([first, *(lines[n] for n in below)]))
    return {"terms": {"goal": f"{first}\n{rest}".strip()}, "known_by": whole}


def open_items(node: SyntaxTreeNode, boxed: bool = False) -> Iterator[SyntaxTreeNode]:
    """The outermost. Under one that is ticked, only an empty box says that a part is still to do."""
    for child in node.children:
        if child.type in LISTS_OF_MARKDOWN:
            yield from open_items(child, boxed)
        elif child.type == "list_item" and is_ticked(child):
            yield from open_items(child, boxed=True)
        elif child.type == "list_item" and (box_of(child) or not boxed):
            yield child


def parse(lines: list[str]) -> SyntaxTreeNode:
    parser = MarkdownIt().disable(["inline", "lheading", "reference", "html_block"])
    return SyntaxTreeNode(parser.parse("\n".join(lines)))


def with_lists_unindented(lines: list[str]) -> list[str]:
    """Markdown takes a list that is indented as a whole for code."""
    lines = lines.copy()
    for node in parse(lines).children:
        if node.type == "code_block" and node.map and re.match(MARKER, node.content):
            lines[slice(*node.map)] = textwrap.dedent("\n".join(lines[slice(*node.map)])).split("\n")
    return lines


def from_markdown(text: str) -> tuple[list[Item], list[str]]:
    """With the headings whose items it passes over."""
    text = re.sub(FRONT_MATTER, "", text, flags=re.S)
    text = re.sub(r"(?ms)^ {0,3}<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    written, lines = text.split("\n"), with_lists_unindented(re.sub(BULLET, r"\1- ", text).split("\n"))
    root = parse(lines)
    if not any(node.type in LISTS_OF_MARKDOWN for node in root.children):
        raise ValueError('it holds no list. Begin each task\'s line with "- ", or write one JSON object a line')
    items, passed_over, heading = [], [], ""
    for node in root.children:
        if node.type == "heading":
            heading = node.children[0].content
        for one in open_items(node) if node.type in LISTS_OF_MARKDOWN else []:
            if not box_of(one) and re.fullmatch(NO_TASKS, heading):
                passed_over.append(heading)
            else:
                items.append(as_item(one, lines, written))
    return [item for item in items if item["terms"]["goal"]], list(dict.fromkeys(passed_over))


def checked_value(field: str, value: object) -> object:
    if field in LISTS:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(one, str) and one.strip() for one in values):
            raise ValueError(f"{field} is neither a text nor a list of texts")
        return values
    if field in TEXTS:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{field} is not a text")
        return wallclock.moment(value, time.time()) if field == "at" else re.sub(ESCAPES, "", value).strip()
    if field in LEAST:
        try:
            return amounts.whole(str(value), LEAST[field])
        except ValueError as error:
            raise ValueError(f"{field} cannot be {str(value)!r}: {error}") from None
    if field not in ("challenge", "drive"):
        raise ValueError(f"{field!r} is none of {', '.join([*TEXTS, *LISTS, *LEAST, 'challenge'])}")
    if not isinstance(value, bool):
        raise ValueError(f"{field} is neither true nor false")
    return value


def from_record(record: Json) -> Item:
    """Its fields are the options' names."""
    item: Any = {"terms": {}}
    for name, value in record.items():
        field = "checks" if name.lower() == "check" else name.lower().replace("-", "_")
        if value is not None and (checked := checked_value(field, value)) is not False:
            (item if field in OF_THE_TASK else item["terms"])[field] = checked
    if "goal" not in item["terms"]:
        raise ValueError("it has no goal")
    found: Item = item
    return found


def from_json_lines(text: str) -> list[Item]:
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip(" \t\ufeff"):
                record = json.loads(line.lstrip("\ufeff"), parse_float=Decimal)  # as written, for 500.000
                if not isinstance(record, dict):
                    raise ValueError("it is not an object; jq -c '.[]' makes lines of an array")
                items.append(from_record(record))
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not one whole JSON object, as from jq -c: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number}: {error}") from None
    return items


def read(text: str, name: str) -> list[Item]:
    """`name` is the file's."""
    if len(text.encode()) > MOST_BYTES:
        raise Misuse(f"{name} is larger than the limit of {MOST_BYTES >> 20} MB")
    if "\0" in text:
        raise Misuse(f"{name} is not UTF-8 text")
    text = re.sub(ESCAPES, "", re.sub("\r\n?", "\n", text))
    try:
        is_json = re.match(r'\s*(\{|\[\s*[{"])', text)
        items, passed_over = (from_json_lines(text), []) if is_json or not text.strip() else from_markdown(text)
    except ValueError as error:
        raise Misuse(f"{name}: {error}") from None
    for heading in passed_over:
        errors.warn(f"{name}: what stands under {heading!r} is not queued, unless it has an empty box")
    if len(items) > MOST_TASKS:
        raise Misuse(f"{name} has {len(items):,} tasks, and the limit is {MOST_TASKS:,}")
    return items
