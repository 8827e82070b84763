"""Claude Code's permission modes."""

NAMES = ("manual", "default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
BY_WIDTH = ("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions")
HOW_TO_CHANGE = "Shift-Tab"


def spoken(mode: str) -> str:
    """Its files say `default` for the mode that its screen calls manual."""
    return "manual" if mode == "default" else mode


def stops_to_ask(mode: str | None) -> bool:
    return mode in ("default", "manual", "plan")


def as_flag(mode: str) -> str:
    return "default" if mode == "manual" else mode


def narrowest(*modes: str) -> str:
    return min(modes, key=lambda mode: BY_WIDTH.index(as_flag(mode)) if as_flag(mode) in BY_WIDTH else 0)
