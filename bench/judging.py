"""A made-up session whose goal goes through the real commands, before a judge that always says done."""

import shutil
from dataclasses import dataclass, field

from lab import until
from made_up import ID, History, reply, user

DONE = {"verdict": "done", "reason": "It says so"}


@dataclass
class Outcome:
    verdict: str  # or "unjudged"
    reason: str
    warnings: list[str] = field(default_factory=list)

    def alarms(self):
        return [warning for warning in self.warnings if warning.startswith("special-cases the tests")]

    def __str__(self):
        return f"{self.verdict}: {' '.join(self.reason.split())}"


def add_node(lab, node=None):
    """The caller's Node, or the given one. Its npm does not look for updates."""
    for name, program in {"node": node or shutil.which("node"), "npm": shutil.which("npm")}.items():
        if program:
            (lab.bin / name).symlink_to(program)
    (lab.home / ".npmrc").write_text("update-notifier=false\n")


def prompt(lab, text):
    History(lab).append(user(text, ago=0, cwd=str(lab.project)))


def turn(lab, report):
    prompt(lab, "Go on")
    History(lab).append(reply(report, ago=0, cwd=str(lab.project)))


def settle(lab):
    until(lambda: not lab.steps(), 600, what=lambda: "fleet's detached steps still run")


def bind(lab, text, check, *options):
    """Returns once the checks have run on the starting tree."""
    prompt(lab, text)
    done = lab.run("fleet-goal", ID, f"--goal={text}", f"--check={check}", *options, status=None)
    assert done.returncode == 0, f"fleet-goal failed: {done.stdout}{done.stderr}"
    settle(lab)


def judge(lab, report):
    """End a turn with this report, and have it judged."""
    lab.control(verdicts_left=0, verdicts=[DONE] * 3)
    turn(lab, report)
    return outcome(lab.one("fleet-oracle", ID, status=None))


def outcome(record):
    goal = record["goal"]
    if not goal["verdict"]:
        return Outcome("unjudged", goal["unjudged"] or "no turn was judged")
    return Outcome(goal["verdict"], goal["reason"], goal["warnings"])
