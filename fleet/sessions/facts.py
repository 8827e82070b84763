"""Put together all that is known of one session, and its record."""

from __future__ import annotations

import os
import time

from fleet import TYPE_CHECKING
from fleet.agents.claude import activity, choices, limits, registry
from fleet.git import checkouts
from fleet.model.rules import goals, line, quota
from fleet.system import processes, times

if TYPE_CHECKING:
    from fleet.agents.claude.summaries import Summary
    from fleet.model.facts import Facts, Holder, Notes, Starting
    from fleet.model.failure import Failure, FailureRecord
    from fleet.model.gate import Gate, Request
    from fleet.model.job import Job
    from fleet.model.quota import Quota
    from fleet.model.session import Ending, Process, Session


class Sources:
    """What the agent's files and the store say of one session."""

    def __init__(self, session: str, account: str, summary: Summary) -> None:
        self.session, self.account, self.summary = session, account, summary
        self.now = time.time()
        self.holder: Holder | None = None
        self.first_name: str | None = None  # that the agent made up for it
        self.doubt: str | None = None  # why it may be live without a holder
        self.notes = blank_notes()
        self.jobs: list[Job] = []
        self.requests: list[Request] = []
        self.quota: Quota | None = None
        self.former_ids: list[str] = []


def blank_notes() -> Notes:
    return {
        "launch": None,
        "mode": None,
        "model": None,
        "moved_from": None,
        "starting": None,
        "started": None,
        "ended": None,
        "hidden": None,
        "presence": None,
        "run": None,
        "goal": None,
    }


def starting_process(starting: Starting) -> Process | None:
    process = starting["process"]
    if not (processes.lives(process) if process else time.time() < starting["until"]):
        return None
    found = registry.unknown("fleet has started it, and it is not up yet", process["pid"] if process else None)
    return {**found, "hint": starting["hint"]}


def possible_holder(sources: Sources) -> Holder | None:
    """For a session that the agent does not list: a process that may have it all the same."""
    starting, summary = sources.notes["starting"], sources.summary
    if starting and (process := starting_process(starting)):
        return registry.holder({"cwd": starting["cwd"]}, process)
    launch = sources.notes["launch"]
    if launch and launch["process"] and processes.lives(launch["process"]):
        if launch["account"] != sources.account:
            return registry.on_unlisted_account(launch["account"]).get(sources.session)
        if process := registry.without_entry(sources.account, launch["process"]["pid"]):
            return registry.holder({}, process)
    if sources.doubt:
        return registry.holder({}, registry.unknown(sources.doubt))
    process = registry.unlisted(summary["version"], summary["active"])
    return registry.holder({}, process) if process else None


def ending(notes: Notes) -> Ending | None:
    """A start with no end after it was cut short."""
    end, start = notes["ended"], notes["started"]
    if end and end["at"] >= (start or 0):
        return end["how"]
    return "lost" if start else None


def failure_record(failure: Failure) -> FailureRecord:
    return {
        "kind": failure["kind"],
        "message": failure["message"],
        "at": times.iso(failure["at"]),
        "resets_at": times.iso_or_none(failure["resets_at"]),
    }


def name_of(sources: Sources, holder: Holder | None) -> str | None:
    given = holder["name"] if holder and not holder["name_is_made_up"] else None
    return given or sources.summary["name"] or sources.first_name or (holder["name"] if holder else None)


def record(sources: Sources, holder: Holder | None, gates: list[Gate], failure: Failure | None) -> Session:
    summary, notes = sources.summary, sources.notes
    subagents = activity.subagents(summary, holder) if holder else []
    calls = activity.open_calls(summary, subagents) if holder else []
    launch, run, goal = notes["launch"], notes["run"], notes["goal"]
    cwd = (holder["cwd"] if holder else None) or (choices.directory(summary, launch) if launch else summary["cwd"])
    job = line.next_or_last(sources.jobs)
    ended_turn = summary["replied"] if summary["turn"] == "ended" else None
    return {
        "id": sources.session,
        "name": name_of(sources, holder),
        "title": summary["title"],
        "cwd": cwd,
        "branch": summary["branch"] or (checkouts.branch(cwd) if cwd and os.path.isdir(cwd) else None),
        "transcript": summary["path"],
        "host": None,
        "account": sources.account,
        "model": summary["model"],
        "permission_mode": activity.mode(summary, notes),
        "last_prompt": summary["prompt"],
        "last_reply": summary["reply"],
        "last_activity": times.iso_or_none(summary["active"]),
        "output_tokens": summary["output_tokens"],
        "context_tokens": summary["context_tokens"],
        "turn": summary["turn"],
        "process": holder["process"] if holder else None,
        "tmux": None,
        "ended": None if holder else ending(notes),
        "gate": gates[0] if gates else None,
        "tool": activity.running_tool(holder, calls) if holder else None,
        "subagents": len(subagents),
        "failure": failure_record(failure) if failure else None,
        "job": line.record(job) if job else None,
        "unattended": run is not None and not run["back"],
        "goal": goals.record(goal, ended_turn, summary["output_tokens"]) if goal else None,
        "quota": quota.record(sources.account, sources.quota) if sources.quota else None,
    }


def of(sources: Sources) -> Facts:
    summary = sources.summary
    failure = limits.failure(summary["error"]) if summary["error"] else None
    if sources.holder and (withdrawn := activity.withdrawn_at(summary, sources.holder, sources.now)):
        summary = {**summary, "interrupted": withdrawn}
    holder = sources.holder or possible_holder(sources)
    gates = activity.gates(summary, holder, activity.subagents(summary, holder), sources.requests) if holder else []
    return {
        "session": record(sources, holder, gates, failure),
        "transcript": summary,
        "holder": sources.holder,
        "open_calls": len(summary["calls"]),
        "gates": gates,
        "former_ids": sources.former_ids,
        "failure": failure,
        "unfinished": activity.unfinished(summary),
        "notes": sources.notes,
        "jobs": sources.jobs,
    }
