"""Read a list of tasks: Markdown, or JSON lines."""

import json
import re
import textwrap
import time
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from fleet import Json
from fleet.model.task import Item
from fleet.system import wallclock
from fleet.system.errors import Misuse

MOST_BYTES, MOST_TASKS = 1 << 20, 2000
FRONT_MATTER = r"\A---[ \t]*\n\w[\w -]*:.*?\n---[ \t]*(?=\n|\Z)"
# As people type them, and as word processors change them: "• a", "-[ ] a", "-a" and "[ ] a".
BULLET = r"(?m)^([ \t]*)(?:[•◦▪‣·–—][ \t\xa0]*|[-*+](?:\xa0+|(?=\[.?\]))|-(?=[^\W\d_])|(?=\[[ xX]?\] |[☐☑☒✅]))"
BOX = r"(?:\[\s*(\S?)\s*\](?![(\[:])|([☐☑☒✅]))\s*"
TICKS = "xX✓✔☑☒✅-"  # the last for one that was called off
TEXTS = ("goal", "done_when", "rubric", "hidden_tests", "name", "dir", "setup", "onto", "at")
LISTS = ("checks", "protect", "may_change", "after")
LEAST = {"budget": 1, "max_cycles": 1, "retries": 0, "priority": -(10**9)}
OF_THE_TASK = ("name", "dir", "setup", "onto", "at", "after", "priority")  # the rest are terms of its goal


def lines_of(node: SyntaxTreeNode) -> range:
    return range(*node.map) if node.map else range(0)


def first_words(item: SyntaxTreeNode) -> str:
    opening = item.children[0] if item.children else None
    return opening.children[0].content if opening and opening.type in ("paragraph", "heading") else ""


def is_ticked(item: SyntaxTreeNode) -> bool:
    box = re.match(BOX, first_words(item))
    mark = (box[1] or box[2]) if box else None
    return bool(mark and mark in TICKS) or re.fullmatch(f"(?s)(?:{BOX})?~~.*~~", first_words(item)) is not None


def text_of(item: SyntaxTreeNode, lines: list[str], written: list[str]) -> str:
    """With all that is indented under it, but for what is ticked. Code is taken as it was `written`."""
    ticked = {n for one in item.walk() if one.type == "list_item" and is_ticked(one) for n in lines_of(one)}
    code = {n for one in item.walk() if one.type in ("fence", "code_block") for n in lines_of(one)}
    first, *rest = [(written if n in code else lines)[n] for n in lines_of(item) if n not in ticked]
    if rest and re.fullmatch(r"\S.*:[* \t]*", rest[-1]):  # a title of the next list, with no empty line before it
        rest.pop()
    first = re.sub(r"^[\s>]*(?:[-*+]|\d+[.)])\s*(?:(?:\[\s*\](?![(\[:])|☐)\s*)?", "", first)
    return "\n".join([first.rstrip(), textwrap.dedent("\n".join(rest))]).strip()


def outer_items(node: SyntaxTreeNode) -> Iterator[SyntaxTreeNode]:
    for child in node.children:
        if child.type == "list_item":
            yield child
        elif child.type in ("bullet_list", "ordered_list"):
            yield from outer_items(child)


def from_markdown(text: str) -> list[Item]:
    written = textwrap.dedent(re.sub(FRONT_MATTER, "", text, flags=re.S))
    text = re.sub(BULLET, r"\1- ", written)
    parser = MarkdownIt().disable(["inline", "lheading", "reference", "html_block"])
    text = re.sub(r"(?ms)^ {0,3}<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    items = list(outer_items(SyntaxTreeNode(parser.parse(text))))
    if not items:
        raise ValueError('it holds no list. Begin each task\'s line with "- ", or write one JSON object a line')
    lines, as_written = text.split("\n"), written.split("\n")
    goals = (text_of(item, lines, as_written) for item in items if not is_ticked(item))
    return [{"terms": {"goal": goal}} for goal in goals if goal]


def checked_value(field: str, value: object) -> object:
    if field in LISTS:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(one, str) and one.strip() for one in values):
            raise ValueError(f"{field} is neither a text nor a list of texts")
        return values
    if field in TEXTS:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{field} is not a text")
        return wallclock.moment(value, time.time()) if field == "at" else value
    if field in LEAST:
        if not re.fullmatch(r"-?[0-9]{1,15}(\.0)?", str(value)) or float(str(value)) < LEAST[field]:
            raise ValueError(f"{field} cannot be {value!r}")
        return int(float(str(value)))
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
                record = json.loads(line.lstrip("\ufeff"))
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
    text = re.sub("\r\n?", "\n", text)
    try:
        is_json = re.match(r'\s*(\{|\[\s*[{"])', text)
        items = from_json_lines(text) if is_json or not text.strip() else from_markdown(text)
    except ValueError as error:
        raise Misuse(f"{name}: {error}") from None
    if len(items) > MOST_TASKS:
        raise Misuse(f"{name} has {len(items):,} tasks, and the limit is {MOST_TASKS:,}")
    return items
