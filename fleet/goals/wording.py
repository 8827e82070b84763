"""What the agent is told of its goal."""

from fleet.agents.claude import prompts
from fleet.goals.evidence import finding_text
from fleet.model.goal import Brief, GoalRecord, Terms

OPENING = "Work towards the goal below, and report what you did and what is left."
MOST_FAILING = 3


def task(goal: Brief, opening: str) -> str:
    lines = [opening, *(f"It is checked with: {check}" for check in goal["checks"])]
    if goal["protect"]:
        lines.append(f"Do not change: {', '.join(goal['protect'])}")
    if goal["may_change"]:
        lines.append(f"You may change these tests or settings: {', '.join(goal['may_change'])}")
    if goal["rubric"]:
        lines.append(f"Rubric: {goal['rubric']}")
    if goal["done_when"]:
        lines.append(f"Done when: {goal['done_when']}")
    return "\n".join([*lines, f"Goal: {goal['goal']}"])


def first_prompt(terms: Terms, message: str | None) -> str:
    goal: Brief = {
        "goal": terms["goal"],
        "done_when": terms.get("done_when"),
        "rubric": terms.get("rubric"),
        "checks": terms.get("checks", []),
        "protect": terms.get("protect", []),
        "may_change": terms.get("may_change", []),
    }
    text = task(goal, OPENING)
    return prompts.prepare(f"{text}\n\n{message}" if message else text)


def objection(goal: GoalRecord) -> str:
    """The next prompt after a verdict. Of hidden tests it says only that they fail."""
    stance = "rejected your last turn" if goal["verdict"] == "rejected" else "found progress, but the goal is not met"
    against = [one for one in goal["findings"] or [] if one["verdict"] != "done" and one["about"] != "hidden tests"]
    failing = [finding_text(one) for one in against if one["result"]]
    found = prompts.inert("\n\n".join([f"An independent check {stance}: {goal['reason']}", *failing[:MOST_FAILING]]))
    return prompts.prepare(task(goal, f"{found}\n\nGo on with the goal, and report what you did and what is left."))
