"""The hook and a repeat scan after a year of use: twenty sessions a night, each with a job and a run."""

import json
import sqlite3
import time
import uuid

from lab import Lab
from measure import medians, ratio, report, timed
from scans import fill
from sends import prompt_hook

from fleet.night import jobs


def age(lab, recent):
    store, now = sqlite3.connect(lab.home / ".local/state/fleet/fleet.db"), time.time()
    with store:
        for number in range(365 * 20):
            session, at = recent[number] if number < len(recent) else str(uuid.uuid4()), now - number * 4320
            job = jobs.close(jobs.new(session, at, at, "waits", by="auto", cause="usage"), "finished", "resumed", at)
            store.execute("INSERT INTO jobs (id, status, job) VALUES (?, 'finished', ?)", (session, json.dumps(job)))
            event = (at, session, "auto", "resume", True, "resumed, via tmux")
            store.executemany(
                "INSERT INTO events (at, id, actor, action, ok, detail) VALUES (?,?,?,?,?,?)", [event] * 30
            )
            store.executemany("INSERT INTO intents (at, id, kind) VALUES (?, ?, 'prompt')", [(at, session)] * 5)
            run = {
                "since": at,
                "latest": at,
                "back": at,
                "finished": at,
                "reported": True,
                "cwd": "/src",
                "holder": None,
            }
            notes = {"run": run, "report": {"said": "report " * 200}, "launch": {"path": "/bin:" * 100}, "started": at}
            store.executemany(
                "INSERT INTO notes VALUES (?, ?, ?)", [(session, k, json.dumps(v)) for k, v in notes.items()]
            )
    store.close()
    lab.run("fleet-reap")


def main():
    with Lab() as fresh, Lab() as old:
        fill(fresh.install())
        age(old, list(fill(old.install())))
        ratio(
            "The prompt hook after a year, against a fresh one", *medians(60, prompt_hook(old), prompt_hook(fresh)), 1.2
        )
        scans = [timed(lab, "fleet-scan | fleet-state") for lab in (old, fresh)]
        ratio("A repeat scan after a year, against a fresh one", *medians(60, *scans), 1.2)
        old.sh("rm -r ~/.claude/projects; fleet-scan")
        report("Cache files for deleted transcripts", sum(p.is_file() for p in (old.home / ".cache").rglob("*")), 0, "")
