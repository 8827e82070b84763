"""A systemd user timer."""

import os
from contextlib import suppress

from fleet.schedulers.entry import FLAG, Entry, beside_state_folder
from fleet.system import assets, paths, programs
from fleet.system.errors import FleetError

NAME, TIMER, SERVICE = "systemd", "fleet-sweep.timer", "fleet-sweep.service"
BY_THE_MINUTE = False
CONTROL = ("systemctl", "--user")


def path(unit: str) -> str:
    return f"{paths.xdg('XDG_CONFIG_HOME', '~/.config')}/systemd/user/{unit}"


def stamp_file() -> str:
    """Where systemd notes when the timer last fired."""
    return f"{paths.xdg('XDG_DATA_HOME', '~/.local/share')}/systemd/timers/stamp-{TIMER}"


trace_file = beside_state_folder


def quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'


def unquoted(file: str) -> str:
    """For a setting that takes one path, and knows no quotes."""
    if "\n" in file or "\r" in file:
        raise FleetError("systemd cannot take a path that holds a line break")
    return file.replace("%", "%%")


def available() -> bool:
    with suppress(programs.Failed):
        return programs.run([*CONTROL, "show-environment"]).returncode == 0
    return False


def install(entry: Entry) -> None:
    values = {
        "PROGRAM": unquoted(entry.program),
        # As an argument, unlike as the program, a path may hold any character.
        "COMMAND": f"/bin/sh {quoted(entry.program).replace('$', '$$')} {FLAG}",
        "ENVIRONMENT": " ".join(quoted(f"{name}={value}") for name, value in entry.env.items()),
        "TRACE": unquoted(trace_file()),
        "MINUTES": str(entry.minutes),
    }
    os.makedirs(os.path.dirname(path(TIMER)), exist_ok=True)
    for unit in SERVICE, TIMER:
        paths.replace(path(unit), os.fsencode(assets.text(f"systemd/{unit}", **values)), 0o644)
    programs.output([*CONTROL, "daemon-reload"])
    programs.output([*CONTROL, "enable", "--now", TIMER])


def installed() -> bool:
    return os.path.exists(path(TIMER))


def trouble() -> tuple[str, str] | None:
    answer = programs.run([*CONTROL, "is-active", TIMER])
    if "Failed to connect" in answer.stderr:
        return "your user's systemd cannot be reached from this shell", "log in anew, not by su or sudo"
    if answer.returncode:
        return "its timer is not active", f"systemctl --user enable --now {TIMER}"
    return None


def caveat() -> tuple[str, str] | None:
    if programs.run([*CONTROL, "is-enabled", TIMER]).returncode:
        return "its timer does not start after a reboot", f"systemctl --user enable {TIMER}"
    if "yes" not in programs.run(["loginctl", "show-user", str(os.getuid()), "--property=Linger"]).stdout:
        return "its timer stops when you log out, as linger is off", "loginctl enable-linger"
    return None


def kick() -> None:
    programs.output([*CONTROL, "start", "--no-block", SERVICE])


def end_kick() -> None:
    """A kick changes no times."""


def remove() -> None:
    """The files go too where systemd cannot be reached, as under sudo."""
    with suppress(programs.Failed):
        programs.run([*CONTROL, "disable", "--now", TIMER])
        programs.run([*CONTROL, "clean", "--what=state", TIMER])  # its XDG_DATA_HOME may not be this shell's
    for file in path(TIMER), path(SERVICE), path(f"timers.target.wants/{TIMER}"), stamp_file():
        with suppress(FileNotFoundError):
            os.unlink(file)
    with suppress(programs.Failed):
        programs.run([*CONTROL, "daemon-reload"])
        programs.run([*CONTROL, "reset-failed", SERVICE])  # or one whose last run failed stays listed
