"""The desktop's notifications."""

import html
import os
import sys

from fleet.system import programs

PROGRAM = "osascript" if sys.platform == "darwin" else "notify-send"
SCRIPT = ("on run argv", "display notification (item 1 of argv) with title (item 2 of argv)", "end run")


def notify(title: str, body: str) -> None:
    if sys.platform == "darwin":
        script = [word for line in SCRIPT for word in ("-e", line)]
        programs.output([PROGRAM, *script, "--", body, title])
    else:  # cron has no address for the session's bus, and the body is markup
        env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{os.getuid()}/bus", **os.environ}
        programs.output([PROGRAM, "--app-name=fleet", "--", title, html.escape(body, quote=False)], env=env)
