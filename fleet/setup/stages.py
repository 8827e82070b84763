"""Where the self-test opens its pane. tmux, zellij and kitty get an instance of their own, with nobody's sessions."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from fleet.actions import start
from fleet.setup.scratch_pane import PATIENCE, Watcher
from fleet.system import lifeline, panes, programs, times
from fleet.system.errors import FleetError
from fleet.terminals import kitty, tmux, zellij
from fleet.terminals.attached import AttachedPane
from fleet.terminals.base import Terminal

WAITING = ["/bin/sh", "-c", "echo ready; exec cat"]  # the program of an instance's first pane
ZELLIJ_SETTINGS = "session_serialization false\nshow_startup_tips false\nshow_release_notes false\n"


@contextmanager
def environment(env: Mapping[str, str]) -> Iterator[None]:
    """A terminal opens a pane where this process's variables say that it is."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(env)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def apart() -> Iterator[tuple[str, dict[str, str]]]:
    """A folder for sockets, and variables of no pane. Whatever is started with them ends with the block."""
    with start.socket_folder() as folder, lifeline.family() as mark:
        yield folder, panes.without_pane(os.environ) | mark


@contextmanager
def client(argv: Sequence[str], env: Mapping[str, str]) -> Iterator[Watcher]:
    """Attach as a person would, on a terminal of fleet's own, which is read all the time so that it never fills."""
    pane, done, screen = AttachedPane(argv, env), threading.Event(), ""

    def follow() -> None:
        nonlocal screen
        with suppress(FleetError):
            while not done.is_set():
                screen = pane.read()

    reader = threading.Thread(target=follow, daemon=True)
    pane.connect()
    reader.start()
    try:
        if not times.until(lambda: "ready" in screen or not reader.is_alive(), PATIENCE) or "ready" not in screen:
            raise FleetError(f"a scratch {argv[0]} did not start: {' '.join(screen.split())[:200]}")
        yield lambda: screen
    finally:
        done.set()
        reader.join()
        pane.close()


@contextmanager
def own_tmux() -> Iterator[Watcher]:
    """Without the person's configuration, whose plug-ins could restore their sessions in it."""
    with apart() as (folder, env):
        server = ["tmux", "-u", "-S", f"{folder}/tmux"]
        try:
            with (
                client([*server, "-f", os.devnull, "new-session", *WAITING], env) as watcher,
                environment(env | {"TMUX": f"{folder}/tmux,0,0"}),
            ):
                yield watcher
        finally:
            programs.run([*server, "kill-server"])


@contextmanager
def own_zellij() -> Iterator[Watcher]:
    with apart() as (folder, env):
        name = "fleet-test"
        with open(f"{folder}/config.kdl", "w") as settings:
            settings.write(ZELLIJ_SETTINGS)
        with open(f"{folder}/layout.kdl", "w") as layout:
            layout.write('layout {\n  pane command="/bin/sh" {\n    args "-c" "echo ready; exec cat"\n  }\n}\n')
        env |= dict.fromkeys(("ZELLIJ_SOCKET_DIR", "ZELLIJ_CONFIG_DIR", "XDG_CACHE_HOME", "TMPDIR"), folder)
        try:
            with (
                client(
                    ["zellij", "--session", name, "--new-session-with-layout", f"{folder}/layout.kdl"], env
                ) as watcher,
                environment(env | {zellij.SESSION: name}),
            ):
                yield watcher
        finally:
            programs.run(["zellij", "kill-session", name], env=env)


@contextmanager
def own_kitty() -> Iterator[None]:
    with apart() as (folder, env):
        address = f"unix:{folder}/kitty"
        options = ["--config", "NONE", "-o", "allow_remote_control=socket-only", "--listen-on", address]
        nothing = subprocess.DEVNULL
        with subprocess.Popen(
            [kitty.program(), *options, *WAITING], env=env, stdin=nothing, stdout=nothing, stderr=nothing
        ) as window:
            try:
                times.until(lambda: os.path.exists(f"{folder}/kitty") or window.poll() is not None, PATIENCE)
                if window.poll() is not None:
                    raise FleetError("a scratch kitty did not start; it needs a display")
                with environment(env | {"KITTY_LISTEN_ON": address}):
                    yield
            finally:
                window.kill()


def can_start(terminal: Terminal) -> bool:
    """Whether fleet can start an instance of its own here."""
    if terminal is kitty:
        has_display = sys.platform == "darwin" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
        return has_display and bool(shutil.which(kitty.program()))
    return terminal in (tmux, zellij) and bool(shutil.which(terminal.NAME))


def stage(terminal: Terminal) -> AbstractContextManager[Watcher | None]:
    """Any other terminal is used as it runs, and so is the kitty that the person is in, whose settings matter."""
    if terminal is tmux:
        return own_tmux()
    if terminal is zellij:
        return own_zellij()
    if terminal is kitty and not kitty.around(os.environ):
        return own_kitty()
    return nullcontext()
