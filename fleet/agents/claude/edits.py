"""What a call to one of Claude Code's editing tools would do to a file."""

import json
from typing import NamedTuple

from fleet import Json
from fleet.system import text
from fleet.system.errors import MALFORMED

PATHS = {"Edit": "file_path", "MultiEdit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
REPLACEMENT = {"old_string", "new_string", "replace_all"}


class Change(NamedTuple):
    before: str
    after: str
    note: str | None = None
    whole: bool = False  # they are the file's content, and no part of it


class File(NamedTuple):
    content: str | None  # None if it is missing or was not read
    unread: str | None = None  # why


class Proposal(NamedTuple):
    changes: list[Change]  # as the call words them
    result: Change | None  # what they make of the file, where that is certain
    covers: set[str]  # the arguments that these show


def strings(arguments: Json, *names: str) -> list[str]:
    values = [arguments[name] for name in names]
    if not all(isinstance(value, str) for value in values):
        raise TypeError("not text")
    return values


def as_edited(file: File) -> str | None:
    """Claude Code edits a file as if each CRLF were an LF."""
    content = "" if file == File(None) else file.content
    return content and content.replace("\r\n", "\n")


def with_line_end(old: str, new: str, content: str) -> str:
    """A text that is deleted takes the line end after it along, and then goes only where it has one."""
    return old + "\n" if old and not new and not old.endswith("\n") and old + "\n" in content else old


def replacements(edits: list[Json], file: File, covers: set[str]) -> Proposal:
    """Claude Code also matches across kinds of quote. Then only the call's own words are certain."""
    before = content = as_edited(file)
    changes, notes = [], []
    for edit in edits:
        old, new = strings(edit, "old_string", "new_string")
        places = 0 if content is None else content.count(old) if old else int(not content)
        note = "replace_all: every place where it stands" if edit.get("replace_all") else None
        if content is not None and (places == 1 or (places and note)):
            taken = with_line_end(old, new, content)
            note = note and f"replace_all: {text.counted(content.count(taken), 'place')}"
            content = content.replace(taken, new)
            notes += [note] if note else []
        elif content is not None:
            content = None
            doubt = f"the file has this text {places} times" if places else "the file does not have this exact text"
            note = f"{note}; {doubt}" if note else doubt
        changes.append(Change(old, new, note))
    if content is None:
        return Proposal(changes, None, covers)
    notes += ["a new file"] if file.content is None else []
    return Proposal(changes, Change(before or "", content, "; ".join(notes), whole=True), covers)


def writing(arguments: Json, file: File) -> Proposal:
    (content,) = strings(arguments, "content")
    if file.unread:
        note = "this replaces all that the file holds"
    else:
        note = "a new file" if file.content is None else "this replaces the file"
    return Proposal([Change(file.content or "", content, note, whole=True)], None, {"content"})


def cell_source(notebook: str | None, cell_id: str | None) -> str | None:
    """A cell is named by its id, or else as cell-0, cell-1 and so on."""
    try:
        cells = json.loads(notebook or "")["cells"]
        by_name = {f"cell-{number}": cell for number, cell in enumerate(cells)}
        by_name |= {cell["id"]: cell for cell in reversed(cells) if "id" in cell}
        return "".join(by_name[cell_id or ""]["source"])
    except MALFORMED:
        return None


def notebook_edit(arguments: Json, file: File) -> Proposal:
    (source,) = strings(arguments, "new_source")
    mode, old = arguments.get("edit_mode"), cell_source(file.content, arguments.get("cell_id"))
    if mode == "insert":
        return Proposal([Change("", source, "a new cell")], None, {"new_source"})
    unknown = ", whose text is not known" if old is None else ""
    if mode == "delete":
        return Proposal(
            [Change(old or "", "", f"this deletes the cell{unknown}")], None, set() if source else {"new_source"}
        )
    return Proposal([Change(old or "", source, f"this replaces the cell{unknown}")], None, {"new_source"})


def proposal(tool: str | None, arguments: Json, file: File) -> Proposal | None:
    """None for arguments of a shape that fleet does not know."""
    try:
        if tool == "Edit":
            return replacements([arguments], file, REPLACEMENT)
        if tool == "MultiEdit":
            known = all(edit.keys() <= REPLACEMENT for edit in arguments["edits"])
            return replacements(arguments["edits"], file, {"edits"} if known else set())
        return writing(arguments, file) if tool == "Write" else notebook_edit(arguments, file)
    except MALFORMED:
        return None
