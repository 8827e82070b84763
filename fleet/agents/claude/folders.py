"""Where a change to a session first shows."""

import os

from fleet.agents.claude import history
from fleet.model.session import Session


def of_statuses(account: str) -> list[str]:
    """A file in these changes when a session starts, ends or turns to something else."""
    return [f"{account}/sessions", f"{account}/jobs", *(job.path for job in history.entries(f"{account}/jobs"))]


def of_transcripts(sessions: list[Session]) -> set[str]:
    return {os.path.dirname(one["transcript"]) for one in sessions if one["transcript"] and not one["host"]}
