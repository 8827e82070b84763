"""A launch agent, on macOS."""

import os
import plistlib
import sys

from fleet.system import assets, paths, programs, times

NAME, LABEL = "launchd", "fleet-toolkit.sweep"


def path() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{LABEL}.plist")


def service() -> str:
    return f"gui/{os.getuid()}/{LABEL}"


def available() -> bool:
    return sys.platform == "darwin"


def install(argv: list[str], env: dict[str, str], minutes: int) -> None:
    agent = plistlib.loads(assets.text("launchd/fleet-sweep.plist").encode())
    calendar = [{"Minute": minute} for minute in range(0, 60, minutes)]
    agent |= {"ProgramArguments": argv, "EnvironmentVariables": env, "StartCalendarInterval": calendar}
    os.makedirs(os.path.dirname(path()), exist_ok=True)
    paths.replace(path(), plistlib.dumps(agent), 0o644)
    # Loading twice is an error, and unloading takes a moment.
    programs.run(["launchctl", "bootout", service()])
    load = ["launchctl", "bootstrap", f"gui/{os.getuid()}", path()]
    if not times.until(lambda: programs.run(load).returncode == 0, 3, every=0.5):
        programs.output(load)


def installed() -> bool:
    return os.path.exists(path())


def trouble() -> tuple[str, str] | None:
    return (
        ("its agent is not loaded", "fleet-install")
        if programs.run(["launchctl", "print", service()]).returncode
        else None
    )


def remove() -> None:
    os.unlink(path())
    programs.run(["launchctl", "bootout", service()])
