"""The keys that Claude Code takes, as the person has bound them, and a prompt as one run of input.

A key is given in the terminals' `CSI u` form, which stays a key whatever text stands next to it. A prompt is typed
and not pasted: Claude Code takes a paste in a moment later, and would add the keys that follow it.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from fleet.agents.claude import registry
from fleet.model.launch import Launch
from fleet.system.errors import MALFORMED


class Key(NamedTuple):
    coded: str
    plain: str  # for a terminal that passes no escape sequence on


ENTER, ESCAPE, BACKSPACE = Key("\x1b[13u", "\r"), Key("\x1b[27u", "\x1b"), Key("\x1b[127u", "\x7f")
STASH, INTERRUPT = Key("\x1b[115;5u", "\x13"), Key("\x1b[99;5u", "\x03")
LEFT = "\x1b[D"
END = "\x1b[F"  # which does nothing at the end of a text, and parts two pieces
# In an empty box, this leaves vim's normal mode and the shell mode, and otherwise comes to nothing.
TO_PLAIN_TEXT = "i" + 2 * BACKSPACE.coded
# Over 800 UTF-16 units at once count as a paste, and a colon at a piece's end would close an emoji's name.
PIECE = r"(?s).{1,300}(?<!:)|.{1,300}"

MODIFIERS = {"shift": 1, "alt": 2, "opt": 2, "option": 2, "meta": 2, "ctrl": 4, "control": 4}
MODIFIERS |= dict.fromkeys(("cmd", "command", "super", "win"), 8)
NAMED = {"enter": 13, "return": 13, "tab": 9, "space": 32, "escape": 27, "esc": 27, "backspace": 127}
SUBMIT, SET_ASIDE = "chat:submit", "chat:stash"
FILE = "keybindings.json"


class Bindings(NamedTuple):
    """None where no key that fleet can press does it."""

    submit: Key | None
    stash: Key | None


def coded(stroke: str) -> str:
    """From a name such as meta+enter. Empty for one that fleet cannot press."""
    *held, name = stroke.lower().split("+")
    if not MODIFIERS.keys() >= set(held) or (name not in NAMED and len(name) != 1):
        return ""
    modifiers = sum({MODIFIERS[one] for one in held})
    return f"\x1b[{NAMED.get(name) or ord(name)}{f';{modifiers + 1}' if modifiers else ''}u"


def key_for(action: str, usual: Key, bound: dict[tuple[str, ...], object]) -> Key | None:
    in_chords = {chord[0] for chord, does in bound.items() if len(chord) > 1 and does}
    if bound.get((usual.coded,), action) == action and usual.coded not in in_chords:
        return usual
    return next((Key("".join(chord), "") for chord, does in bound.items() if does == action and all(chord)), None)


def bindings(account: str, launch: Launch | None) -> Bindings:
    if launch and ("--safe-mode" in launch["flags"] or launch["variables"].get("CLAUDE_CODE_SAFE_MODE")):
        return Bindings(ENTER, STASH)
    bound: dict[tuple[str, ...], object] = {}
    with suppress(*MALFORMED):
        for block in (registry.load(f"{account}/{FILE}") or {})["bindings"]:
            if block["context"] in ("Chat", "Global"):
                bound |= {tuple(map(coded, chord.split())): does for chord, does in block["bindings"].items()}
    return Bindings(key_for(SUBMIT, ENTER, bound), key_for(SET_ASIDE, STASH, bound))


def typed(text: str) -> str:
    """What goes into the box. The space keeps Enter from taking a completion, and a backslash from escaping it."""
    return text.replace("\t", "    ") + " "


def pieces(text: str) -> list[str]:
    return re.findall(PIECE, text)


def prompt(text: str, submit: Key, stash: Key | None, after_cursor: int) -> str:
    """Whatever is in the box is set aside, the text is sent, and Claude Code brings the rest back by itself.

    It puts the cursor at the end. After a slash it may leave the box empty, where Left would open the agent view.
    """
    back = "" if text.lstrip().startswith("/") else LEFT * after_cursor
    return (stash.coded if stash else "") + TO_PLAIN_TEXT + END.join(pieces(typed(text))) + submit.coded + back
