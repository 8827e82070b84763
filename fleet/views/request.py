"""A request in full, so that nothing is approved unseen: an edit as a diff, and a question with numbered options."""

import json
import os
import re
from collections.abc import Iterator

from fleet import Json
from fleet.agents.claude import edits, tools
from fleet.model.gate import Gate, Question
from fleet.model.session import Session
from fleet.system import files, text
from fleet.views import change, diffs

TRAILING = str.maketrans({" ": "␣", "\t": "⇥"})


def lines_of(words: str) -> list[str]:
    return text.exact(words).split("\n")


def argument_lines(arguments: Json) -> Iterator[str]:
    """Values of several lines come last, so that none of their lines can pass for another argument."""
    values = {
        name: lines_of(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2))
        for name, value in arguments.items()
    }
    for name, lines in sorted(values.items(), key=lambda item: len(item[1]) > 1):
        label = "\\n".join(lines_of(name))
        yield from [f"{label}: {lines[0]}"] if len(lines) == 1 else [f"{label}:", *lines]


def question_lines(question: Question) -> Iterator[str]:
    yield from lines_of(question.text + (" (one or several)" if question.several else ""))
    for number, option in enumerate(question.options, 1):
        first, *more = lines_of(": ".join(filter(None, [option.label, option.description])))
        yield f"  {number}. {first}"
        yield from (f"     {line}" for line in [*more, *(lines_of(option.preview) if option.preview else [])])


def present_file(session: Session, path: str) -> edits.File:
    if session["host"] or session.get("demo"):
        return edits.File(None, "it is not on this machine")
    try:
        status = os.stat(path)
        if not os.path.isfile(path):
            return edits.File(None, "it is no regular file")
        if status.st_size > 4 * files.LARGE:
            return edits.File(None, f"it has {status.st_size:,} bytes")
        content = files.read(path)
    except FileNotFoundError:
        return edits.File(None)
    except (OSError, ValueError) as error:
        return edits.File(None, getattr(error, "strerror", None) or str(error))
    return edits.File(None, "it is binary") if "\0" in content else edits.File(content)


def diff_line(line: str, colour: bool) -> str:
    """White space at the end of a line that comes or goes may be the whole of the change."""
    sign, content = line[0], text.exact(line[1:])
    if sign in "+-":
        kept = content.rstrip(" \t")
        content = kept + content[len(kept) :].translate(TRAILING)
    return text.paint(sign + content, change.STYLES.get(sign), colour)


def edit_lines(proposal: edits.Proposal, context: int, colour: bool) -> Iterator[str]:
    result = proposal.result
    is_clear = result and not diffs.is_too_large(diffs.split(result.before), diffs.split(result.after))
    for one in [result] if result and is_clear else proposal.changes:
        if one.whole:
            lines = list(diffs.unified(diffs.split(one.before), diffs.split(one.after), context))
        else:
            lines = ["@@", *diffs.of_part(one.before, one.after)]
        if one.note:
            yield text.paint(f"({one.note})", "yellow", colour)
        yield from (diff_line(line, colour) for line in lines)
        if not lines:
            yield "No line changes."


def edit(session: Session, gate: Gate, colour: bool) -> list[str] | None:
    arguments = tools.arguments_of(gate["input"])
    named = arguments.get(edits.PATHS.get(gate["tool"] or "", ""))
    if gate["tool"] not in edits.PATHS or not isinstance(named, str):
        return None
    path = os.path.join(session["cwd"] or "", re.sub("^~(?=/)", lambda _: os.path.expanduser("~"), named))
    file = present_file(session, path)
    if not (proposal := edits.proposal(gate["tool"], arguments, file)):
        return None
    facts = {name: value for name, value in arguments.items() if name not in proposal.covers}
    lines = list(argument_lines(facts))
    if file.unread:
        lines.append(f"(the file was not read: {text.line(file.unread)})")
    elif os.path.realpath(path) != os.path.normpath(path):
        lines += argument_lines({"a link to": os.path.realpath(path)})
    context = 0 if files.has_secret_name(path) else diffs.CONTEXT
    return [*lines, *edit_lines(proposal, context, colour)]


def body(session: Session, gate: Gate, colour: bool) -> list[str]:
    if lines := edit(session, gate, colour):
        return lines
    arguments, questions = tools.arguments_of(gate["input"]), tools.asked(gate)
    lines = [line for question in questions for line in question_lines(question)]
    lines += argument_lines(tools.besides_questions(arguments) if questions else arguments)
    return lines or (lines_of(gate["summary"]) if gate["summary"] else [])


def lines(session: Session, colour: bool) -> list[str]:
    """Empty if no request waits, or if nothing is known of it."""
    gate = session["gate"]
    if not gate or not (shown := body(session, gate, colour)):
        return []
    title = text.paint(text.line(f"Request: {gate['tool'] or gate['kind']}"), "yellow", colour)
    return [title, *(f"  {line}" for line in shown)]
