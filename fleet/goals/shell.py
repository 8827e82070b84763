"""A shell command, as its syntax tree and as the simple commands in it."""

from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser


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
