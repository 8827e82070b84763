"""Where fleet keeps its files, and how it writes them."""

import os
import time
from contextlib import suppress

MAX_LOG = 256 << 10


def xdg(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    if os.path.isabs(value):
        return value
    folder = os.path.expanduser(default)
    if not os.path.isabs(folder):
        raise NotADirectoryError("HOME is not set to an absolute path")
    return folder


def config_file() -> str:
    return xdg("XDG_CONFIG_HOME", "~/.config") + "/fleet/config.toml"


def cache_dir() -> str:
    return xdg("XDG_CACHE_HOME", "~/.cache") + "/fleet"


def state_dir() -> str:
    return xdg("XDG_STATE_HOME", "~/.local/state") + "/fleet"


def store_file() -> str:
    return state_dir() + "/fleet.db"


def log_file() -> str:
    """Of scheduled sweeps, and of detached steps."""
    return state_dir() + "/sweep.log"


def worktrees_dir() -> str:
    """With a folder for each project. git knows a worktree by its real path."""
    return os.path.realpath(state_dir()) + "/worktrees"


def ledger_file(project: str, session: str) -> str:
    return f"{project}/.fleet/HANDOFF-{session[:8]}.md"


def private(folder: str) -> str:
    """Create a folder, and any missing parent, for this user alone."""
    if not os.path.isdir(folder):
        private(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def replace(path: str, data: bytes, mode: int = 0o600, *, durable: bool = True) -> None:
    """Write a file so that a reader sees all of it or none. A symlink is replaced, not followed."""
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as out:
            os.fchmod(descriptor, mode)
            out.write(data)
            if durable:
                out.flush()
                os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def append_log(name: str, text: str) -> None:
    """Add to a log in the state directory, if that can be done. A full one becomes NAME.1."""
    try:
        path = f"{state_dir()}/{name}"
        private(state_dir())
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w", errors="replace") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text[-MAX_LOG:]}")
            if log.tell() > MAX_LOG:
                os.replace(path, path + ".1")
    except OSError:
        return


def drop_from_logs(word: str) -> None:
    """Each line that has it. In place, as running steps have these files open."""
    for name in "sweep.log", "sweep.log.1", "hook.log", "hook.log.1":
        with suppress(FileNotFoundError), open(f"{state_dir()}/{name}", "r+b") as log:
            kept = [line for line in log if word.encode() not in line]
            log.seek(0)
            log.writelines(kept)
            log.truncate()


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def is_same(one: str, other: str) -> bool:
    """By the disk's own rules for links, letter case and accents."""
    try:
        return os.path.samefile(one, other)
    except (OSError, ValueError):
        return False


def is_below(path: str, folder: str) -> bool:
    """As `within`, by the disk's own rules. `folder` is a real path. Either may have been removed."""
    path = os.path.realpath(path)
    at_its_depth = "/".join(path.split("/")[: folder.count("/") + 1])
    return within(path, folder) or is_same(at_its_depth, folder)


def tilde(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + path[len(home) :] if home and within(path, home) else path
