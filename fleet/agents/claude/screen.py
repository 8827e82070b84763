"""Claude Code's screen, as plain text: the prompt box, dialogs and what stops a start."""

import os
import re
from typing import NamedTuple

from fleet.agents.claude import keys, tools
from fleet.agents.claude.messages import squeeze
from fleet.model.gate import Gate, GateKind
from fleet.system.text import width

SCROLLED = r"↑ \d+ more"
DEAF = 1.0  # a dialog that opens soon after a key ignores keys for most of its first second
PUT_OFF = 3.0  # for up to this long after a key, a request's dialog is not drawn
BLOCKERS = {
    r"[Tt]rust\s+(this\s+(folder|repository)|the\s+files)": "the trust dialog",
    r"Bypass\s+Permissions\s+mode": "the warning about bypass mode",
    r"Select\s+login\s+method|Choose\s+the\s+text\s+style": "Claude Code's setup, as the account is logged out",
    r"Do\s+you\s+want\s+to\s+use\s+this\s+API\s+key": "the question about an API key",
    r"Resume\s+from\s+summary": "the offer to resume from a summary",
}
DIALOG_ROWS = ("^ *❯ [0-9][.] ", "to navigate.* [Ee]sc to cancel")  # of a menu and a form, for tmux as for Python
COMPLETION = r"  (?:(?:❯ |  )?[+*/]|(?:❯ |  )\S.*  \S)"  # an entry of their list
CHIP = r"\[[^][]*#\d[^][]*\]"  # such as [Image #1], which one key erases
SHELL_MODE = "! for (shell|bash) mode"  # among the shortcuts and, in that mode, in place of the permission mode
READERS_BOX = "^[$](\xa0|$)"
HINTS = r'Try".*|Pressuptoedit.*'  # squeezed, and cut short in a narrow pane
MODES = {
    "manual mode on": "default",
    "accept edits on": "acceptEdits",
    "plan mode on": "plan",
    "auto mode on": "auto",
    "don't ask on": "dontAsk",
    "bypass permissions on": "bypassPermissions",
}
OTHER = r"Type something.*"
APPROVALS: dict[GateKind, str] = {"permission": r"Yes", "plan": r"Yes,? (and switch to default|manually approve).*"}


class Parts(NamedTuple):
    """The lines above, between and below the last two rules across the screen."""

    above: list[str]
    inside: list[str]
    below: list[str]
    scrolled: bool  # the text is too tall for the box, which shows its end


def parts(screen: str) -> Parts:
    rows = [row.rstrip(" ") for row in screen.split("\n")]
    rules = [number for number, row in enumerate(rows) if re.match("[─▔]{2}", row)]
    marked = [number for number, row in enumerate(rows) if re.match(READERS_BOX, row)]
    if marked and not rules:  # for a screen reader nothing is drawn, and the box comes last
        return Parts(rows[: marked[-1]], ["❯" + rows[marked[-1]][1:], *rows[marked[-1] + 1 :]], [], False)
    if len(rules) < 2:
        return Parts(rows, [], [], False)
    top, bottom = rules[-2:]
    return Parts(rows[:top], rows[top + 1 : bottom], rows[bottom + 1 :], bool(re.search(SCROLLED, rows[top])))


def searches_inline(found: Parts) -> bool:
    """In the inline layout, the history search shows its match in the box."""
    return any(re.match(" *(search prompts|no matching prompt):", row) for row in found.below)


def box(screen: str) -> str | None:
    """What the prompt box shows, squeezed: a draft or a hint. None if there is no box."""
    found = parts(screen)
    text = "\n".join(found.inside)
    if searches_inline(found):
        return None
    if re.match(r"[❯>!](\s|$)", text):
        return squeeze(text if text[0] == "!" else text[1:])
    return squeeze(text) if found.scrolled else None


def draft(screen: str, faint: str) -> str:
    """What a person has left in the box, squeezed. A hint is dim, but for its first letter under the cursor."""
    shown = box(screen) or ""
    is_hint = re.fullmatch(HINTS, shown) if not faint else len(shown) > 3 and shown[1:] in squeeze(faint)
    return "" if is_hint else shown


def draft_as_shown(screen: str) -> str | None:
    """With its spaces and rows. None if the box shows only a part of it."""
    found = parts(screen)
    text = "\n".join(row if row.startswith("!") else row[2:] for row in found.inside).strip()
    return None if found.scrolled or re.search(r"\[(Pasted text|Image|\.\.\.Truncated text) #\d", text) else text


