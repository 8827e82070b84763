"""A store that the release of format 1 really wrote. That release is taken from the git history, and run."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tomllib

import pytest
from lab import BIN, ROOT, parse, until

from fleet.store import database

FORMAT_1 = "e0489587b6de1353ed5f9d1747c6b7a48f740322"
NEWER_FIELDS = {"task", "may_change", "hidden_tests", "challenge", "retries", "retried"}
NEWER_FIELDS |= {"lapsed", "due", "baseline", "findings"}
GIT = ["git", "-c", "safe.directory=*", "-C", ROOT]
pytestmark = pytest.mark.skipif(
    subprocess.run([*GIT, "cat-file", "-e", FORMAT_1], capture_output=True).returncode != 0,
    reason="needs the whole git history",
)
# Runs the migration, and is killed at its nth statement.
KILLED = """
import os, sqlite3, sys
from fleet.store import migrations
connection, statements = sqlite3.connect(sys.argv[1], isolation_level=None), iter(range(int(sys.argv[2])))
connection.set_trace_callback(lambda _: next(statements, None) is None and os.kill(os.getpid(), 9))
migrations.migrate(connection)
"""


class OldRelease:
    """Installed in a folder that comes first on the lab's PATH."""

    def __init__(self, lab):
        self.lab, source, self.bin = lab, lab.tmp / "old", lab.home / "bin"
        for folder in source, self.bin:
            folder.mkdir()
        lab.run("bash", "-c", f"git -c 'safe.directory=*' -C '{ROOT}' archive {FORMAT_1} | tar -xC {source}")
        for name, entry in tomllib.loads((source / "pyproject.toml").read_text())["project"]["scripts"].items():
            module, function = entry.split(":")
            run = f"import sys; sys.path[0] = '{source}'; import {module}; {module}.{function}()"
            (self.bin / name).write_text(f"#!{sys.executable}\n{run}\n")
            (self.bin / name).chmod(0o755)
        shutil.copytree(source / "bin", self.bin, dirs_exist_ok=True)
        lab.env["PATH"] = f"{self.bin}:{lab.env['PATH']}"

    def upgrade(self):
        """In place, as an installer does. Nobody runs fleet-install again."""
        for command in list(self.bin.iterdir()):
            command.unlink()
            command.symlink_to(BIN / command.name)


def store_of(lab):
    return lab.home / ".local/state/fleet/fleet.db"


def query(path, statement):
    connection = sqlite3.connect(path)
    try:
        return connection.execute(statement).fetchall()
    finally:
        connection.close()


def dump(path):
    tables = query(path, "SELECT name, sql FROM sqlite_master WHERE type = 'table' ORDER BY name")
    return query(path, "PRAGMA user_version"), [(sql, query(path, f"SELECT * FROM {name}")) for name, sql in tables]


def printed(lab):
    """All that the commands show of the store."""
    sessions = lab.records("fleet-scan", "--all")
    sessions = [{field: one[field] for field in one.keys() - {"title", "tmux"}} for one in sessions]
    for goal in filter(None, (one["goal"] for one in sessions)):
        for field in goal.keys() & NEWER_FIELDS:
            del goal[field]
    shown = [one["id"] for one in lab.records("fleet-scan")]
    reports = {one["id"]: one["report"] for one in lab.records("fleet-report", "--json") if one["id"] in shown}
    for report in reports.values():
        del report["needs_you"]  # which is a rule's answer, and not stored
        report.pop("why", None)
    return sessions, shown, reports, [lab.run(f"fleet-{verb}").stdout for verb in ("jobs", "log", "handoff")]


