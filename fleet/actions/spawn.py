"""Start a new session."""

import json
import os
import re
import shutil
from collections.abc import Sequence

from fleet import checkouts, paths, store, times
from fleet.actions import send, start
from fleet.actions.act import Act, Outcome
from fleet.claude import flags, launch, registry
from fleet.errors import FleetError
from fleet.terminals import tmux

# These describe the caller's pane, and the new one has its own.
OF_THE_PANE = r"(TMUX|TMUX_PANE|TERM\w*|COLORTERM|COLUMNS|LINES|SHLVL|OLDPWD|_)"
TAKEN = ("-r", "--resume", "-c", "--continue", "--session-id", "-p", "--print", "--bg", "--background")


def spawn(act: Act, text: str | None, name: str | None, worktree: bool, extra: Sequence[str]) -> Outcome:
    """`act.session` has the new id, the account and the directory."""
    cwd, account, program = act.session["cwd"], act.session["account"], act.settings["spawn.command"]
    if not os.path.isdir(cwd):
        raise FleetError(f"there is no directory {cwd}")
    if worktree and not checkouts.root(cwd):
        raise FleetError(f"a worktree needs a git repository, and {cwd} is in none")
    if clash := [flag for flag, _ in flags.split(extra) if flag in TAKEN]:
        raise FleetError(f"{clash[0]} would not give a new interactive session")
    if not shutil.which(program[0]):
        raise FleetError(f"{program[0]} is not on PATH")
    via = tmux.NAME if shutil.which("tmux") else "bg"
    if act.dry_run:
        return Outcome(via, f"would start a session in {paths.tilde(cwd)}")
    tree = re.sub(r"[^\w.-]+", "-", name or "").strip("-.")[:50] or f"fleet-{act.id[:8]}"
    arguments = [*extra, *([f"--name={name}"] if name else []), *(["--worktree", tree] if worktree else [])]
    env = {key: value for key, value in os.environ.items() if not re.fullmatch(OF_THE_PANE, key)}
    changes = env | launch.account_env(account) | {launch.WRAPPER: json.dumps(launch.storable(program))}
    command = launch.Command([*program, *arguments], cwd, changes)
    described = launch.describe(launch.storable(program), arguments, command.environment(), cwd)
    if via == "bg":  # which chooses the id itself
        short = start.in_background(command, None)
        ids = times.until(lambda: [s for s in registry.live(account)[0] if s.startswith(short)], start.STARTUP)
        if not ids:
            raise FleetError("claude --bg did not bring it up", "claude agents")
        act.session["id"] = ids[0]
        times.until(lambda: act.status() == "idle", start.STARTUP)
    else:
        store.put(act.id, "launch", described)
        intent = act.intend("prompt", text) if text else 0
        command = start.with_prompt(command._replace(argv=[*command.argv, "--session-id", act.id]), text)
        start.in_pane(act, command, tmux.open, name or f"fleet-{act.id[:8]}")
    store.put(act.id, "launch", described | {"cwd": act.look()["cwd"]})
    if text and via == "bg":
        send.to_live(act, text)
    elif text:
        send.confirm(act, 0, text, intent)
    return Outcome(via, f"started {act.session['name']} in {paths.tilde(act.session['cwd'])}", act.command("attach"))
