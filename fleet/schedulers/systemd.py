"""A systemd user timer."""

import os
from contextlib import suppress

from fleet.system import assets, paths, programs

NAME, TIMER, SERVICE = "systemd", "fleet-sweep.timer", "fleet-sweep.service"
CONTROL = ("systemctl", "--user")


def path(unit: str) -> str:
    return f"{paths.xdg('XDG_CONFIG_HOME', '~/.config')}/systemd/user/{unit}"


def quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'


def available() -> bool:
    with suppress(programs.Failed):
        return programs.run([*CONTROL, "show-environment"]).returncode == 0
    return False


def install(argv: list[str], env: dict[str, str], minutes: int) -> None:
    values = {
        # As an argument, unlike as the program, a path may hold any character.
        "COMMAND": " ".join(["/bin/sh", *(quoted(word).replace("$", "$$") for word in argv)]),
        "ENVIRONMENT": " ".join(quoted(f"{name}={value}") for name, value in env.items()),
        "MINUTES": str(minutes),
    }
    os.makedirs(os.path.dirname(path(TIMER)), exist_ok=True)
    for unit in SERVICE, TIMER:
        paths.replace(path(unit), assets.text(f"systemd/{unit}", **values).encode(), 0o644)
    programs.output([*CONTROL, "daemon-reload"])
    programs.output([*CONTROL, "enable", "--now", TIMER])


def installed() -> bool:
    return os.path.exists(path(TIMER))


def trouble() -> tuple[str, str] | None:
    if programs.run([*CONTROL, "is-active", TIMER]).returncode:
        return "its timer is not active", f"systemctl --user enable --now {TIMER}"
    if "yes" not in programs.run(["loginctl", "show-user", str(os.getuid()), "--property=Linger"]).stdout:
        return "its timer stops when you log out, as linger is off", "loginctl enable-linger"
    return None


def remove() -> None:
    with suppress(programs.Failed):
        programs.run([*CONTROL, "disable", "--now", TIMER])
    for unit in TIMER, SERVICE:
        with suppress(FileNotFoundError):
            os.unlink(path(unit))
    with suppress(programs.Failed):
        programs.run([*CONTROL, "daemon-reload"])
