"""A launch agent, on macOS."""

import os
import plistlib
import re
import sys
from contextlib import suppress

from fleet.schedulers.entry import FLAG, Entry
from fleet.system import assets, paths, programs, times
from fleet.system.errors import FleetError

NAME, LABEL = "launchd", "fleet-toolkit.sweep"
BY_THE_MINUTE = False
LOGIN_ITEMS = "System Settings > General > Login Items"


def path() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{LABEL}.plist")


def trace_file() -> str:
    return os.path.expanduser("~/Library/Logs/fleet-sweep.log")


def domain() -> str:
    return f"gui/{os.getuid()}"


def service() -> str:
    return f"{domain()}/{LABEL}"


def available() -> bool:
    return sys.platform == "darwin"


def why_not_loaded() -> tuple[str, str] | None:
    """launchctl gives one message, "Input/output error", for most causes."""
    listed = programs.run(["launchctl", "print-disabled", domain()])
    if listed.returncode:
        return "you are not logged in at this Mac's desktop", "log in there, and run fleet-install"
    if re.search(rf'"{re.escape(LABEL)}" => (disabled|true)', listed.stdout):
        return "its agent is disabled", f"launchctl enable {service()} && fleet-install"
    return None


def install(entry: Entry) -> None:
    agent = plistlib.loads(assets.text("launchd/fleet-sweep.plist").encode())
    agent["ProgramArguments"] = [entry.program, FLAG]
    agent["EnvironmentVariables"] = entry.env
    agent["StartCalendarInterval"] = [{"Minute": minute} for minute in range(0, 60, entry.minutes)]
    agent["StandardErrorPath"] = trace_file()
    try:
        content = plistlib.dumps(agent)
    except ValueError:
        raise FleetError("launchd cannot take a path or a variable that holds a control character") from None
    os.makedirs(os.path.dirname(path()), exist_ok=True)
    paths.replace(path(), content, 0o644)
    # Loading twice is an error, and unloading takes a moment.
    programs.run(["launchctl", "bootout", service()])
    load = ["launchctl", "bootstrap", domain(), path()]
    if times.until(lambda: programs.run(load).returncode == 0, 3, every=0.5):
        return
    if cause := why_not_loaded():
        raise FleetError(f"launchd does not load the sweep: {cause[0]}", cause[1])
    programs.output(load)


def installed() -> bool:
    return os.path.exists(path())


def trouble() -> tuple[str, str] | None:
    if programs.run(["launchctl", "print", service()]).returncode == 0:
        return None
    return why_not_loaded() or ("its agent is not loaded", f"run fleet-install, and allow it in {LOGIN_ITEMS}")


def caveat() -> tuple[str, str] | None:
    return None


def kick() -> None:
    with suppress(programs.TimedOut):  # it waits for a start that launchd has put off
        programs.output(["launchctl", "kickstart", service()], seconds=12)


def end_kick() -> None:
    """A kick changes no times."""


def remove() -> None:
    with suppress(FileNotFoundError):
        os.unlink(path())
    with suppress(programs.Failed):
        programs.run(["launchctl", "bootout", service()])
