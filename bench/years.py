"""The hook and a repeat scan after a year of use: twenty sessions a night, each with a job and a run."""

import sqlite3
import subprocess
import sys
import time
import uuid

from lab import Lab
from measure import medians, ratio, report, timed
from scans import fill
from sends import prompt_hook

from fleet.agents.claude import launch
from fleet.model.rules import changes
from fleet.night import runs as night_runs
from fleet.store import database, jobs, notes, runs
from fleet.system import paths


def write_a_year(recent):
    """Into the store of this process's HOME."""
    now, events, intents = time.time(), [], []
    run, started = night_runs.new("/src", now, 0), launch.describe(["claude"], [], {"PATH": "/bin:" * 100}, "/src")
    with database.Transaction():
        for number in range(365 * 20):
            session, at = recent[number] if number < len(recent) else str(uuid.uuid4()), now - number * 4320
            jobs.add(changes.close(changes.new(session, "resume", at, at, "waits"), "finished", "resumed", at))
            runs.put(session, run | {"since": at, "latest": at, "back": at, "finished": at, "reported": True})
            runs.put_ledger(session, {"at": at, "said": "report " * 200, "commits": [], "files": []})
            notes.put_start(session, at, started)
            events += [(at, session, "auto", "resume", True, "resumed, via tmux")] * 30
            intents += [(at, session)] * 5
    with sqlite3.connect(paths.store_file()) as store:  # the store's own functions would date these today
        store.executemany("INSERT INTO events (at, id, actor, action, ok, detail) VALUES (?,?,?,?,?,?)", events)
        store.executemany("INSERT INTO intents (at, id, kind) VALUES (?, ?, 'prompt')", intents)
    store.close()


def age(lab):
    """Give it a heavy month's history, and a year's store."""
    env = lab.env | {"PYTHONPATH": ":".join(sys.path)}
    subprocess.run([sys.executable, __file__, *fill(lab.install())], env=env, check=True)
    lab.run("fleet-reap")


def main():
    with Lab() as fresh, Lab() as old:
        fill(fresh.install())
        age(old)
        hooks = medians(60, prompt_hook(old), prompt_hook(fresh))
        ratio("The prompt hook after a year, against a fresh one", *hooks, 1.2)
        scans = [timed(lab, "fleet-scan | fleet-state") for lab in (old, fresh)]
        ratio("A repeat scan after a year, against a fresh one", *medians(60, *scans), 1.2)
        old.sh("rm -r ~/.claude/projects; fleet-scan")
        report("Cache files for deleted transcripts", sum(p.is_file() for p in (old.home / ".cache").rglob("*")), 0, "")


if __name__ == "__main__":
    write_a_year(sys.argv[1:])
