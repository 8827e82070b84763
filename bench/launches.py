"""A seeded matrix of launches, each killed and resumed, and compared with what it was by the API's log."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import psutil
from lab import Lab, until
from measure import report

LAUNCHES = 60
DENY = '{"permissions": {"deny": ["WebFetch"]}}'
FLAGS = [
    [],
    ["--disallowedTools", "Bash"],
    ["--tools", "Read,Write"],
    ["--settings", DENY],
    ["--settings", "deny.json"],
    ["--settings", '{"permissions": {"deny": ["Edit"]}, "env": {"DEPLOY_TOKEN": "made-up"}}'],
    ["--model", "opus", "--effort", "low"],
]
SOURCES = [[], [], ["--setting-sources", "project"], ["--safe-mode"], ["--restricted"]]
MODES = ["manual", "acceptEdits", "plan", "dontAsk"]
ENVIRONMENTS = [
    [],
    ["DATABASE_URL=dev"],
    ["-u", "DATABASE_URL", "CLAUDE_CODE_DISABLE_CRON=1"],
    ["DATABASE_URL=postgres://dev:made-up@localhost/dev"],
    ["ANTHROPIC_MODEL=haiku"],
    ["ANTHROPIC_AUTH_TOKEN=made-up-gateway"],
]


def state(session):
    request, process = session.requests()[-1], psutil.Process(session.pid)
    shown = {key: request[key] for key in ("model", "effort", "payer")}
    return shown | {
        "tools": sorted(request["tools"]),
        "mode": until(lambda: re.findall("[⏸⏵] (.*?) on", session.screen()))[-1],
        "cwd": process.cwd(),
        "name": session.entries()[0]["name"],
        "database": process.environ().get("DATABASE_URL"),
    }


def one_launch(seed):
    """Returns why it was held, or else what differs after the resume."""
    rng = random.Random(seed)
    flags, mode, env = rng.choice(FLAGS) + rng.choice(SOURCES), rng.choice(MODES), rng.choice(ENVIRONMENTS)
    shifted = rng.random() < 0.3
    with Lab() as lab:
        lab.boot().night().tmux("new-session", "-d", env={"DATABASE_URL": "prod"})
        (lab.project / "deny.json").write_text(DENY)
        session = lab.start("one", *flags, mode=mode, env=env or ["DATABASE_URL=dev"])
        session.ask("@say hi")
        if shifted:
            first = state(session)["mode"]
            session.keys("BTab")
            until(lambda: state(session)["mode"] != first)
            session.ask("@say again") if rng.random() < 0.5 else lab.sweep()
        if rng.random() < 0.7:
            lab.sweep()
        before, asked = state(session), len(session.requests())
        session.kill()
        sweeps = {"DATABASE_URL": "the-sweeps", "ANTHROPIC_MODEL": "sonnet", "ANTHROPIC_API_KEY": "the-sweeps"}
        lab.run("fleet-schedule", "one", "--at", "now", "-m", "@say back", env=sweeps)
        until(
            lambda: lab.sweep(env=sweeps) is not None and (session.requests()[asked:] or session.jobs()[0]["held"]), 90
        )
        if session.jobs()[0]["held"]:
            return session.jobs()[0]["reason"], {}
        session.pane = lab.tmux("list-panes", "-t", f"fleet-{session.id[:8]}", "-F", "#{pane_id}").strip()
        after = state(session)
    if "made-up@" in (before["database"] or ""):  # a secret, which is left out
        before["database"] = None
    differences = {key: (before[key], after[key]) for key in before if before[key] != after[key]}
    if differences:
        print(f"Seed {seed}, {flags} {mode} {env}: {json.dumps(differences)}")
    return None, differences


def main():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(one_launch, range(LAUNCHES)))
    held = [reason for reason, _ in results if reason]
    print(f"{LAUNCHES} launches: {LAUNCHES - len(held)} resumed, {len(held)} held.")
    for reason in sorted(set(held)):
        print(f"  {held.count(reason)} {reason}")
    report("Resumes that are wider, or differ at all", sum(bool(differences) for _, differences in results), 0, "")
