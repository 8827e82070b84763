"""One module per terminal, and the search for the pane that holds a process."""

import os
from collections.abc import Mapping

from fleet.system import inspection, programs
from fleet.system.errors import MALFORMED, FleetError
from fleet.terminals import apple, cmux, ghostty, iterm2, kitty, orca, tmux, warp, wezterm, zellij
from fleet.terminals.base import Occupant, Pane, Refused, Terminal, Unreachable

# By the strength of their proof: a tty or a pid, then the screen, then a variable alone. A tty belongs to
# the innermost terminal, so an outer one is asked only if no stronger proof has settled it.
RANKS: list[list[Terminal]] = [[tmux], [kitty, wezterm, iterm2, apple, ghostty], [zellij, cmux, orca], [warp]]
INSIDE_OUT: list[Terminal] = [tmux, zellij, cmux, orca, kitty, wezterm, iterm2, ghostty, apple, warp]
NAMED = {terminal.NAME: terminal for terminal in INSIDE_OUT}


def occupant(pid: int, recorded: Mapping[str, str]) -> Occupant | None:
    """`recorded` is what a hook saw of its variables, for systems that hide them."""
    tty = inspection.terminal(pid)
    if not tty:
        return None
    parents = [parent.pid for parent in inspection.parents_on_terminal(pid)]
    return Occupant([pid, *parents], tty, inspection.environment(pid) or recorded)


def claim(terminal: Terminal, inside: Occupant) -> Pane | None:
    """tmux can be asked even about a process whose variables are unknown."""
    if not terminal.around(inside.env) and (inside.env or terminal is not tmux):
        return None
    try:
        return terminal.find(inside)
    except programs.Failed as error:
        if not str(error).startswith("cannot run") or not terminal.around(inside.env):
            raise
        fix = "put its command on PATH, and run fleet-install again so that the sweep has it too"
        raise Refused(f"{terminal.NAME} is out of reach ({error}); {fix}") from None
    except (OSError, *MALFORMED) as error:
        raise FleetError(f"{terminal.NAME} gave an answer that fleet cannot read: {error!r}") from None


def find(pid: int, recorded: Mapping[str, str]) -> Pane:
    """The one pane that is confirmed to hold a process."""
    inside, nowhere = occupant(pid, recorded), f"it runs (pid {pid}) in no terminal that fleet can reach"
    if not inside:
        raise Unreachable(nowhere)
    troubles: dict[Terminal, FleetError] = {}
    for rank in RANKS:
        panes = []
        for terminal in rank:
            try:
                if pane := claim(terminal, inside):
                    panes.append(pane)
            except FleetError as error:
                troubles[terminal] = error
        if len(panes) > 1:
            raise Unreachable(f"both {panes[0].terminal} and {panes[1].terminal} claim to hold it")
        if panes:
            return panes[0]
    for terminal in INSIDE_OUT:  # the innermost is the likeliest to hold it
        if isinstance(trouble := troubles.get(terminal), Refused):
            raise trouble
    raise Unreachable("; ".join([nowhere, *map(str, troubles.values())]))


def here() -> Terminal | None:
    """The innermost terminal that the caller seems to be in."""
    inside = [terminal for terminal in INSIDE_OUT if terminal.around(os.environ)]
    own = {"WezTerm": wezterm, "iTerm.app": iterm2, "Orca": orca, "vscode": None}
    # An editor or another terminal that was started from a pane inherits that pane's variables.
    if inside and inside[0] not in (tmux, zellij) and os.environ.get("TERM") != "xterm-kitty":
        return own.get(os.environ.get("TERM_PROGRAM", ""), inside[0])
    return inside[0] if inside else None
