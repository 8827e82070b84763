"""AppleScript whose text is constant: all data goes in as arguments."""

from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import Refused

ABSENT = "absent"


def tell(bundle: str, body: str, *arguments: str) -> str | None:
    """Run `body` in an application, which is never started for it. None if it is not running or finds nothing."""
    script = ["on run argv", f'if application id "{bundle}" is running then', f'tell application id "{bundle}"']
    script += [
        *(line.strip() for line in body.strip().splitlines()),
        "end tell",
        "end if",
        f'return "{ABSENT}"',
        "end run",
    ]
    done = programs.run(["osascript", *(word for line in script for word in ("-e", line)), "--", *arguments])
    if "-1743" in done.stderr or "-1712" in done.stderr:
        where = "System Settings > Privacy & Security > Automation"
        raise Refused(f"macOS does not let this program control {bundle}; allow it in {where}")
    if done.returncode:
        raise FleetError(f"osascript: {done.stderr.strip()[:300]}")
    return None if done.stdout.strip() == ABSENT else done.stdout.removesuffix("\n")


def demand(bundle: str, body: str, *arguments: str) -> str:
    if (answer := tell(bundle, body, *arguments)) is None:
        raise FleetError(f"{bundle} is not running, or the pane has gone")
    return answer
