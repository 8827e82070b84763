"""A little repository with a backlog. Its agents are the real Claude Code, whose one tool call runs a script."""

import json
import shlex

from judged import write
from lab import parse, until

CHECK = "sh check.sh"
FILES = {"check.sh": "for t in tests/*.sh; do sh $t || { echo $t fails; exit 1; }; done\n", "tests/a.sh": "true\n"}
FILES |= {"notes": "one\ntwo\nthree\n", ".gitignore": "*.local\ndeps/\n"}
# Each turn of a task runs its next script, and the last one again once there is no other.
AGENT = """d=$TMPDIR/agents/$1; echo >>$d/turns; n=$(wc -l <$d/turns | tr -d ' ')
until [ -e $d/$n ]; do n=$((n - 1)); done; exec sh -e $d/$n"""
ALLOW = ["--", "--allowedTools", "Bash(agent *)"]


class Queue:
    def __init__(self, lab, files=FILES, **settings):
        self.lab = lab.log_in()
        (lab.account / "settings.json").write_text(json.dumps({"permissions": {"defaultMode": "default"}}))
        lab.night(**settings).program("agent", AGENT)
        lab.verdicts(*["done"] * 100)
        self.commit(files)

    def commit(self, files):
        write(self.lab.project, files)
        self.lab.sh("git add -A && git commit -qm More")

    def git(self, command):
        return self.lab.sh(f"git {command}").strip()

    def goal(self, name, *scripts):
        write(self.lab.tmp / "agents" / name, {str(turn): script for turn, script in enumerate(scripts, 1)})
        return f"Do {name}\n@bash agent {name};; @say Done"

    def queue(self, *argv, status=0, **options):
        """What it prints, and what it says."""
        done = self.lab.run("fleet-queue", *argv, status=None, **options)
        assert done.returncode == status, done.stderr
        return parse(done.stdout), done.stderr

    def add(self, name, *scripts, options="", check=CHECK, **how):
        argv = ["--name", name, "--goal", self.goal(name, *scripts), "--check", check, *shlex.split(options), *ALLOW]
        return self.queue(*argv, **how)[0][0]

    def add_all(self, *items, options=""):
        """Each item has a name, scripts, and any fields of its own."""
        lines = [{"name": name, "goal": self.goal(name, *scripts), **fields} for name, scripts, fields in items]
        return self.queue("--file", "-", "--check", CHECK, *shlex.split(options), *ALLOW, stdin=lines)[0]

    def task(self, name):
        return self.lab.one("fleet-tasks", name)

    def statuses(self):
        return {task["name"]: task["status"] for task in self.lab.records("fleet-tasks")}

    def becomes(self, name, status, saying="", seconds=120, sweep=False):
        def reached():
            if sweep:
                self.lab.sweep()
            task = self.task(name)
            return task if task["status"] == status and saying in task["reason"] else None

        return until(reached, seconds, what=lambda: f"{self.task(name)}\n{self.lab.run('fleet-log').stdout[-3000:]}")

    def rests(self):
        until(lambda: not [step for step in self.lab.steps() if "sleeper" not in command_of(step)], 120)

    def prompts(self, name):
        session = self.task(name)["id"]
        return [one["prompt"] for one in self.lab.requests() if one["session"] == session and one["answer"] == "bash"]

    def gate(self, name):
        """A command that waits until the gate is opened."""
        return f"touch $TMPDIR/at-{name}; until [ -e $TMPDIR/{name} ]; do sleep 0.1; done"

    def reaches(self, name):
        until((self.lab.tmp / f"at-{name}").exists, 120)

    def open(self, name):
        (self.lab.tmp / name).touch()


def command_of(process):
    try:
        return process.cmdline()
    except Exception:
        return []
