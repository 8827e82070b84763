"""Mains power, and holding off idle sleep."""

import sys

import psutil

PROGRAM = "caffeinate" if sys.platform == "darwin" else "systemd-inhibit"


def on_mains() -> bool:
    try:
        battery = psutil.sensors_battery()
    except OSError:  # no power supply is listed at all
        return True
    return battery is None or battery.power_plugged is not False


def inhibitor(seconds: int) -> list[str]:
    """The command that keeps the machine awake for that long."""
    if sys.platform == "darwin":
        return [PROGRAM, "-i", "-t", str(seconds)]
    # Outside a desktop login only an idle lock is granted, so the wider one is tried first.
    lock = f"{PROGRAM} --who=fleet --why='Unattended work in agent sessions' --what=%s sleep {seconds}"
    return ["/bin/sh", "-c", f"{lock % 'idle:sleep'} || {lock % 'idle'}"]
