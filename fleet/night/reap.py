"""fleet-reap: notify, note the runs that are over, and end what has to end."""

from __future__ import annotations

import os
import time

from fleet import TYPE_CHECKING
from fleet.actions import notify
from fleet.agents.claude import registry
from fleet.model.rules import attention, launches, news
from fleet.model.rules import runs as rules
from fleet.night import ledger, presence, runs, situation, tidy
from fleet.sessions import scan
from fleet.store import notes
from fleet.store import runs as stored
from fleet.system import errors, times

if TYPE_CHECKING:
    from collections.abc import Iterator

    from fleet.model.event import Result
    from fleet.model.facts import Facts
    from fleet.model.run import Run
    from fleet.model.settings import Settings

TTY_CLOCK = 9  # seconds: Linux moves the times of a terminal in steps of eight


def keep_last_words(facts: Facts, run: Run) -> None:
    """Where no hook has put the agent's account into the ledger."""
    session, written = facts["session"], stored.ledger(facts["session"]["id"])
    if facts["transcript"]["replied"] > run["since"] and not (written and written["said"] is not None):
        from fleet.agents.claude import conversation  # noqa: PLC0415 - 14 ms, for orjson

        ledger.write(session["id"], conversation.whole(session)["last_reply"])


def review(facts: Facts, settings: Settings) -> Facts:
    """Bring a session's run up to date, and tell of one that is over."""
    session, name = facts["session"]["id"], facts["session"]["name"]
    if presence.catch_up(facts):
        facts = scan.facts_of(settings, session) or facts
    run = rules.unattended(facts)
    if not run:
        return facts
    why = rules.ending(facts, settings, time.time())
    if why and not situation.wanted_job(facts, settings):
        keep_last_words(facts, run)
        runs.finish(session, run, why)
        facts = scan.facts_of(settings, session) or facts
    if ended := news.of_run(facts):
        notify.once(settings, session, name, ended, f"fleet-handoff {run['cwd']}")
    return facts


def had_keys(facts: Facts) -> bool:
    """Whether a live session's terminal has had input since the last glance at it, by the time that `w` shows too."""
    process = facts["session"]["process"]
    if not process or process["status"] == "unknown" or registry.in_background(process):
        return False
    last = notes.glance(facts["session"]["id"])
    if not last or last["pid"] != process["pid"]:
        return True
    try:
        return last["tty"] is not None and os.stat(last["tty"]).st_atime > last["at"] - TTY_CLOCK
    except OSError:
        return False


def look_after(facts: Facts, settings: Settings, dry_run: bool) -> Result | None:
    if not dry_run:
        if launches.unlearned_process(facts) or had_keys(facts):
            from fleet.actions.act import Act  # noqa: PLC0415 - 35 ms
            from fleet.night import attendance  # noqa: PLC0415

            attendance.catch_up(act := Act(settings, facts["session"]["id"], "auto"))
            facts = act.facts
        if not attention.stays_hidden(facts, settings, time.time()):
            notify.about(settings, facts)
        facts = review(facts, settings)
    if not rules.can_be_paused(facts) and not rules.cutoff(facts, settings, time.time()):
        return None
    from fleet.night import cutoffs  # noqa: PLC0415 - 42 ms

    return cutoffs.apply(settings, facts["session"]["id"], dry_run)


def run(settings: Settings, dry_run: bool) -> Iterator[Result]:
    now = time.time()
    for session, facts in scan.gather(settings, now - times.DAY, stored.every_unattended()).items():
        try:
            result = look_after(facts, settings, dry_run)
        except Exception as error:
            errors.complain(f"{session[:8]}: {errors.explain(error)}")
            continue
        if result:
            yield result
    if not dry_run:
        tidy.daily(settings, now)
