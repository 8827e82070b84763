"""AppleScript whose text is constant: all data goes in as arguments."""

from typing import NamedTuple

from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import Refused

ABSENT = "absent"
NOT_PERMITTED, WOULD_ASK, NO_ANSWER = "(-1743)", "(-1744)", "(-1712)"
CONSENT = "System Settings > Privacy & Security > Automation"


class Application(NamedTuple):
    name: str
    bundle: str


def script(app: Application, body: str) -> list[str]:
    """The lines that run `body` in an application, without starting it."""
    opening = [
        "on run argv",
        f'if application id "{app.bundle}" is running then',
        f'tell application id "{app.bundle}"',
    ]
    inside = [line.strip() for line in body.strip().splitlines()]
    return [*opening, *inside, "end tell", "end if", f'return "{ABSENT}"', "end run"]


def unanswered(app: Application) -> Refused:
    """macOS holds a script back for as long as its question to the person stands."""
    why = f"{app.name} did not answer, as happens while macOS asks for consent to control it"
    return Refused(f"{why}; answer that dialog, or allow it in {CONSENT}")


def tell(app: Application, body: str, *arguments: str) -> str | None:
    """What `body` returns. None if the application is not running, or the body returns nothing."""
    lines = [word for line in script(app, body) for word in ("-e", line)]
    try:
        done = programs.run(["osascript", *lines, "--", *arguments])
    except programs.TimedOut:
        raise unanswered(app) from None
    if not done.returncode:
        return None if done.stdout.strip() == ABSENT else done.stdout.removesuffix("\n")
    if "macos-applescript" in done.stderr:  # which Ghostty reports under the number of a refused consent
        raise Refused(f"{app.name} has AppleScript turned off; set `macos-applescript = true` in its configuration")
    if NOT_PERMITTED in done.stderr or WOULD_ASK in done.stderr:
        raise Refused(f"macOS does not let this program control {app.name}; allow it in {CONSENT}")
    if NO_ANSWER in done.stderr:
        raise unanswered(app)
    raise FleetError(f"osascript: {done.stderr.strip()[:300]}")


def demand(app: Application, body: str, *arguments: str) -> str:
    """For a deed. One that gets no answer may have been done, so its pane must not count as out of reach."""
    try:
        answer = tell(app, body, *arguments)
    except Refused as error:
        raise FleetError(str(error)) from None
    if answer is None:
        raise FleetError(f"{app.name} is not running, or the pane has gone")
    return answer
