"""The verbs of `fleet`: each one's job, and which of them a mistaken word may mean."""

from difflib import get_close_matches

# In the order of `fleet --help`.
BY_JOB = {
    "Look": ["pick", "show", "scan", "state", "fmt", "watch", "wait", "log", "demo"],
    "Steer": ["spawn", "send", "approve", "deny", "attach", "stop", "kill", "hide"],
    "Leave it overnight": ["schedule", "jobs", "quota", "report", "handoff"],
    "Give it goals and tasks": ["goal", "oracle", "drive", "queue", "tasks", "diff", "land"],
    "Set up": ["install", "doctor", "selftest", "uninstall"],
    "Run by Claude Code and the scheduler": ["hook", "sweep", "resume-due", "reap"],
}
ALL = [verb for verbs in BY_JOB.values() for verb in verbs]

# What follows `fleet`, and the words that other tools have for it.
OTHER_WORDS = {
    "": "ls list ps status sessions table",
    "--version": "version",
    "--help": "man usage commands",
    "pick": "ui tui top dashboard menu",
    "show": "info inspect describe view cat transcript",
    "show --log": "logs history",
    "log": "logs history events",
    "scan --grep": "grep search find",
    "watch": "tail follow monitor",
    "spawn": "new start run create launch",
    "send": "prompt say tell message reply continue",
    "approve": "yes allow accept answer",
    "deny": "no reject refuse",
    "attach": "resume continue open go jump focus switch",
    "stop": "interrupt pause abort cancel",
    "kill": "quit exit close end terminate",
    "hide": "rm remove delete forget archive",
    "schedule": "resume at later",
    "schedule --cancel": "cancel",
    "quota": "usage limits",
    "report": "morning summary",
    "oracle": "judge verify",
    "queue": "add enqueue",
    "queue --cancel": "cancel",
    "queue --retry": "retry",
    "tasks": "backlog todo",
    "land": "merge",
    "install": "setup init upgrade update",
    "doctor": "check health diagnose",
    "selftest": "test",
}


def meant_by(word: str) -> list[str]:
    """Command lines for a word that is no verb: by its meaning, else as the start of one, else by its spelling."""
    word = word.lower().removeprefix("fleet-")
    by_meaning = [verb for verb, words in OTHER_WORDS.items() if word in words.split()]
    by_start = [verb for verb in ALL if len(word) > 1 and verb.startswith(word)]
    found = by_meaning or by_start or spelt_like(word)
    return [f"fleet {verb}".rstrip() for verb in found]


def spelt_like(word: str) -> list[str]:
    known = [*ALL, "help"]
    with_the_same_letters = [verb for verb in known if sorted(verb) == sorted(word)]
    return with_the_same_letters or get_close_matches(word, known, n=3, cutoff=0.7)
