"""Queue a resume or a prompt, release a held one, or cancel them."""

import re
import time
from contextlib import suppress
from datetime import datetime

from fleet import Json
from fleet.actions import resume, send, start
from fleet.actions.act import Act, Outcome
from fleet.git import checkouts
from fleet.night import jobs, machine, queue, situation
from fleet.store import database as store
from fleet.system import times, wallclock
from fleet.system.errors import FleetError

WORDS = r"[\d:.,()/+-]+|[ap]\.?m\.?|at|on|noon|midnight|today|tomorrow|st|nd|rd|th|\w+(/\w+)+"


def moment(text: str, now: float) -> float | str:
    """The time that `--at` names, or "reset"."""
    words = text.strip()
    if words.lower() in ("now", "reset"):
        return now if words.lower() == "now" else "reset"
    with suppress(ValueError):
        return now + times.duration(re.sub(r"(?i)^(in |\+)", "", words))
    try:
        if re.match(r"\d{4}-\d\d-\d\d", words) and not re.search("[a-y]{2}", words.lower()):
            when = datetime.fromisoformat(words).timestamp()
        else:
            known = "|".join(
                [
                    *(f"{name}[a-z]*" for name in wallclock.MONTHS + wallclock.WEEKDAYS),
                    *wallclock.HOURS,
                    *wallclock.REGIONS,
                ]
            )
            if stray := re.sub(f"(?i)(?<![a-z])(?:{known}|{WORDS})(?![a-z])|[\\d\\W]", "", words):
                raise ValueError(f"{stray!r} means nothing in a time")
            when = wallclock.next_time(words, now)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"{text!r} is not now, reset, a time such as 3am, a duration or an ISO time: {error}"
        ) from None
    if when < now - 60:
        raise ValueError(f"{text!r} is in the past")
    return when


def due_time(act: Act, at: float | str | None, now: float) -> float:
    failure = situation.failure(act.seen)
    if at is not None and not isinstance(at, str):
        return at
    if failure and failure["kind"] != "fatal":
        return max(now, jobs.due_after(failure, act.settings)[0])
    # Another session on the account may know when its limit ends.
    from fleet.sessions import scan

    others = [
        one["failure"] for one in scan.recent(act.settings, hidden=True) if one["account"] == act.session["account"]
    ]
    resets = [reset for one in others if one and one["resets_at"] and (reset := times.epoch(one["resets_at"])) > now]
    return float(min(resets) + act.settings["resume.buffer"] if resets else now + act.settings["resume.fallback"])


def schedule(act: Act, at: float | str | None, text: str | None, priority: int | None, move: bool) -> Outcome:
    now, session = time.time(), act.session
    if halted := (session["goal"] or {}).get("halted"):
        raise FleetError(f"its goal is halted: {halted}", act.command("goal", "--clear"))
    if text and session["process"] and (unreachable := act.unreachable()):
        if not move:
            raise FleetError(
                f"a prompt could not be typed: {unreachable}", act.command("schedule", "--move", "-m", "TEXT")
            )
        command = send.vacate(act)
        if not act.dry_run:
            start.reopen(act, command, None)
    due, failure = due_time(act, at, now), situation.failure(act.seen)
    when = f"due at {times.clock(due, now)}" if due > now else "due at the next sweep"
    if act.dry_run:
        return Outcome(None, f"would queue a {'prompt' if text else 'resume'}, {when}")
    fresh: Json = {"due": due, "created": now, "by": "human", "held": None, "reason": "waits for its time"}
    fresh |= {"branch": session["cwd"] and checkouts.branch(session["cwd"]), "attempts": 0}
    fresh |= {} if priority is None else {"priority": priority}
    failed = {"failed_at": failure["at"], "cause": failure["kind"]} if failure else {}
    with store.Transaction():
        line = queue.in_line(queue.of([act.id]))
        if not text and any(job["status"] == "running" for job in line):
            raise FleetError("a job of its is running", "fleet-jobs")
        again = [] if text else [job for job in line if job["held"] or job["text"] is None]
        for job in again:
            queue.change(job, job | fresh | ({} if job["text"] else failed), "human")
        if not again:
            queue.add(jobs.new(act.id, due, now, "", text=text) | fresh | ({} if text else failed))
    machine.keep_awake(act.settings)
    what = "released" if any(job["held"] for job in again) else "moved" if again else "queued"
    hint = None if store.get(store.OURS, "scheduler") else "fleet-install"
    warning = ". No scheduler is installed to run it" if hint else ""
    return Outcome(
        None, f"{what} its {'prompt' if text else again[0]['kind'] if again else 'resume'}, {when}{warning}", hint
    )


def cancel(act: Act) -> Outcome:
    if act.dry_run:
        return Outcome(None, f"would cancel {len(queue.in_line(queue.of([act.id])))} jobs")
    situation.queue_resume(act.seen, act.settings)  # or the next sweep would find the failure and queue one
    count = queue.cancel(act.id, "you cancelled it", time.time(), prompts_too=True)
    detail = f"cancelled {count} job{'s' * (count != 1)}"
    if resume.disarm(act):
        return Outcome(None, f"{detail}, and Claude Code's auto-continue")
    if situation.armed(act.seen):
        return Outcome(None, f"{detail}; Claude Code may still continue by itself, unless you press Esc in it")
    return Outcome(None, detail)
