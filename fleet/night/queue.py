"""Add, change and cancel jobs, each with what follows from it."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.model.rules import changes, line
from fleet.model.rules import goals as goal_rules
from fleet.store import database, events, goals, jobs

if TYPE_CHECKING:
    from fleet.model.event import Actor
    from fleet.model.job import Job


def is_news(old: Job, new: Job) -> bool:
    if new["status"] == "running":
        return False
    return new["status"] != old["status"] or new["hold"] != old["hold"]


def change(old: Job, new: Job, actor: Actor = "auto") -> bool:
    """Replace a job, unless it has changed since it was read. A new status or hold is an event."""
    if new == old:
        return True
    with database.Transaction():
        if not jobs.replace(old, new):
            return False
        if new["kind"] == "cycle" and new["sent"] != old["sent"]:
            goals.update(new["session"], lambda goal: goal_rules.after_sending(goal, new["turn"], bool(new["sent"])))
        if is_news(old, new):
            fine = new["status"] != "failed" and not new["hold"]
            events.log(new["session"], actor, "job", f"{new['status']}: {new['reason']}", fine)
    return True


def cancel(session: str, reason: str, at: float, prompts_too: bool = False) -> int:
    """The person's doing. Returns how many jobs it ended."""
    with database.Transaction():
        waiting = line.in_line(jobs.of(session))
        doomed = [job for job in waiting if prompts_too or line.gives_way(job)]
        for job in doomed:
            change(job, changes.close(job, "cancelled", reason, at), "human")
    return len(doomed)
