"""The machine that the night runs on: why it was late, and keeping it awake."""

import os
import sys
import time

from fleet import Json
from fleet.store import database as store
from fleet.system import processes

NIGHT = 12 * 3600


def sweep_note() -> Json:
    # The monotonic clock stands still while the machine sleeps.
    return {"at": time.time(), "awake": time.monotonic(), "boot": processes.boot_time()}


def late_because(last: Json | None, now: Json) -> str:
    """Why no sweep came between two."""
    if last and now["boot"] > last["at"] and now["boot"] - last["boot"] > 60:
        return "the machine was off"
    if last and (now["at"] - last["at"]) - (now["awake"] - last["awake"]) > 60:
        return "the machine slept"
    return "the sweep did not run"


def on_mains() -> bool:
    import psutil

    try:
        battery = psutil.sensors_battery()
    except OSError:  # no power supply is listed at all
        return True
    return battery is None or battery.power_plugged is not False


def inhibitor(seconds: int) -> list[str]:
    if sys.platform == "darwin":
        return ["caffeinate", "-i", "-t", str(seconds)]
    # Outside a desktop login only an idle lock is granted, so the wider one is tried first.
    lock = f"systemd-inhibit --who=fleet --why='Unattended Claude Code work' --what=%s sleep {seconds}"
    return ["/bin/sh", "-c", f"{lock % 'idle:sleep'} || {lock % 'idle'}"]


def keep_awake(settings: Json, working: bool = False) -> None:
    """Hold off idle sleep past the next sweep, while work is due within the night or running."""
    from fleet.night import queue

    now, held = time.time(), store.get(store.OURS, "awake")
    needed = working or any(
        not job["held"] and max(job["due"], job.get("waited", 0)) < now + NIGHT for job in queue.active()
    )
    if not needed and not held:
        return
    import subprocess

    from fleet.system import programs

    every, alive = settings["sweep.every"], held and processes.lives(held["process"])
    if needed and alive and held["until"] > now + every + 30:
        return
    note, seconds, quiet = None, int(3 * every + 60), subprocess.DEVNULL
    if needed and on_mains():
        child = subprocess.Popen(
            inhibitor(seconds), stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, cwd=os.sep
        )
        note = {"process": processes.mark(child.pid), "until": now + seconds}
    with store.Transaction():
        held = store.get(store.OURS, "awake")
        store.put(store.OURS, "awake", note)
    if held and processes.lives(held["process"]):
        programs.end_group(held["process"][0])
