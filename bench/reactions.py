"""How soon a prompt follows its cause, with default settings, the hooks and no sweep. Timed by the API's log."""

import statistics
import time
from datetime import UTC, datetime

from lab import Lab, Session, until
from measure import report

ROUNDS = 8


def worst(name, waits, limit):
    report(f"{name}, at worst", max(waits), limit, " s", f"median {statistics.median(waits):.2f} s of {len(waits)}")


def cycles(lab):
    """The scripted API answers at once, so a turn ends as its request comes. The judge's start-up is counted."""
    lab.verdicts(*["progress"] * ROUNDS, "done")
    goal = ["--goal", "@say More", "--check", "true", "--drive"]
    claude = Session(lab, lab.one("fleet-spawn", *goal)["id"])
    while len(claude.requests()) <= ROUNDS:
        time.sleep(1)  # a closer watch would slow what it measures
    moments = [request["at"] for request in claude.requests()]
    return [after - before for before, after in zip(moments, moments[1:], strict=False)]


def lateness(lab, claude, dead, ahead):
    if dead:
        lab.run("fleet-kill", claude.id)
    due = time.time() + ahead
    text, at = f"@say {due}", datetime.fromtimestamp(due, UTC).isoformat() if ahead else "now"
    lab.run("fleet-schedule", claude.id, "--at", at, "-m", text)
    time.sleep(ahead + 2)
    sent = until(lambda: [request["at"] for request in claude.requests() if text in request["prompt"]])
    until(lambda: not lab.steps())
    return sent[0] - due


def main():
    # Every job takes a reading of its own, which is the slower case.
    with Lab() as lab:
        lab.boot().log_in().install().control(used={"7d": [0.2, 86400]})
        lab.env |= {"FLEET_DRIVE_ENABLED": "true", "FLEET_GOAL_NO_IMPROVE": "99", "FLEET_QUOTA_KEEP": "0"}
        worst("From a turn's end to its next cycle", cycles(lab), 3)
        claude = lab.start("one")
        for dead, kind in (False, "live"), (True, "dead"):
            worst(f"From a job's time to a {kind} session", [lateness(lab, claude, dead, 4) for _ in range(4)], 5)
            worst(f"From --at now to a {kind} session", [lateness(lab, claude, dead, 0) for _ in range(4)], 5)
