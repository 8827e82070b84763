"""Claude Code's permission modes."""

NAMES = ("manual", "default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
HOW_TO_CHANGE = "Shift-Tab"


def spoken(mode: str) -> str:
    """Its files say `default` for the mode that its flags and screen call manual."""
    return "manual" if mode == "default" else mode


def stops_to_ask(mode: str | None) -> bool:
    return mode in ("default", "manual", "plan")
