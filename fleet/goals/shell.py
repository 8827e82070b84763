"""A shell command, as its syntax tree and as the simple commands in it."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

INTERPRETERS = r"(\S*/)?((ba|da|z)?sh|python[\d.]*|node|perl|ruby|env|xargs)( +-\w+)*"


def parse(source: bytes) -> Node:
    return Parser(Language(tree_sitter_bash.language())).parse(source).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def commands_in(node: Node) -> Iterator[Node]:
    if node.type in ("command", "test_command", "declaration_command"):
        yield node
    else:
        for child in node.children:
            yield from commands_in(child)


def simple_commands(line: str) -> list[str]:
    return list(map(text_of, commands_in(parse(line.encode(errors="surrogateescape")))))


def programs(line: str) -> list[str]:
    """Those that it starts, in order, as they are written."""
    nodes = commands_in(parse(line.encode(errors="surrogateescape")))
    return [name for node in nodes if (name := text_of(node.child_by_field_name("name")))]


def is_fed(node: Node) -> bool:
    """By a pipe."""
    while node.parent and node.parent.type == "redirected_statement":
        node = node.parent
    return node.prev_sibling is not None and node.prev_sibling.type in ("|", "|&")


def main_command(line: str) -> str | None:
    """The one that further arguments would go to. A program by itself, such as `sh`, could be given any script."""
    unfed = [text_of(node) for node in commands_in(parse(line.encode(errors="surrogateescape"))) if not is_fed(node)]
    return unfed[-1] if unfed and not re.fullmatch(INTERPRETERS, unfed[-1]) else None
