"""The check before bed. Each finding is `{check, ok, detail, hint}`."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator

from fleet import Json, schedulers, terminals
from fleet.agents.claude import launch, messages, registry, settings
from fleet.model.rules import state
from fleet.night import machine, quota
from fleet.sessions import scan
from fleet.setup import scratch
from fleet.store import database as store
from fleet.system import paths, programs, times
from fleet.system.errors import FleetError
from fleet.terminals.base import Refused, Unreachable

TESTED_WITH = (2, 1, 358)
Findings = Iterator[tuple[str, str | None]]  # what was found, and its fix if it needs one


def scheduler_env() -> dict[str, str]:
    """All that a sweep has when the scheduler starts it."""
    installed = store.get(store.OURS, "scheduler") or {"env": {"PATH": os.environ.get("PATH", "")}}
    return {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME") if name in os.environ} | dict(
        installed["env"]
    )


def hooks(config: Json) -> Findings:
    for account in config["scan.config_dirs"]:
        path = f"{account}/settings.json"
        content = settings.read(path)[1]
        if content.get("disableAllHooks"):
            yield f"{paths.tilde(path)} turns all hooks off", "remove disableAllHooks from it"
        elif settings.changed(content, settings.wanted(programs.sibling("fleet-hook"))) != content:
            yield f"missing from {paths.tilde(path)}, or another fleet's", "fleet-install"
        else:
            yield f"in {paths.tilde(path)}", None
    log = f"{paths.state_dir()}/hook.log"
    if os.path.exists(log) and time.time() - os.path.getmtime(log) < 86400:
        yield "one failed within the last day", f"read {paths.tilde(log)}, and delete it"
    if not config["resume.auto"]:
        yield "resume.auto is off, so only the jobs that you schedule run", None


def scheduler(config: Json) -> Findings:
    found = [one for one in schedulers.ALL if one.installed()]
    if not found:
        yield "none is installed, so nothing will be resumed", "fleet-install"
    for one in found:
        why, fix = one.trouble() or ("installed", None)
        yield f"{one.NAME}: {why}", fix


def sweep(config: Json) -> Findings:
    age = time.time() - last["at"] if (last := store.get(store.OURS, "sweep")) else None
    fix = f"run fleet-sweep, and read {paths.tilde(paths.state_dir())}/sweep.log"
    if age is None:
        new = time.time() - (store.get(store.OURS, "installed") or 0) < config["sweep.every"] + 60
        yield (
            ("the first is due soon", None) if new and store.get(store.OURS, "scheduler") else ("none has run yet", fix)
        )
    else:
        yield f"the last ran {times.span(age)} ago", fix if age > 2 * config["sweep.every"] + 60 else None


def tools(config: Json) -> Findings:
    for name in "claude", "tmux":
        if found := shutil.which(name, path=scheduler_env()["PATH"]):
            yield f"{name} is {paths.tilde(found)}", None
        else:
            yield f"{name} is not on the scheduler's PATH", f"install {name}, then run fleet-install again"
    notifier = (config["notify.command"] or ["osascript" if sys.platform == "darwin" else "notify-send"])[0]
    if not shutil.which(notifier, path=scheduler_env()["PATH"]):
        fix = "correct notify.command, then run fleet-install again" if config["notify.command"] else None
        yield f"without {notifier}, notifications go only to fleet-log; notify.command can send them elsewhere", fix


def login(config: Json) -> Findings:
    for account in config["scan.config_dirs"]:
        env = scheduler_env()
        env.pop("CLAUDE_CONFIG_DIR", None)
        env |= {"CLAUDE_CONFIG_DIR": folder} if (folder := launch.account_env(account)["CLAUDE_CONFIG_DIR"]) else {}
        said = programs.run(["claude", "auth", "status"], env=env, seconds=30).stdout
        if said.startswith("{") and json.loads(said).get("loggedIn"):
            yield f"{paths.tilde(account)} is logged in without this shell's variables", None
        else:
            shell = ", ".join(launch.payers(os.environ))
            only = f": a sweep does not have {shell}" if shell else ""
            yield f"{paths.tilde(account)} is not logged in for the scheduler{only}", "claude auth login"


def version(config: Json) -> Findings:
    found = messages.version(programs.output(["claude", "--version"], env=scheduler_env(), seconds=30))
    name, tested = (".".join(map(str, number)) for number in (found, TESTED_WITH))
    if found < registry.RELIABLE_FROM:
        yield f"Claude Code {name} is too old to list its sessions", "claude update"
    else:
        yield f"Claude Code {name}" + (f"; fleet is tested with {tested}" if found != TESTED_WITH else ""), None


def files(config: Json) -> Findings:
    odd = []
    for seen in scan.sightings(config, time.time() - scan.DAY, ()).values():
        unread = seen.holder and 0 < seen.holder["prompted"] < time.time() - 30 and not seen.summary.get("active")
        if unread or "does not say" in (seen.record["process"] or {}).get("why", ""):
            odd.append(seen.id[:8])
    odd += [doubt for account in config["scan.config_dirs"] if (doubt := registry.live(account)[1])]
    if odd:
        yield f"Claude Code's files do not look as expected: {', '.join(odd)}", "upgrade fleet and Claude Code"
    else:
        yield "Claude Code's files look as expected", None


def power(config: Json) -> Findings:
    tool = "caffeinate" if sys.platform == "darwin" else "systemd-inhibit"
    if not machine.on_mains():
        yield "on battery, so the machine will sleep", "plug it in, and leave the lid open"
    else:
        yield "on mains" + ("" if shutil.which(tool) else f"; without {tool}, fleet cannot keep it awake"), None


def sessions(config: Json) -> Findings:
    now, fine = time.time(), True
    for session in (state.add(one, config, now) for one in scan.recent(config) if one["process"] or one["job"]):
        name, short = session["name"] or session["id"][:8], session["id"][:8]
        mode = session["permission_mode"] or (store.get(session["id"], "launch") or {}).get("mode")
        if session["state"] == "gate":
            found = f"{name}: {session['reason']}", f"fleet-show {short}"
        elif (session["job"] or {}).get("held"):
            found = f"{name}: its job is {session['job']['reason']}", f"fleet-schedule {short} --at now"
        elif session["process"] and mode in ("default", "manual", "plan"):
            named = "plan" if mode == "plan" else "manual"
            found = f"{name} is in {named} mode, and will stop at a prompt", f"fleet-attach {short}, then Shift-Tab"
        else:
            continue
        fine = False
        yield found
    if fine:
        yield "none is set to stop at a prompt", None


def reserve(config: Json) -> Findings:
    """From the last reading: a new one could open a five-hour window."""
    for account in config["scan.config_dirs"]:
        name, reading = paths.tilde(account), quota.last(account)
        if not reading:
            yield (
                f"{name} has no reading yet: fleet-quota shows whether it has a reserve",
                None,
            )
        elif not any(reading[key] for key in quota.WINDOWS):
            yield f"{name} reports no figures, as with an API key, so it has no reserve", None
        elif held := quota.reserve(reading, config, time.time(), time.time()):
            yield f"nothing automatic will start on {name}: {held[0]}", "wait, or lower the reserve"
        else:
            yield f"{name} was outside its reserve {times.span(time.time() - reading['at'])} ago", None


def reach(config: Json) -> Findings:
    """Terminals that refuse fleet, and the setting that would let it in."""
    live = [(s, s["process"]) for s in scan.recent(config) if s["process"] and s["process"].get("entrypoint") == "cli"]
    own = [(None, os.getpid())] * bool(terminals.here())
    refusals = set()
    for session, pid in own + [(s["id"], process["pid"]) for s, process in live if process["kind"] != "bg"]:
        try:
            terminals.find(pid, (store.get(session, "launch") or {}).get("terminal", {}) if session else {})
        except Refused as refusal:
            refusals.add(str(refusal))
        except Unreachable:
            continue
    for said in sorted(refusals):
        why, _, fix = said.partition("; ")
        yield why, fix or "see docs/terminals.md"
    if not refusals:
        yield "no terminal refuses fleet", None


CHECKS: list[Callable[[Json], Findings]] = [
    hooks,
    scheduler,
    sweep,
    tools,
    login,
    version,
    files,
    power,
    reserve,
    reach,
    sessions,
]


def findings(config: Json, name: str | None = None) -> Iterator[Json]:
    """Of every check or, given a terminal's name or "here", of that terminal alone."""

    def terminal(_: Json) -> Findings:
        if not (chosen := terminals.here() if name == "here" else terminals.NAMED[name or ""]):
            raise FleetError("this is no terminal that fleet can steer", "fleet-doctor --terminal tmux")
        yield from ((f"{chosen.NAME} {works}", None) for works in scratch.prove(chosen))

    for check in [terminal] if name else CHECKS:
        try:
            for detail, fix in check(config):
                yield {"check": check.__name__, "ok": fix is None, "detail": detail, "hint": fix}
        except (FleetError, OSError, ValueError) as error:
            yield {"check": check.__name__, "ok": False, "detail": str(error), "hint": getattr(error, "hint", None)}
