"""Claude Code's screen, as plain text: the prompt box, dialogs and what stops a start."""

import os
import re
from typing import NamedTuple

from fleet.agents.claude import tools
from fleet.agents.claude.messages import squeeze
from fleet.model.gate import Gate, GateKind
from fleet.system.text import width

ENTER, ESCAPE, STASH, BACKSPACE, UNDO = "\r", "\x1b", "\x13", "\x7f", "\x1f"
SCROLLED = r"↑ \d+ more"
DEAF = 1.0  # a dialog ignores keys for most of its first second
BLOCKERS = {
    r"trust\s+(this\s+folder|the\s+files)": "the trust dialog",
    r"Bypass\s+Permissions\s+mode": "the warning about bypass mode",
    r"Select\s+login\s+method|Choose\s+the\s+text\s+style": "Claude Code's setup, as the account is logged out",
    r"Do\s+you\s+want\s+to\s+use\s+this\s+API\s+key": "the question about an API key",
    r"Resume\s+from\s+summary": "the offer to resume from a summary",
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
    if len(rules) < 2:
        return Parts(rows, [], [], False)
    top, bottom = rules[-2:]
    return Parts(rows[:top], rows[top + 1 : bottom], rows[bottom + 1 :], bool(re.search(SCROLLED, rows[top])))


def box(screen: str) -> str | None:
    """What the prompt box shows, squeezed: a draft or a hint. None if there is no box."""
    found = parts(screen)
    text = "\n".join(found.inside)
    if re.match(r"[❯>!](\s|$)", text):
        return squeeze(text if text[0] == "!" else text[1:])
    return squeeze(text) if found.scrolled else None


def notices(screen: str) -> str:
    """They stand above the box in the full-screen layout, and below it in the inline one."""
    found = parts(screen)
    return " ".join(found.above[-1:] + found.below)


def low(screen: str) -> bool:
    """Whether the pane is so low that a pasted line break would be folded into a placeholder."""
    return screen.count("\n") < 14


def fits(screen: str, text: str) -> bool:
    """In the lowest panes, a box of more than one row runs off the screen."""
    return screen.count("\n") > 11 or ("\n" not in text and width(text) + 4 < max(map(len, screen.split("\n"))))


def on_subagent(screen: str) -> bool:
    """Whether the list of agents below the box has the keyboard, or the box speaks to one of them."""
    return bool(re.search(r"^❯|◯ main\b", "\n".join(parts(screen).below), re.M))


def holds(screen: str, text: str) -> bool:
    """Whether the box shows this text and nothing else. Of a text too tall for it, it shows the end."""
    shown, wanted = box(screen), squeeze(text)
    return bool(shown and (shown == wanted or (parts(screen).scrolled and wanted.endswith(shown))))


def stashed(screen: str) -> bool:
    return "stashed" in notices(screen)


def armed(screen: str) -> bool:
    """Whether Claude Code is set to continue by itself after a limit."""
    return box(screen) is not None and "Continuing automatically" in " ".join(parts(screen).below)


def held_back(screen: str) -> bool:
    """Whether Enter only took invisible characters out of the prompt, and has to be pressed again."""
    return "review your prompt" in notices(screen)


def blocker(screen: str) -> str | None:
    if box(screen) is not None:
        return None
    return next((name for words, name in BLOCKERS.items() if re.search(words, screen)), None)


def dialog(screen: str) -> list[str]:
    """The lines of the dialog that has the keyboard."""
    if box(screen) is not None:
        return []
    rows = screen.split("\n")
    chosen = max((n for n, row in enumerate(rows) if re.match(r"\s+❯ \d+\. ", row)), default=0)
    top = max((n for n, row in enumerate(rows[:chosen]) if re.match("[─▔]{2}", row)), default=None)
    return [] if top is None else [row.rstrip() for row in rows[top + 1 :]]


def entry(screen: str, label: str) -> str | None:
    """The key of the one menu entry whose label matches. The menu is the last list that counts from 1."""
    entries: dict[str, str] = {}
    for row in dialog(screen):
        if found := re.fullmatch(r"\s+(?:❯ )?(\d)\. (.*)", row):
            if found[1] == "1":
                entries.clear()
            entries[found[1]] = found[2]
    keys = [key for key, text in entries.items() if re.fullmatch(label, text)]
    return keys[0] if len(keys) == 1 else None


def shows(screen: str, gate: Gate) -> bool:
    """Whether the open dialog is about this very request."""
    text, tool, summary = "\n".join(dialog(screen)), gate["tool"], gate["summary"]
    if gate["kind"] == "plan":
        return bool(re.search(r"exit plan mode|Claude's plan|Ready to code", text))
    if not text or not tool or not summary:
        return False
    if tool == "Bash":
        quoted = re.search(r"^╌+$(.*?)^╌+$", text, re.S | re.M)
        return bool(quoted and squeeze(re.sub(r"(?m)^ *│", "", quoted[1])) == squeeze(summary))
    arguments = tools.arguments_of(gate["input"])
    if "file_path" in arguments:
        name = re.escape(os.path.basename(summary))
        return not re.match(r"\s*Bash", text) and bool(re.search(rf"(?<![^\s/(]){name}(?![^\s?)])", text))
    if squeeze(summary) in squeeze(text):
        return True
    words = [tool.rpartition("__")[2], *(value for value in arguments.values() if isinstance(value, str))]
    return tool.startswith("mcp__") and all(squeeze(word) in squeeze(text) for word in words)


def answers(screen: str, text: str) -> bool:
    """Whether a typed answer stands in a question's dialog, or in the box below it."""
    return holds(screen, text) or squeeze(text) in squeeze("".join(dialog(screen)))
