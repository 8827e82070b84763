"""Tell the person, once, that the night shift is off because fleet's store has failed or is gone."""

from __future__ import annotations

import os
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.actions import notify
from fleet.store import database, machine
from fleet.system import paths
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.model.event import News
    from fleet.model.settings import Settings


def markers() -> list[str]:
    """Empty files, which even a full disk has room for, and which say that the person has been told."""
    return [f"{folder}/store-failed" for folder in (paths.state_dir(), paths.cache_dir())]


def is_first_to_tell() -> bool:
    if any(map(os.path.exists, markers())):
        return False
    for marker in markers():
        try:
            paths.private(os.path.dirname(marker))
            os.close(os.open(marker, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            return False
        except OSError:
            continue
        break
    return True


def tell_of_fault(settings: Settings) -> None:
    """If this process has met one."""
    if database.fault and is_first_to_tell():
        detail = f"The night shift is off, as its store cannot be used: {database.fault}."
        news: News = {"kind": "store", "key": "", "detail": detail}
        with suppress(FleetError, OSError):
            notify.deliver(settings, notify.notification(None, "store", news, "fleet-doctor"))


def note_recovery() -> None:
    """After a step that has written to the store."""
    left = [marker for marker in markers() if os.path.exists(marker)]
    if left and not database.fault and database.is_sound():
        for marker in left:
            with suppress(FileNotFoundError):
                os.unlink(marker)


def tell_of_loss(settings: Settings) -> None:
    """Hooks without a note of their install have outlived the store."""
    if machine.installed_at():
        return
    from fleet.agents.claude import settings as agent_settings  # noqa: PLC0415 - 3 ms

    if any(map(agent_settings.has_our_hooks, settings["scan.config_dirs"])):
        detail = "The night shift is off, as fleet's store was deleted, with its jobs, goals and launches."
        news: News = {"kind": "store", "key": "lost", "detail": detail}
        notify.once(settings, None, "store", news, "fleet-install")
