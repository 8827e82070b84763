"""Start a new session."""

import os
import re
import shutil
from collections.abc import Sequence

from fleet import Json, goals, terminals
from fleet.actions import send, start
from fleet.actions.act import Act, Outcome
from fleet.actions.goal import bind
from fleet.agents.claude import flags, launch, prompts
from fleet.git import checkouts
from fleet.goals import evidence
from fleet.store import database as store
from fleet.system import paths
from fleet.system.errors import FleetError, Misuse
from fleet.terminals import tmux

# These describe the caller's pane, and the new one has its own.
OF_THE_PANE = rf"{launch.TERMINAL}|TERM\w*|(KITTY|CMUX|ORCA|GHOSTTY)_\w+|COLORTERM|COLUMNS|LINES|SHLVL|OLDPWD|_"
TAKEN = ("-r", "--resume", "-c", "--continue", "--session-id", "-p", "--print", "--bg", "--background")


def account_for(settings: Json, name: str | None) -> str:
    """An account by its path or its folder's name. By default the one that `claude` would use here."""
    accounts: list[str] = settings["scan.config_dirs"]
    if name is None:
        return paths.account() if paths.account() in accounts else accounts[0]
    path = os.path.abspath(os.path.expanduser(name))
    if len(found := [one for one in accounts if one == path or name in (os.path.basename(one), paths.label(one))]) != 1:
        raise Misuse(f"--account is one of scan.config_dirs: {', '.join(map(paths.tilde, accounts))}")
    return found[0]


def tree_name(act: Act, name: str | None) -> str:
    """Given the name of a worktree that exists, Claude Code would share it."""
    wanted = re.sub(r"[^A-Za-z0-9_-]+", "-", name or "").strip("-")[:50]
    taken = os.path.exists(f"{checkouts.root(act.session['cwd'])}/.claude/worktrees/{wanted}")
    return wanted if wanted and not taken else f"{wanted or 'fleet'}-{act.id[:8]}"


def spawn(
    act: Act, text: str | None, name: str | None, worktree: bool, extra: Sequence[str], goal: Json, where: str | None
) -> Outcome:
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
    terminal = terminals.NAMED[where] if where else terminals.here() or (tmux if shutil.which("tmux") else None)
    via = terminal.NAME if terminal else "bg"
    if act.dry_run:
        return Outcome(via, f"would start a session in {paths.tilde(cwd)}")
    arguments = [
        *extra,
        *([f"--name={name}"] if name else []),
        *(["--worktree", tree_name(act, name)] if worktree else []),
    ]
    env = {key: value for key, value in os.environ.items() if not re.fullmatch(OF_THE_PANE, key)}
    changes = env | launch.account_env(account) | launch.wrapped(program, launch.payers(os.environ))
    command = launch.Command([*program, *arguments], cwd, changes)
    described = launch.describe(launch.storable(program), arguments, command.environment(), cwd)
    if goal:
        task = evidence.task(dict.fromkeys(("rubric", "done_when")) | {"checks": [], "protect": []} | goal)
        text = prompts.prepare(f"{task}\n\n{text}" if text else task)
    # The prompt has to wait if the id, or the tree that a goal starts from, is not there yet.
    later = via == "bg" or bool(goal and worktree)
    if not terminal:
        act.session["id"] = start.new_in_background(command, account)
    else:
        store.put(act.id, "launch", described)
        if goal and not later:
            bind(act, goal, prompted=True)
        intent = act.intend("prompt", text) if text and not later else 0
        command = command._replace(argv=[*command.argv, "--session-id", act.id])
        command = start.with_prompt(command, None if later else text)
        try:
            start.in_pane(act, command, terminal.open, name or f"fleet-{act.id[:8]}")
        except FleetError as error:
            if not isinstance(error, start.Blocked):  # there is no session, and never will be
                goals.remove(act.id)
            raise
    store.put(act.id, "launch", described | {"cwd": act.look()["cwd"]})
    if goal and later:
        bind(act, goal, prompted=True)
    if text and later:
        send.to_live(act, text)
    elif text:
        send.confirm(act, 0, text, intent)
    return Outcome(via, f"started {act.session['name']} in {paths.tilde(act.session['cwd'])}", act.command("attach"))
