"""The doctor's look at each session: will it run tonight, and could it be resumed?"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fleet.actions import launches
from fleet.actions.act import Act
from fleet.agents.claude import NAME, commands, flags, modes, payers, registry, releases, screen
from fleet.agents.claude import settings as agent_settings
from fleet.model.event import Finding
from fleet.model.facts import Facts
from fleet.model.launch import Launch
from fleet.model.rules import busy, state
from fleet.model.session import Session
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.store import machine
from fleet.system import paths
from fleet.system.errors import FleetError

READ_ON = "see fleet's docs/troubleshooting.md"


class Line(NamedTuple):
    detail: str
    fix: str | None = None


def finding_of(check: str, line: Line) -> Finding:
    return {"check": check, "ok": line.fix is None, "detail": line.detail, "hint": line.fix}


def findings_of(check: str, lines: Iterator[Line]) -> Iterator[Finding]:
    try:
        for line in lines:
            yield finding_of(check, line)
    except FleetError as error:
        yield finding_of(check, Line(str(error), error.hint or READ_ON))
    except (OSError, ValueError) as error:
        yield finding_of(check, Line(str(error), READ_ON))


def name_of(session: Session) -> str:
    return session["name"] or session["id"][:8]


def tonights(settings: Settings) -> list[Facts]:
    """The sessions that are live or have a job."""
    return [
        launches.learn(facts, settings)
        for facts in scan.gather(settings, time.time(), scan.with_active_jobs()).values()
    ]


def will_stop(session: Session) -> Line | None:
    short, job, name, mode = session["id"][:8], session["job"], name_of(session), session["permission_mode"]
    if session["state"] == "gate":
        return Line(f"{name}: {session['reason']}", f"fleet-show {short}")
    if job and job["held"]:
        return Line(f"{name}: its job is {job['reason']}", f"fleet-schedule {short} --at now")
    if session["process"] and mode and modes.stops_to_ask(mode):
        fix = f"fleet-attach {short}, then {modes.HOW_TO_CHANGE}"
        return Line(f"{name} is in {modes.spoken(mode)} mode, and will stop at a prompt", fix)
    return None


def check_sessions(settings: Settings) -> Iterator[Line]:
    lines = (will_stop(state.add(session, settings, time.time())) for session in scan.recent(settings))
    yield from [line for line in lines if line] or [Line("none is set to stop at a prompt")]


def without_hooks(name: str, launch: Launch) -> Line | None:
    lacks = "its requests wait for you, and only sweeps look after it"
    if against := agent_settings.against_hooks(launch["account"], launch["cwd"]):
        return Line(
            f"{name} runs no hooks, as {paths.tilde(against[0])} has {against[1]}: {lacks}", f"remove {against[1]}"
        )
    return None if flags.runs_hooks(launch["flags"]) else Line(f"{name}'s flags keep hooks from running: {lacks}")


def about_resume(facts: Facts, settings: Settings) -> Iterator[Line]:
    session, name = facts["session"], name_of(facts["session"])
    launch = facts["notes"]["launch"] if session["process"] else launches.of_dead(facts)
    if not launch:
        yield Line(f"{name} would not be resumed, as fleet does not know how it was started", commands.by_hand(session))
        return
    if line := without_hooks(name, launch):
        yield line
    try:
        commands.again(facts, launch, settings)
    except payers.NoLogin:
        pass  # this shell is not the one that counts
    except FleetError as error:
        yield Line(f"{name}: {error}", error.hint)
    scheduled = machine.scheduler()
    if lacking := [one for one in payers.needed(launch) if scheduled and one not in scheduled["env"]]:
        fix = "start it with a stored login or apiKeyHelper, or run fleet-sweep from a shell that has the variable"
        yield Line(f"{name} is paid through {', '.join(lacking)}, which a scheduled sweep lacks", fix)
    if left_out := payers.left_out(launch):
        yield Line(f"{name} would be resumed without {', '.join(left_out)}, as fleet stores no secrets")


def check_resumes(settings: Settings) -> Iterator[Line]:
    lines = [line for facts in tonights(settings) for line in about_resume(facts, settings)]
    yield from lines or [Line("each session can be resumed as it was started")]


def about_screen(facts: Facts, settings: Settings) -> Line | None:
    session, holder = facts["session"], facts["holder"]
    if not holder or registry.in_background(holder["process"]):
        return None
    name, act = name_of(session), Act(settings, session["id"], dry_run=True)
    if releases.is_too_old(holder["release"]):
        return Line(f"{name} runs {NAME} {holder['release']}, which fleet does not type into", "restart it")
    with suppress(FleetError):
        act.look()
        with act.pane() as pane:
            shown = pane.read()
        if busy.at_rest(act.process()) and screen.box(shown) is None and not screen.way_out_of_view(shown):
            fix = f"{act.command('attach')}; if its prompt box is there, upgrade fleet"
            return Line(f"fleet does not recognise the screen of {name}, so it types nothing there", fix)
    return None


def check_screens(settings: Settings) -> Iterator[Line]:
    lines = (about_screen(facts, settings) for facts in tonights(settings))
    yield from [line for line in lines if line] or [Line("fleet recognises each screen that it can read")]