def a_night_of_the_old_release(lab):
    lab.night(drive_enabled=True).control(used={"7d": [0.2, 86400]})
    (lab.project / "tests").mkdir()
    (lab.project / "tests/test_a.py").write_text("assert 1\n")
    sessions = {name: lab.start(name, "--disallowedTools", "Write") for name in ("limited", "running", "held", "gone")}
    goal = ["--goal", "Do it", "--check", "true", "--protect", "tests", "--drive"]
    sessions["goal"] = lab.start("goal")
    lab.run("fleet-goal", "goal", *goal)
    sessions["goal"].ask("@say Begun")
    lab.verdicts("progress")
    lab.sh("fleet-wait goal --until idle | fleet-oracle | fleet-drive | fleet-wait --until idle")
    lab.run("fleet-oracle", "goal", status=1)  # the judge gives no verdict
    lab.run("fleet-schedule", "gone", "--at", "now", "-m", "@say ## Done\n- it\n## Next\n- no\n## Blocked\n- no")
    sessions["gone"].sweep_until("finished")
    lab.sh("fleet-wait gone --until idle | fleet-kill | fleet-hide")
    sessions["held"].ask("@say hi")
    lab.run("fleet-schedule", "held", "--at", "now", "-m", "released")
    until(lambda: lab.run("fleet-resume-due", env={"FLEET_RESUME_MAX_LATE": "0"}, status=None).returncode)
    lab.run("fleet-schedule", "running", "--at", "now", "-m", "@hang")
    sessions["running"].sweep_until("running")
    sessions["limited"].limit(3000).kill()
    lab.run("fleet-schedule", "limited", "--at", "2h", "-m", "later")
    until(lambda: not lab.processes("fleet-drive") + lab.processes("fleet-hook"))
    return sessions


def test_nothing_is_lost_and_the_night_goes_on(lab):
    old = OldRelease(lab)
    sessions = a_night_of_the_old_release(lab)
    before, store = printed(lab), store_of(lab)
    assert {job["status"] for job in parse(before[3][0])} == {"pending", "running", "finished"}

    untouched, statements = dump(store), 0
    assert untouched[0] == [(1,)]
    shutil.copy(store, copy := lab.tmp / "copy.db")
    while lab.run(sys.executable, "-c", KILLED, copy, statements, status=None).returncode:
        assert dump(copy) == untouched
        statements += 3
    assert statements > 30

    old.upgrade()
    assert printed(lab) == before
    assert dump(store) == dump(copy)
    database.create(str(fresh := lab.tmp / "fresh.db"))
    layout = "SELECT type, name, replace(replace(sql, ' ', ''), char(10), '') FROM sqlite_master ORDER BY name"
    assert query(store, layout) == query(fresh, layout)

    lab.verdicts("done")
    lab.run("fleet-goal", "goal", "--budget", "9000")
    (lab.project / "new.py").write_text("new since the snapshot\n")
    assert lab.one("fleet-oracle", "goal")["state"] == "done"
    assert "+new since the snapshot" in lab.requests()[-1]["prompt"]
    (lab.project / "tests/test_a.py").write_text("pass\n")
    assert "protected paths: tests/test_a.py" in lab.one("fleet-oracle", "goal", "--again")["reason"]
    sessions["running"].kill()
    lab.run("fleet-schedule", "limited", "held", "--at", "now")
    for name in "limited", "running", "held":
        sessions[name].sweep_until("finished", job=0)
    assert [prompt[:8] for prompt in sessions["running"].prompts()] == ["@hang", "Continue"]
    assert sessions["held"].prompts() == ["@say hi", "released"]
    assert any("--disallowedTools" in process.cmdline() for process in lab.processes(sessions["limited"].id))
    sessions["held"].becomes("idle")
    sessions["held"].ask("@bash touch x", "gate")
    assert lab.one("fleet-approve", "held")["via"] == "hook", "which the old release installed"


def test_hooks_that_race_the_migration_lose_nothing(bare):
    old = OldRelease(bare)
    end = """echo '{"hook_event_name": "SessionEnd", "session_id": "s'$n'"}' | fleet-hook"""
    bare.install().sh(f"for n in $(seq 10); do {end}; done")
    left_running = sqlite3.connect(store_of(bare), isolation_level=None)
    left_running.execute("SELECT * FROM notes").fetchall()
    old.upgrade()
    bare.sh(f"for n in $(seq 11 40); do {end} & done; wait")
    assert query(store_of(bare), "SELECT count(*) FROM notebook WHERE kind = 'ended'") == [(40,)]
    assert bare.faults() == []
    for write in "REPLACE INTO notes VALUES ('s', 'run', '{}')", "INSERT INTO jobs (id, job) VALUES ('s', '{}')":
        with pytest.raises(sqlite3.OperationalError):
            left_running.execute(write)


def test_a_row_that_cannot_be_read_leaves_the_store_as_it_was(bare):
    old = OldRelease(bare)
    with sqlite3.connect(store_of(bare.install())) as connection:
        connection.execute("INSERT INTO notes VALUES ('s', 'run', ?)", [json.dumps({})])
    before = dump(store_of(bare))
    old.upgrade()
    assert "not as format 1 has it" in bare.run("fleet-log", status=1).stderr
    assert dump(store_of(bare)) == before
