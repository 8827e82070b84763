"""The records of a made-up fleet of Claude Code sessions, one in every state."""

from collections import Counter

from fleet import Json
from fleet.model.goal import CheckResult
from fleet.model.rules import verdicts
from fleet.model.session import TmuxWindow
from fleet.system.times import iso

TITLES = {
    "migration": "Move orders to the new schema",
    "routes": "Version the public API",
    "search": "Add typo tolerance to search",
    "rounding": "Round taxes per line",
    "flaky-login": "Fix the flaky login test",
    "parser": "Port the parser to the new grammar",
    "upgrade": "Upgrade the Terraform providers",
    "refactor": "Split the order service",
    "csv-export": "Export invoices as CSV",
    "readme": "Shorten the quick start",
    "dark-mode": "Add a dark theme",
    "audit": "Audit the IAM roles",
    "typos": "Fix typos in the guides",
}


def records(now: float) -> list[Json]:
    def ago(minutes: float) -> str | None:
        return iso(now - minutes * 60)

    windows: Counter[str] = Counter()

    def window(project: str, name: str) -> TmuxWindow:
        windows[project] += 1
        return {"session": project, "window": name, "index": windows[project]}

    def session(name: str, place: str, status: str | None, minutes: float, tokens: int, **more: object) -> Json:
        project, branch = place.split(":")
        process = {"pid": None, "status": status, "kind": "interactive", "since": ago(minutes)} if status else None
        turn = "open" if status in ("busy", "waiting") else "ended"
        empty = dict.fromkeys(
            ("transcript", "host", "account", "ended", "gate", "tool", "failure", "job", "goal", "quota")
        )
        return {
            "id": f"demo-{name}",
            "demo": True,
            "name": name,
            "title": TITLES[name],
            "cwd": f"/demo/{project}",
            "branch": branch,
            "model": "claude-sonnet-4-5",
            "permission_mode": "default",
            "last_prompt": f"Work on {name.replace('-', ' ')}, and run the tests when you are through.",
            "last_reply": "I have read the code and will start with the failing case.",
            "last_activity": ago(minutes),
            "output_tokens": tokens,
            "context_tokens": tokens // 12,
            "turn": "failed" if "failure" in more else turn,
            "process": process,
            "tmux": window(project, name) if process else None,
            "subagents": 0,
            "unattended": False,
            **empty,
            **more,
        }

    def gate(kind: str, tool: str, summary: str, minutes: float) -> Json:
        return {"id": f"demo-{kind}", "kind": kind, "tool": tool, "summary": summary, "since": ago(minutes)}

    def goal(text: str, verdict: str, reason: str, cycles: int, spent: int, halted: str | None = None) -> Json:
        failed = verdict != "done"
        output = "9 failed" if failed else "214 passed"
        results: list[CheckResult] = [{"command": "pytest -q", "status": int(failed), "output": output}]
        judged: Json = {"verdict": verdict, "reason": reason, "current": True, "tree": None, "results": results}
        counts = {"cycles": cycles, "max_cycles": 12, "spent": spent, "budget": 500_000, "halted": halted}
        basis = {"checks": ["pytest -q"], "rests_on": "1 check, and a judge who saw the change"}
        judged["findings"] = [verdicts.of_check(result) for result in results]
        return {"goal": text, "drive": True} | judged | counts | basis

    limit = {
        "kind": "usage",
        "message": "You've hit your session limit",
        "at": ago(38),
        "resets_at": ago(-95),
    }
    overload = {"kind": "transient", "message": "API Error: 529 Overloaded", "at": ago(7), "resets_at": None}
    migrate = gate("permission", "Bash", "make migrate ENV=staging", 12)
    ask = gate("question", "AskUserQuestion", "Keep the v1 routes?", 3)
    flaky = goal("Fix the flaky login test", "rejected", "Claims done, but pytest fails", 4, 265_000)
    port = goal("Port the parser to the new grammar", "progress", "9 cases remain", 12, 468_000, "no cycles are left")
    export = goal("Export invoices as CSV", "done", "All 214 tests pass", 3, 190_000)
    rounding = goal("Round taxes per line", "blocked", "test_total contradicts the spec", 2, 96_000)
    tests = {"name": "Bash", "summary": "npm test -- --run", "since": ago(1)}
    return [
        session("migration", "api:schema-v2", "waiting", 12, 412_000, gate=migrate),
        session("routes", "api:main", "waiting", 3, 88_400, gate=ask),
        session("search", "web:search", "idle", 7, 301_000, failure=overload),
        session("rounding", "billing:tax", "idle", 33, 96_000, goal=rounding),
        session("flaky-login", "web:fix-login", "idle", 21, 265_000, goal=flaky),
        session("parser", "cli:grammar", "idle", 64, 468_000, goal=port),
        session("upgrade", "infra:deps", "busy", 26, 54_000),
        session("refactor", "api:services", "idle", 38, 1_420_000, failure=limit),
        session("csv-export", "billing:csv", "idle", 47, 190_000, goal=export),
        session("readme", "docs:main", "idle", 5, 9_100, last_reply="The quick start now fits one screen."),
        session("dark-mode", "web:theme", "busy", 1, 730_000, tool=tests),
        session("audit", "infra:main", "busy", 4, 1_050_000, subagents=3),
        session("typos", "docs:main", None, 310, 2_300, last_reply="Fixed 14 typos.", ended="exit"),
    ]
