"""The check before bed. Each line passes or gives its fix."""

import os
import shutil
import time
from collections.abc import Callable, Iterator

from fleet import terminals
from fleet.agents.claude import NAME, health, registry, releases
from fleet.agents.claude import accounts as linked_accounts
from fleet.agents.claude import settings as agent_settings
from fleet.model.event import Finding
from fleet.model.rules import quota
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.setup import install, readiness, scratch_pane, sweeps, tonight
from fleet.setup.readiness import Line, findings_of
from fleet.setup.sweeps import scheduler_env
from fleet.store import accounts, database, machine
from fleet.system import paths, power, times
from fleet.system.errors import FleetError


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
        before, after = agent_settings.edit(path, install.hook_program(account))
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


def check_terminal(name: str) -> Iterator[Line]:
    chosen = terminals.here() if name == "here" else terminals.NAMED[name]
    if not chosen:
        raise FleetError("this is no terminal that fleet can steer", "fleet-doctor --terminal tmux")
    for check in scratch_pane.prove(chosen):
        yield Line(f"{chosen.NAME} {check.detail}", None if check.ok else "fleet-selftest")


CHECKS: dict[str, Callable[[Settings], Iterator[Line]]] = {
    "store": check_store,
    "hooks": check_hooks,
    "scheduler": sweeps.check_scheduler,
    "sweep": sweeps.check_sweep,
    "version": check_version,
    "files": check_files,
    "agents": check_agents,
    "screens": readiness.check_screens,
    "power": check_power,
    "reserve": check_reserve,
    "sessions": readiness.check_sessions,
    "resumes": readiness.check_resumes,
    "queue": tonight.check_queue,
}


def findings(settings: Settings, terminal: str | None) -> Iterator[Finding]:
    """Of every check or, given a terminal's name or "here", of that terminal alone."""
    if terminal:
        yield from findings_of("terminal", check_terminal(terminal))
        return
    for name, check in CHECKS.items():
        yield from findings_of(name, check(settings))
    yield from sweeps.findings_at_night(settings)  # last, as cron takes up to a minute
