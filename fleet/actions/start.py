"""Start Claude Code, in a new pane or else with `--bg`, and see it come up."""

import json
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from fleet import terminals
from fleet.actions.act import Act
from fleet.agents.claude import launch, registry, screen
from fleet.store import database as store
from fleet.system import processes, programs, times
from fleet.system.errors import FleetError
from fleet.terminals import tmux
from fleet.terminals.base import Pane

STARTUP = 60  # seconds
# What a resumed session takes from fleet's own environment, beside its launch.
CARRIED = r"HOME|LANG|LC_\w+|TZ|(XDG|FLEET|CLAUDE|ANTHROPIC|DISABLE)_\w+|(?i:(https?|no)_proxy)"

Opener = Callable[[Sequence[str], str, str], Pane | None]


class Blocked(FleetError):
    """It came up to a question that only a person may answer."""


class Died(FleetError):
    """It ended before it was up."""


def hand_over(
    command: launch.Command, opener: Opener, title: str, before: Callable[[Pane | None, list[Any]], None]
) -> tuple[Pane | None, list[Any]]:
    """Open a pane on the starter and, after `before`, tell that what to become. Returns the pane and the process."""
    with tempfile.TemporaryDirectory(prefix="fleet") as folder, socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{folder}/s")
        door.listen()
        door.settimeout(STARTUP / 2)
        plain = re.sub(r"[^\w-]+", "-", title).strip("-")[:40] or "fleet"
        pane = opener([sys.executable, "-P", "-m", "fleet.system.starter", f"{folder}/s"], command.cwd, plain)
        try:
            line = door.accept()[0]
        except TimeoutError:
            raise FleetError("the new pane did not start") from None
        with line, line.makefile("rb") as heard:
            mark = processes.mark(int(heard.readline()))
            with suppress(FleetError):
                pane = pane or terminals.find(mark[0], {})
            before(pane, mark)
            line.sendall(json.dumps(command._asdict() | {"drop": launch.NESTED}).encode())
    return pane, mark


def is_up(act: Act) -> bool:
    return act.status() not in (None, "unknown")


def in_pane(act: Act, command: launch.Command, opener: Opener, title: str) -> Pane | None:
    def counts_as_live(pane: Pane | None, mark: list[Any]) -> None:
        if pane:
            pane.linger(True)
        store.put(act.id, "starting", {"process": mark, "hint": pane and pane.hint(), "cwd": command.cwd})

    pane, mark = hand_over(command, opener, title, counts_as_live)
    try:
        times.until(lambda: is_up(act) or not processes.lives(mark) or screen.blocker(read(pane)), STARTUP, 0.05)
        if not is_up(act) and processes.lives(mark):
            where = screen.blocker(read(pane)) or "something that fleet does not know"
            raise Blocked(f"it stopped at {where}, which only you can answer", pane.hint() if pane else None)
        store.put(act.id, "starting", None)
        if not is_up(act):
            said = times.until(lambda: " ".join(re.sub("Pane is dead.*", "", read(pane)).split())[-300:], 1)
            raise Died(f"Claude Code ended at once{': ' * bool(said)}{said}")
    finally:
        if pane:
            pane.linger(False)
    return pane


def read(pane: Pane | None) -> str:
    with suppress(FleetError):
        return pane.read() if pane else ""
    return ""


def in_background(command: launch.Command, prompt: str | None) -> str:
    """Returns the start of the session's id."""
    argv = [*command.argv, "--bg", *(["--", prompt] if prompt else [])]
    said = programs.output(argv, seconds=STARTUP, env=command.environment(), cwd=command.cwd)
    if not (found := re.search(r"claude attach (\w+)", said)):
        raise FleetError(f"claude --bg said: {said.strip()}")
    return found[1]


def new_in_background(command: launch.Command, account: str) -> str:
    """Returns the id, which `--bg` chooses itself."""
    short = in_background(command, None)

    def up() -> list[str]:
        holders = registry.live(account)[0].items()
        return [key for key, holder in holders if key.startswith(short) and holder["process"]["status"] == "idle"]

    if not (ids := times.until(up, STARTUP)):
        raise FleetError("claude --bg did not bring it up", "claude agents")
    return ids[0]


def with_prompt(command: launch.Command, prompt: str | None) -> launch.Command:
    return command._replace(argv=[*command.argv, "--", prompt]) if prompt else command


def plan(act: Act, mode: str | None = None, model: str | None = None) -> launch.Command:
    """The command that reopens a dead session. Refuses one that may be live, or whose launch cannot be matched."""
    if act.session["process"]:
        act.known_process()
        raise FleetError("it has a live process")
    command = launch.again(act.session, store.get(act.id, "launch"), act.settings, mode)
    return carried(command._replace(argv=command.argv + (["--model", model] if model else [])))


def carried(command: launch.Command) -> launch.Command:
    ours = {name: value for name, value in os.environ.items() if re.fullmatch(CARRIED, name)}
    return command._replace(env=ours | command.env)


def reopen(act: Act, command: launch.Command, prompt: str | None) -> str:
    """Resume a dead session, and return a command that shows it."""
    if not shutil.which("tmux"):
        if not act.session["transcript"]:
            raise FleetError("it has no conversation to resume, and tmux is not installed", "fleet-spawn")
        if job := registry.load(f"{act.session['account']}/jobs/{act.id[:8]}/state.json"):
            command = launch.woken(command, job)
        store.put(act.id, "starting", {"until": time.time() + STARTUP})
        try:
            in_background(command, prompt)
            if not times.until(lambda: is_up(act), STARTUP):
                raise FleetError("claude --bg did not bring it up", "claude agents")
        finally:
            store.put(act.id, "starting", None)
        return act.command("attach")

    def detached(argv: Sequence[str], cwd: str, title: str) -> Pane:
        return tmux.open(argv, cwd, title, apart=True)

    try:
        in_pane(act, with_prompt(command, prompt), detached, f"fleet-{act.id[:8]}")
    except Blocked as error:
        # Left open, it would send the prompt whenever someone came by.
        if note := store.get(act.id, "starting"):
            processes.end(note["process"], signal.SIGKILL, 5)
        store.put(act.id, "starting", None)
        raise Blocked(str(error), launch.by_hand(act.session)) from None
    return act.command("attach")
