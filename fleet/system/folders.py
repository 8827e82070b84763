"""Tell a folder that is gone from one that may not be read: `os.path.isdir` says no to both."""

import errno
import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.system import paths
from fleet.system.errors import FleetError

PRIVACY_FIX = (
    "move it out of Documents, Desktop, Downloads and iCloud Drive, or add your terminal and, for launchd,"
    " /bin/sh and /bin/bash to System Settings > Privacy & Security > Full Disk Access"
)


class Denied(FleetError):
    """A folder may be there, but this process may not look into it."""


def denied(path: str, error: PermissionError) -> Denied:
    """File modes give EACCES, and macOS's privacy protection gives EPERM."""
    if error.errno == errno.EPERM:
        return Denied(f"{paths.tilde(path)} may not be read: macOS's privacy protection forbids it", PRIVACY_FIX)
    closed = os.path.abspath(path)
    while not os.path.lexists(closed):
        closed = os.path.dirname(closed)
    return Denied(f"{paths.tilde(closed)} may not be read: permission denied", f"chmod u+rX {shlex.quote(closed)}")


@contextmanager
def looking_at(path: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise denied(path, error) from None


def exists(folder: str) -> bool:
    """Raises Denied if that cannot be told."""
    try:
        with looking_at(folder):
            return stat.S_ISDIR(os.stat(folder).st_mode)
    except (OSError, ValueError):
        return False


def is_open(folder: str) -> bool:
    """Whether it is there. Raises Denied unless it can also be entered and listed."""
    if not exists(folder):
        return False
    with looking_at(folder), os.scandir(f"{folder}/.") as entries:
        next(entries, None)
    return True


def require(folder: str) -> None:
    """That a session's directory is there, and can be read."""
    if not is_open(folder):
        raise FleetError(f"its directory is missing: {folder}")
