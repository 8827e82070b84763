"""The check before bed. Each line passes or gives its fix."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator

from fleet import schedulers, terminals
from fleet.agents.claude import NAME, PROGRAM, health, registry, releases, variables
from fleet.agents.claude import accounts as linked_accounts
from fleet.agents.claude import settings as agent_settings
from fleet.model.event import Finding
from fleet.model.rules import pace, quota
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.setup import readiness, scratch, tonight
from fleet.setup.readiness import Line
from fleet.store import accounts, database, machine, notes
from fleet.system import desktop, paths, power, programs, times
from fleet.system.errors import FleetError
from fleet.terminals.base import Refused, Unreachable


def scheduler_env() -> dict[str, str]:
    """All that a sweep has when the scheduler starts it."""
    scheduled = machine.scheduler()
    own = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME") if name in os.environ}
    return own | (scheduled["env"] if scheduled else {"PATH": os.environ.get("PATH", "")})


def check_store(settings: Settings) -> Iterator[Line]:
    path, fix = (
        paths.tilde(paths.store_file()),
        f"free some disk space, or move {paths.store_file()}* away and run fleet-install",
    )
    try:
        if os.path.exists(paths.store_file()):
            machine.put_tidied_at(machine.tidied_at())
            if not database.is_sound():
                raise database.StoreError(f"{path} is damaged")
    except database.StoreError as error:
        raise FleetError(f"the night shift is off: {error}", fix) from None
    if not machine.installed_at() and any(map(agent_settings.has_our_hooks, settings["scan.config_dirs"])):
        yield Line(f"the night shift is off, as {path} was deleted", "fleet-install")
    else:
        yield Line(f"{path} is sound")


def check_hooks(settings: Settings) -> Iterator[Line]:
    for account in settings["scan.config_dirs"]:
        path = agent_settings.path_in(account)
        before, after = agent_settings.edit(path, programs.sibling("fleet-hook"))
        if against := agent_settings.against_hooks(account):
            yield Line(f"{paths.tilde(against[0])} turns all hooks off", f"remove {against[1]} from it")
        elif before != after:
            yield Line(f"missing from {paths.tilde(path)}, or another fleet's", "fleet-install")
        else:
            yield Line(f"in {paths.tilde(path)}")
    log = f"{paths.state_dir()}/hook.log"
    if os.path.exists(log) and time.time() - os.path.getmtime(log) < times.DAY:
        yield Line("one failed within the last day", f"read {paths.tilde(log)}, and delete it")
    if not settings["resume.auto"]:
        yield Line("resume.auto is off, so only the jobs that you schedule run")


def check_scheduler(settings: Settings) -> Iterator[Line]:
    found = [one for one in schedulers.ALL if one.installed()]
    if not found:
        yield Line("none is installed, so nothing is resumed after a long wait or a reboot", "fleet-install")
    for one in found:
        why, fix = one.trouble() or ("installed", None)
        yield Line(f"{one.NAME}: {why}", fix)


def check_sweep(settings: Settings) -> Iterator[Line]:
    last, every, now = machine.last_sweep(), 60 * pace.sweep_minutes(settings), time.time()
    fix = f"run fleet-sweep, and read {paths.tilde(paths.log_file())}"
    if last:
        age = now - last["at"]
        yield Line(f"the last ran {times.span(age)} ago", fix if age > 2 * every + 60 else None)
    elif machine.scheduler() and now - (machine.installed_at() or 0) < every + 60:
        yield Line("the first is due soon")
    else:
        yield Line("none has run yet", fix)


def check_tools(settings: Settings) -> Iterator[Line]:
    path, command = scheduler_env()["PATH"], settings["notify.command"]
    for name in PROGRAM, "tmux":
        if found := shutil.which(name, path=path):
            yield Line(f"{name} is {paths.tilde(found)}")
        else:
            yield Line(f"{name} is not on the scheduler's PATH", f"install {name}, then run fleet-install again")
    notifier = command[0] if command else desktop.PROGRAM
    if not shutil.which(notifier, path=path):
        fix = "correct notify.command, then run fleet-install again" if command else None
        yield Line(
            f"without {notifier}, notifications go only to fleet-log; notify.command can send them elsewhere", fix
        )


def check_login(settings: Settings) -> Iterator[Line]:
    in_shell = ", ".join(name for name in os.environ if re.fullmatch(variables.PAYING, name))
    cause = f": a sweep does not have {in_shell}" if in_shell else ""
    for account in settings["scan.config_dirs"]:
        if health.is_logged_in(account, scheduler_env()):
            yield Line(f"{paths.tilde(account)} is logged in without this shell's variables")
        else:
            yield Line(f"{paths.tilde(account)} is not logged in for the scheduler{cause}", health.LOG_IN)


def check_version(settings: Settings) -> Iterator[Line]:
    release = health.version(scheduler_env())
    if releases.is_too_old(release):
        off = "sending, answering by keys and all jobs are off"
        yield Line(f"{NAME} {release} is older than {releases.OLDEST}, so {off}", releases.UPDATE)
    elif releases.is_untested(release):
        yield Line(f"{NAME} {release}; fleet is tested up to {releases.NEWEST_TESTED}")
    else:
        yield Line(f"{NAME} {release}")


def check_files(settings: Settings) -> Iterator[Line]:
    found = scan.gather(settings, time.time() - times.DAY)
    odd = [session[:8] for session, facts in found.items() if health.looks_odd(facts)]
    odd += filter(None, (registry.live(account)[1] for account in settings["scan.config_dirs"]))
    if odd:
        yield Line(f"{NAME}'s files do not look as expected: {', '.join(odd)}", f"upgrade fleet and {NAME}")
    else:
        yield Line(f"{NAME}'s files look as expected")


def check_agents(settings: Settings) -> Iterator[Line]:
    """Compare a scan with the agent's own list."""

    def differences(account: str) -> list[str]:
        theirs, sessions = health.listed(account, scheduler_env()), scan.recent(settings, hidden=True)
        ours = {one["id"]: one["process"] for one in sessions if one["process"] and one["account"] == account}
        return health.differences(theirs, ours)

    for account in settings["scan.config_dirs"]:
        first = differences(account)
        if lasting := first and [one for one in differences(account) if one in first]:  # a status can change meanwhile
            yield Line(f"{NAME}'s own list differs from a scan: {'; '.join(lasting)}", "upgrade fleet")
        else:
            yield Line(f"{NAME}'s own list of {paths.tilde(account)} agrees with a scan")
    for account in linked_accounts.linked_to(settings["scan.config_dirs"]):
        yield Line(f"{paths.tilde(account)} shares its transcripts with another account", "add it to scan.config_dirs")


