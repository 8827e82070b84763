"""Where fleet keeps its files, and how it writes them."""

import os
from _thread import get_ident

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

MAX_LOG = 256 << 10


def xdg(variable: str, default: str) -> str:
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.expanduser(default)


def config_file() -> str:
    return xdg("XDG_CONFIG_HOME", "~/.config") + "/fleet/config.toml"


def cache_dir() -> str:
    return xdg("XDG_CACHE_HOME", "~/.cache") + "/fleet"


def state_dir() -> str:
    return xdg("XDG_STATE_HOME", "~/.local/state") + "/fleet"


def account(env: "Mapping[str, str]" = os.environ) -> str:
    """The config directory that Claude Code uses in an environment."""
    return os.path.abspath(os.path.expanduser(env.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def private(folder: str) -> str:
    """Create a folder, and any missing parent, for this user alone."""
    if not os.path.isdir(folder):
        private(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def replace(path: str, data: bytes, mode: int = 0o600, *, durable: bool = True) -> None:
    """Write a file so that a reader sees all of it or none. A symlink is replaced, not followed."""
    draft = f"{path}.{os.getpid()}-{get_ident()}.tmp"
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
    """Add to a log in the state directory. A full one becomes NAME.1, in place of the one before."""
    path = f"{private(state_dir())}/{name}"
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w", errors="replace") as log:
        log.write(text[-MAX_LOG:])
        if log.tell() > MAX_LOG:
            os.replace(path, path + ".1")


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def tilde(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + path[len(home) :] if home and within(path, home) else path


def label(account: str) -> str:
    """An account's short name: `work` for ~/.claude-work or ~/work/.claude, and `default` for ~/.claude."""
    parent, name = os.path.split(account)
    if name == ".claude":
        return "default" if tilde(parent) == "~" else os.path.basename(parent)
    return name.removeprefix(".").removeprefix("claude").lstrip("-_.") or name
