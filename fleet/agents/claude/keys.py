"""The keys that Claude Code takes, as the person has bound them, and a prompt as one run of input.

A key is given in the terminals' `CSI u` form, which stays a key whatever text stands next to it. A prompt is typed
and not pasted: Claude Code takes a paste in a moment later, and would add the keys that follow it.
"""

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
# Ctrl-B moves as Left does, which in an empty box would open the agent view.
BACK, CUT_ROW, YANK = Key("\x1b[98;5u", "\x02"), Key("\x1b[117;5u", "\x15"), Key("\x1b[121;5u", "\x19")
FORWARD, UP = Key("\x1b[102;5u", "\x06"), Key("\x1b[A", "")
END = "\x1b[F"  # which does nothing at the end of a text, and parts two pieces
# In an empty box, this leaves vim's normal mode and the shell mode, and otherwise comes to nothing.
TO_PLAIN_TEXT = "i" + 2 * BACKSPACE.coded
# A request's dialog can open at any moment of a turn, and would take Enter for Yes, but takes no key while the box has
# text. So the guard goes into an empty box first, after the cursor, where it stays last whatever the person types.
# The i leaves vim's normal mode. Left moves the mark of an MCP server's form, and a second one moves it back.
GUARD, LEFT = "¦", "\x1b[D"
PUT_GUARD, TAKE_GUARD = "i" + BACKSPACE.coded + END + GUARD + LEFT + END + LEFT, END + BACKSPACE.coded
# A terminal hands long input over in blocks of about a multiple of 256 bytes. Claude Code would take the two halves
# of a key for Esc and text, so in a write that is longer than any terminal's first block, keys keep off their edges.
ONE_BLOCK, BLOCKS, INSIDE = 1000, 256, range(32, 208)
PIECE = 2 * BLOCKS  # bytes. Over 800 UTF-16 units with no key between them count as a paste

MODIFIERS = {"shift": 1, "alt": 2, "opt": 2, "option": 2, "meta": 2, "ctrl": 4, "control": 4}
MODIFIERS |= dict.fromkeys(("cmd", "command", "super", "win"), 8)
NAMED = {"enter": 13, "return": 13, "tab": 9, "space": 32, "escape": 27, "esc": 27, "backspace": 127}
MOVES = {"end": END, "left": LEFT}
SUBMIT, SET_ASIDE = "chat:submit", "chat:stash"
FILE = "keybindings.json"


class Bindings(NamedTuple):
    """None where no key that fleet can press does it."""

    submit: Key | None
    stash: Key | None
    edits: bool = True  # whether the keys for moving, cutting and yanking are as usual
    guards: bool = True  # and those that put the guard in and take it out


def coded(stroke: str) -> str:
    """From a name such as meta+enter. Empty for one that fleet cannot press."""
    if move := MOVES.get(stroke.lower()):
        return move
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
    rebound = {chord[0] for chord in bound}
    edits = rebound.isdisjoint((BACK.coded, FORWARD.coded, CUT_ROW.coded, YANK.coded))
    guards = rebound.isdisjoint((LEFT, END, BACKSPACE.coded))
    return Bindings(key_for(SUBMIT, ENTER, bound), key_for(SET_ASIDE, STASH, bound), edits, guards)


def typed(text: str) -> str:
    """What goes into the box. The space keeps Enter from taking a completion, and a backslash from escaping it."""
    return text.replace("\t", "    ") + " "


def pieces(text: str, offset: int = 0) -> list[str]:
    """For a write in which the text starts at `offset`, and END follows each piece."""
    found, rest = [], text.encode()
    while rest:
        room = PIECE - (offset - INSIDE[len(INSIDE) // 2]) % BLOCKS
        found.append(rest[:room].decode(errors="ignore"))  # less a character that is cut in two
        size = len(found[-1].encode())
        rest, offset = rest[size:], offset + size + len(END)
    return found


def room_for_keys(write: str) -> int:
    """How many bytes of keys can follow it."""
    size = len(write.encode())
    return max(ONE_BLOCK - size, INSIDE.stop - size % BLOCKS if size % BLOCKS in INSIDE else 0)


def prompt(text: str, bound: Bindings, at_rest: bool, guarded: bool = False) -> str:
    """Set aside whatever is in the box, send the text, and have the rest back.

    Between turns Claude Code brings it back at once. After a prompt that is queued it does so only later, and not once
    a new key has come.
    """
    assert bound.submit, "the caller has refused otherwise"
    stash = bound.stash.coded if bound.stash else ""
    first, last = TAKE_GUARD * guarded + stash + TO_PLAIN_TEXT, bound.submit.coded + ("" if at_rest else stash)
    write = first + END.join(pieces(typed(text), len(first)))
    while room_for_keys(write) < len(last):
        write += " "  # which Claude Code trims
    return write + last


def with_cursor_back(write: str, characters: int) -> list[str]:
    """The write, and further ones for the keys that it has no room for.

    Some releases bring a draft back with its cursor and some at its end, so the cursor first goes to the end.
    """
    moves, size = [FORWARD.coded] * characters + [BACK.coded] * characters, len(FORWARD.coded)
    at_once, most = room_for_keys(write) // size, ONE_BLOCK // size
    later = ("".join(moves[start : start + most]) for start in range(at_once, len(moves), most))
    return [write + "".join(moves[:at_once]), *later]


def stash_before_keys(stash: Key) -> str:
    """Bring the stash back in front of a row that has been typed since. The x keeps the cut from being empty."""
    return "x" + CUT_ROW.coded + stash.coded + YANK.coded + BACKSPACE.coded