def after_cursor(screen: str, column: int, rows_below: int) -> int:
    """How many characters of a draft follow the cursor. The end of a row stands for one, a space or a line break."""
    found = parts(screen.removesuffix("\n"))
    row = len(found.inside) + len(found.below) - rows_below
    if not draft_as_shown(screen) or for_screen_reader(screen) or not 0 <= row < len(found.inside):
        return 0
    line = found.inside[row]
    rest = [char for place, char in enumerate(line) if width(line[:place]) >= column]
    following = "".join([*rest, *(later[1:] or " " for later in found.inside[row + 1 :])])
    return sum(width(char) > 0 for char in following)


def for_screen_reader(screen: str) -> bool:
    return "─" * 10 not in screen and bool(re.search(f"{READERS_BOX}|Screen Reader Mode", screen, re.M))


def mode(screen: str) -> str | None:
    """The permission mode, which the last rows name."""
    found = parts(screen)
    for row in reversed(found.above[-3:] if for_screen_reader(screen) else found.below):
        named = re.match(rf" *(?:-- \w+ --)? *[⏸⏵]* *({'|'.join(MODES)})\b", row)
        if named and box(screen) is not None:
            return MODES[named[1]]
    return None


def completes(screen: str) -> bool:
    """Whether a list of completions stands next to a draft: in place of the mode, or of the row of notices above."""
    found = parts(screen)
    if not box(screen) or not re.search(r"^(❯\s*/|!)|\s[@#:]", "\n".join(found.inside)):
        return False
    if not mode(screen) and not any(re.search(SHELL_MODE, row) for row in found.below + found.above[-3:]):
        return for_screen_reader(screen) or any(re.match(COMPLETION, row) for row in found.below[:1])
    before, last = ["", "", *found.above][-2:]
    wrapped = re.match(r"[ ❯]+/\S+  ", before) and re.match(r" {20,50}\S", last)  # a command's description
    return bool(wrapped or re.match(COMPLETION, last))


def shows_shortcuts(screen: str) -> bool:
    found = parts(screen)
    rows = "\n".join(found.above[-20:] if for_screen_reader(screen) else found.below)
    return box(screen) == "" and bool(re.search(SHELL_MODE, rows)) and not mode(screen)


def way_out_of_view(screen: str) -> keys.Key | None:
    """The key that closes a view which covers the box, or the place of the notice of a stash."""
    if searches_inline(parts(screen)):
        return keys.INTERRUPT  # there, Esc would take the match
    if box(screen) is None and re.search(r"(?m)^ +(Search prompts\b|Showing detailed transcript\b)", screen):
        return keys.ESCAPE
    if shows_shortcuts(screen):
        return keys.BACKSPACE
    return keys.ESCAPE if completes(screen) else None


def in_agent_view(screen: str) -> bool:
    return "newsession" in (box(screen) or "") and "to return" in " ".join(parts(screen).below)


def on_subagent(screen: str) -> bool:
    """Whether the list of agents below the box has the keyboard, or the box speaks to one of them."""
    return bool(re.search(r"^❯|◯ main\b", "\n".join(parts(screen).below), re.M))


def holds(screen: str, text: str) -> bool:
    """Whether the box shows this text and nothing else. Of a text too tall for it, it shows the end."""
    shown, wanted = box(screen), squeeze(text)
    return bool(shown and (shown == wanted or (parts(screen).scrolled and wanted.endswith(shown))))


def stashed(screen: str) -> bool:
    """The notice stands at the right edge, above or below the box. A status line starts at the left."""
    found, edge = parts(screen), max(map(len, screen.split("\n")))
    above = found.above[-3:] if for_screen_reader(screen) else found.above[-1:]
    rows = [row for row in above + found.below if re.search("(draft|›) stashed$", row)]
    return any(width(row) >= edge - 4 or row in above for row in rows)


def armed(screen: str) -> bool:
    """Whether Claude Code is set to continue by itself after a limit."""
    return box(screen) is not None and "Continuing automatically" in " ".join(parts(screen).below)


def blocker(screen: str) -> str | None:
    if box(screen) is not None:
        return None
    if known := next((name for words, name in BLOCKERS.items() if re.search(words, screen)), None):
        return known
    asked = re.search(r"(?is).*[─▔]{9}\s+([^\n]+).*enter to (confirm|select|continue)", screen)
    return f"the question {asked[1].strip()!r}" if asked else None


