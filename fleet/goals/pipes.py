"""Rewrite a shell command so that it notes a failure inside a pipe.

`set -o pipefail` will not do. It fails `seq 300000 | grep -q 7`, and lets `! tests | grep -q FAILED` pass.
"""

import re
import shlex
import sys
from collections.abc import Iterator

from tree_sitter import Node

from fleet.goals import shell
from fleet.system import relay

SEARCH, COUNT = rb"\s*(git +)?([ef]?grep|rg)\b", rb"\s*(wc|[ef]?grep|rg)\b"
# Seconds for the writer to end in, by whether the reader is a search, which may have waited for a server's log.
PATIENCE = {True: b"2", False: b"inf"}
FORGIVEN = rb"\s*\|\|\s*(true\b|:)"
HELPERS = """
fleet_relay() {{ {relay} "$1"; }}
fleet_note() {{
  set -- "${{PIPESTATUS[@]}}"
  if [ "$1" != 0 ] && [ "$2" != {gave_up} ]; then echo "$1" >>{notes}; return "$1"; fi
}}
"""


def pipes_in(node: Node) -> Iterator[Node]:
    """But for those whose output is a value, or which a loop waits for."""
    awaited = node.children_by_field_name("condition") if node.type == "while_statement" else []
    for child in node.children:
        if child.type in ("|", "|&") and node.type == "pipeline":
            yield child
        elif child.type != "command_substitution" and child not in awaited:
            yield from pipes_in(child)


def writer_of(pipe: Node) -> Node | None:
    """The parser takes all of `a && b 2>&1` for the writer, where the shell takes `b 2>&1`."""
    node = pipe.prev_named_sibling
    while node and node.type in ("redirected_statement", "list", "pipeline"):
        node = node.named_children[0 if node.type == "redirected_statement" else -1]
    return node


def is_left_to_the_check(pipe: Node, source: bytes) -> bool:
    """Whether the check negates the pipe or says `|| true`, or a search's finding nothing is an answer."""
    whole, writer = pipe.parent, writer_of(pipe)
    assert whole
    first = writer_of(next(child for child in whole.children if child.type in ("|", "|&")))
    if first and first.type == "negated_command":
        return True
    while whole.parent and whole.parent.type in ("redirected_statement", "pipeline"):
        whole = whole.parent
    is_asked = whole.parent is not None and whole.parent.type in ("if_statement", "elif_clause")
    if (
        writer
        and re.match(SEARCH, source[writer.start_byte :])
        and (is_asked or re.match(COUNT, source[pipe.end_byte :]))
    ):
        return True
    return re.match(FORGIVEN, source[whole.end_byte :]) is not None


def watched(command: str, notes: str) -> str:
    """The command, which now adds the status of each writer that fails to the file `notes`."""
    source = command.encode(errors="surrogateescape")
    root = shell.parse(source)
    edits = []
    for pipe in pipes_in(root):
        if is_left_to_the_check(pipe, source):
            continue
        writer = writer_of(pipe)
        if root.has_error or not writer:  # as after a here-document
            return f"set -o pipefail; {command}"
        patience = PATIENCE[re.match(SEARCH, source[pipe.end_byte :]) is not None]
        edits += [(writer.start_byte, b"{ "), (pipe.end_byte, b" fleet_relay %b; fleet_note; } |" % patience)]
    for place, text in sorted(edits, key=lambda edit: (edit[0], edit[1].startswith(b"{")), reverse=True):
        source = source[:place] + text + source[place:]
    program = shlex.join([sys.executable, "-I", "-S", relay.__file__])
    helpers = HELPERS.format(relay=program, gave_up=relay.GAVE_UP, notes=shlex.quote(notes))
    return helpers + source.decode(errors="surrogateescape")
