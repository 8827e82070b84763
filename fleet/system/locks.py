"""Named locks between processes and threads, which the kernel frees when their holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from fleet.system import paths
from fleet.system.errors import FleetError


class Busy(FleetError):
    """Another command holds the lock."""


def attempt(path: str) -> int | None:
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.stat(path).st_ino == os.fstat(descriptor).st_ino:  # else its last holder has removed it
            return descriptor
    except (BlockingIOError, FileNotFoundError):
        pass
    os.close(descriptor)
    return None


def acquire(path: str, seconds: float) -> int:
    paths.private(os.path.dirname(path))
    began = time.monotonic()
    while (descriptor := attempt(path)) is None:
        waited = time.monotonic() - began
        if waited >= seconds:
            raise Busy("another fleet command is still at work on it")
        time.sleep(min(max(0.02, waited / 50), 0.5))  # so that a long wait costs little
    return descriptor


@contextmanager
def held(name: str, seconds: float = 90, needed: bool = True) -> Iterator[None]:
    """Unless it is `needed`, the block also runs where no lock can be made, as on a full disk."""
    path, descriptor = f"{paths.state_dir()}/locks/{name.replace('/', '_')[:200]}.lock", None
    with nullcontext() if needed else suppress(OSError):
        descriptor = acquire(path, seconds)
    try:
        yield
    finally:
        if descriptor is not None:
            with suppress(FileNotFoundError):  # with the whole folder
                os.unlink(path)
            os.close(descriptor)