def dialog(screen: str) -> list[str]:
    """The lines of the dialog that has the keyboard."""
    if box(screen) is not None:
        return []
    rows = screen.split("\n")
    chosen = max((n for n, row in enumerate(rows) if re.match(r" *❯ \d+\. ", row)), default=0)
    top = max((n for n, row in enumerate(rows[:chosen]) if re.match("[─▔]{2}", row)), default=None)
    return [] if top is None else [row.rstrip() for row in rows[top + 1 :]]


def at_cursor(screen: str) -> str:
    """The text that keys would change, squeezed: that of the box, or else of a dialog's marked row."""
    shown = box(screen)
    return squeeze(["", *re.findall(r"(?m)^ *❯ (.*)", screen)][-1]) if shown is None else shown


def on_free_answer(screen: str, gate: Gate) -> bool:
    """Whether a question's mark is on the row after its choices, where a digit is text."""
    return gate["kind"] == "question" and at_cursor(screen).startswith(f"{tools.choice_count(gate) + 1}.")


def question_and_choice(screen: str) -> tuple[str, str]:
    """What the open dialog asks, and its marked entry, which only keys change. Others are filled in late."""
    found = re.search(r"(?s)(.*?)\n(?= *(?:❯ )?1\. ).*?(❯ \d+\. [^\n]*)", "\n".join(dialog(screen)))
    return (squeeze(found[1]), squeeze(found[2])) if found else ("", "")


def entry(screen: str, label: str) -> keys.Key | None:
    """The key of the one menu entry whose label matches. The menu is the last list that counts from 1."""
    entries: dict[str, str] = {}
    for row in dialog(screen):
        if found := re.fullmatch(r"(?: *❯)? +(\d)\. (.*)", row):
            if found[1] == "1":
                entries.clear()
            entries[found[1]] = found[2]
    digits = [digit for digit, text in entries.items() if re.fullmatch(label, text)]
    return keys.Key(digits[0], digits[0]) if len(digits) == 1 else None


def shows(screen: str, gate: Gate) -> bool:
    """Whether the open dialog is about this very request."""
    text, tool, summary = "\n".join(dialog(screen)), gate["tool"], gate["summary"]
    if gate["kind"] == "plan":
        return bool(re.search(r"exit plan mode|Claude's plan|Ready to code", text))
    if not text or not tool or not summary:
        return False
    if tool == "Bash":
        quoted = re.search(r"^╌+$(.*?)^╌+$", text, re.S | re.M)
        if quoted:
            return squeeze(re.sub(r"(?m)^ *│", "", quoted[1])) == squeeze(summary)
        # Older releases only indent it, and its description with it.
        indented = "".join(re.findall(r"(?m)^   (?:│ ?)?(.*)", text.partition("Do you want to")[0]))
        described = tools.arguments_of(gate["input"]).get("description") or "Run shell command"
        return squeeze(indented) == squeeze(summary + described)
    arguments = tools.arguments_of(gate["input"])
    if "file_path" in arguments:
        name = re.escape(os.path.basename(summary))
        return not re.match(r"\s*Bash", text) and bool(re.search(rf"(?<![^\s/(]){name}(?![^\s?)])", text))
    if squeeze(summary) in squeeze(text):
        return True
    words = [tool.rpartition("__")[2], *(value for value in arguments.values() if isinstance(value, str))]
    return tool.startswith("mcp__") and all(squeeze(word) in squeeze(text) for word in words)


def shows_whole_path(screen: str, path: str) -> bool:
    """A dialog names a file from the root, the home or the session's directory."""
    text = "".join(row.strip() for row in dialog(screen))
    named = re.findall(rf"[^\s(]*{re.escape(os.path.basename(path))}(?![^\s?)╌])", text)
    whole = [re.sub(r"^(.*╌|~|(\.\./)+)", "", one) for one in named if "/" in one]
    return any(path.endswith(one) for one in whole)


def request_shown(screen: str, gates: list[Gate]) -> Gate | None:
    """The one of a session's requests that the open dialog is about. Two files can have one name."""
    fitting = [gate for gate in gates if shows(screen, gate)]
    if len(fitting) > 1:
        fitting = [gate for gate in fitting if shows_whole_path(screen, gate["summary"] or "")]
    return fitting[0] if len(fitting) == 1 else None


def answers(screen: str, text: str) -> bool:
    """Whether a typed answer stands in a question's dialog, or in the box below it."""
    return holds(screen, text) or squeeze(text) in squeeze("".join(dialog(screen)))