def check_power(settings: Settings) -> Iterator[Line]:
    if not power.on_mains():
        yield Line("on battery, so the machine will sleep", "plug it in, and leave the lid open")
    elif shutil.which(power.PROGRAM):
        yield Line("on mains")
    else:
        yield Line(f"on mains; without {power.PROGRAM}, fleet cannot keep it awake")


def check_reserve(settings: Settings) -> Iterator[Line]:
    """From the last reading: a new one could open a five-hour window."""
    now = time.time()
    for account in settings["scan.config_dirs"]:
        name, reading = paths.tilde(account), accounts.reading(account)
        if not reading:
            yield Line(f"{name} has no reading yet: fleet-quota shows whether it has a reserve")
        elif not quota.windows(reading):
            yield Line(f"{name} reports no figures, as with an API key, so it has no reserve")
        elif reserve := quota.reserve(reading, settings, now, now):
            yield Line(f"nothing automatic will start on {name}: {reserve['reason']}", "wait, or lower the reserve")
        else:
            yield Line(f"{name} was outside its reserve {times.span(now - reading['at'])} ago")


def refusal(pid: int, clues: dict[str, str]) -> str | None:
    try:
        terminals.find(pid, clues)
    except Unreachable as error:
        return str(error) if isinstance(error, Refused) else None
    return None


def check_reach(settings: Settings) -> Iterator[Line]:
    """Terminals that refuse fleet, and the setting that would let it in."""
    found = {refusal(os.getpid(), {})} if terminals.here() else set()
    for session in scan.recent(settings):
        process, launch = session["process"], notes.launch(session["id"])
        if not process or not process["pid"] or process["status"] == "unknown":
            continue
        if not registry.in_background(process) and not registry.embedded_in(process):
            found.add(refusal(process["pid"], launch["terminal"] if launch else {}))
    refusals = sorted(said for said in found if said)
    for said in refusals:
        why, _, fix = said.partition("; ")
        yield Line(why, fix or "see docs/terminals.md")
    if not refusals:
        yield Line("no terminal refuses fleet")


def check_terminal(name: str) -> Iterator[Line]:
    chosen = terminals.here() if name == "here" else terminals.NAMED[name]
    if not chosen:
        raise FleetError("this is no terminal that fleet can steer", "fleet-doctor --terminal tmux")
    for works in scratch.prove(chosen):
        yield Line(f"{chosen.NAME} {works}")


CHECKS: dict[str, Callable[[Settings], Iterator[Line]]] = {
    "store": check_store,
    "hooks": check_hooks,
    "scheduler": check_scheduler,
    "sweep": check_sweep,
    "tools": check_tools,
    "login": check_login,
    "version": check_version,
    "files": check_files,
    "agents": check_agents,
    "screens": readiness.check_screens,
    "power": check_power,
    "reserve": check_reserve,
    "reach": check_reach,
    "sessions": readiness.check_sessions,
    "resumes": readiness.check_resumes,
    "queue": tonight.check_queue,
}


def findings_of(check: str, lines: Iterator[Line]) -> Iterator[Finding]:
    try:
        for detail, fix in lines:
            yield {"check": check, "ok": fix is None, "detail": detail, "hint": fix}
    except FleetError as error:
        yield {"check": check, "ok": False, "detail": str(error), "hint": error.hint}
    except (OSError, ValueError) as error:
        yield {"check": check, "ok": False, "detail": str(error), "hint": None}


def findings(settings: Settings, terminal: str | None) -> Iterator[Finding]:
    """Of every check or, given a terminal's name or "here", of that terminal alone."""
    if terminal:
        yield from findings_of("terminal", check_terminal(terminal))
        return
    for name, check in CHECKS.items():
        yield from findings_of(name, check(settings))
