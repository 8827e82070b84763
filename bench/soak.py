"""A bad night in a few minutes: twenty real Claude Code sessions, limits, faults and a person.

    soak.py [SEED]...

The seed fixes the plan and the faults, though not the machine's timing.
"""

import random
import sqlite3
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from subprocess import DEVNULL

import psutil
from lab import Lab, Session, alive, until
from soak_audit import audit

STORM, CALM = 150, 600  # seconds of faults, and at most to recover in
LIMITS, LIMIT_SECONDS = (10, 55, 130), 15
RESERVE, RESERVE_SECONDS = 90, 30
SETTINGS = {"resume_buffer": "2s", "resume_transient_after": "2s", "resume_retry_after": "5s", "resume_gate_wait": "6s"}
SETTINGS |= {"state_stall_after": "10s", "resume_churn_after": "15s", "resume_max_unattended": 9, "quota_keep": "2s"}
SETTINGS |= {"resume_transient_attempts": 6, "drive_enabled": True, "goal_no_improve": 12}
# The goals of the driven sessions, which every cycle repeats: some ask for permission, and some are slow enough
# to meet a kill or the reserve in mid-turn. The last one's check can never pass.
GOALS = {
    "s16": "@bash echo >> goal-s16",
    "s17": "@bash touch asked-s17;; @bash echo >> goal-s17",
    "s18": "@bash sleep 25;; @bash echo >> goal-s18",
    "s19": "@bash sleep 20;; @bash echo >> goal-s19",
}
# Each prompt ends in a token that names its session and its number.
WORK = [
    "@say {}",
    "@slow 3;; {}",
    "@status 529;; {}",
    "@bash touch asked-{};; @say {}",
    "@bash sleep 2;; @say {}",
    "@hang {}",
]


class Night:
    def __init__(self, lab, seed):
        self.lab, self.rng, self.counts = lab, random.Random(seed), Counter()
        self.sessions, self.scheduled, self.typed, self.drafts = {}, [], [], {}
        self.approved, self.exited, self.reopened, self.two_writers = set(), set(), set(), set()
        self.reserve, self.over = (0, 0), threading.Event()

    def evening(self):
        lab = self.lab.boot().log_in().night(**SETTINGS)
        lab.control(used={"7d": [0.2, 86400]})
        lab.verdicts(*["progress"] * 400)
        for number in range(16):
            name = f"s{number:02}"
            session = self.sessions[name] = lab.start(name)
            session.ask("@say Good evening")
            for order, wait in enumerate(sorted(self.rng.sample(range(30, 30 + STORM), 3))):
                work = self.rng.choices(WORK, [3, 3, 2, 3, 2, 0.5])[0]
                self.scheduled.append((name, f"{name}.job{order}", work, wait))
        for name in "s00", "s01", "s02":
            self.draft(name)
        for name, token, work, wait in self.scheduled:
            lab.run("fleet-schedule", name, "--at", f"{wait}s", "-m", work.format(token, token))
        for name in GOALS:
            self.spawn(name)

    def spawn(self, name):
        check = "false" if name == "s19" else f"test -e goal-{name}"
        goal = ["--goal", GOALS[name], "--check", check, "--max-cycles", "8", "--drive"]
        flags = ["--", "--permission-mode", "manual", "--allowedTools", "Bash(echo *)", "Bash(sleep *)", "Edit"]
        self.sessions[name] = Session(self.lab, self.lab.one("fleet-spawn", "--name", name, *goal, *flags)["id"])

    def draft(self, name):
        self.drafts[name] = self.sessions[name].pid
        self.sessions[name].draft(f"unsent-{name}")

    def watch_writers(self):
        while not self.over.wait(0.1):
            holders = Counter(entry["sessionId"] for entry in self.lab.registry() if alive(entry["pid"]))
            self.two_writers |= {session for session, count in holders.items() if count > 1}

    def pick(self, *statuses):
        """A session in a pane of the person's, with no goal and no draft."""
        names = [
            name for name, s in self.sessions.items() if s.pane and name not in self.drafts and name not in self.exited
        ]
        fitting = [name for name in names if any(e.get("status") in statuses for e in self.sessions[name].entries())]
        return self.rng.choice(fitting) if fitting else None

    def enter(self, name, text):
        keys = ["load-buffer", "-", ";", "paste-buffer", "-p", "-d", "-t", self.sessions[name].pane]
        self.lab.tmux(*keys, ";", "send-keys", "-t", self.sessions[name].pane, "Enter", stdin=text, status=None)

    def types(self):
        if name := self.pick("idle"):
            self.typed.append((name, token := f"{name}.typed{len(self.typed)}"))
            self.enter(name, self.rng.choice([f"@say {token}", f"@say {token}", f"@bash touch asked-{token}"]))
            return True
        return False

    def answers(self):
        for record in self.lab.records("fleet-scan", status=None):
            if record["gate"] and record["gate"]["tool"] == "Bash":
                self.approved.add(record["gate"]["summary"].split()[-1])
                return self.lab.one("fleet-approve", stdin=[record], status=None)["ok"]
        return False

    def exits(self):
        if len(self.exited) < 2 and (name := self.pick("idle")):
            self.exited.add(name)
            self.enter(name, "/exit")
            return True
        return False

    def sigkill(self):
        entries = [
            entry for entry in self.lab.registry() if entry.get("name") not in self.drafts and alive(entry["pid"])
        ]
        with suppress(psutil.Error, IndexError):
            psutil.Process(self.rng.choice(entries)["pid"]).kill()
            return True
        return False

    def kills_a_driven_turn(self):
        entries = [entry for name in GOALS for entry in self.sessions[name].entries() if entry.get("status") == "busy"]
        with suppress(psutil.Error, IndexError):
            psutil.Process(self.rng.choice(entries)["pid"]).kill()
            return True
        return False

    def sweep(self, prefix=""):
        self.lab.popen(["sh", "-c", f"{prefix} exec fleet-sweep --log"], stdout=DEVNULL, stderr=DEVNULL)
        return True

    def killed_sweep(self):
        """Every step of one kind, at some point of its work."""
        word = self.rng.choice(["fleet-resume-due"] * 3 + ["fleet-reap", "fleet-helper", "sleeper", "after-turn"])
        delay = self.rng.uniform(0.1, 2)

        def kill():
            for step in self.lab.processes(word):
                with suppress(psutil.Error):
                    step.kill()
                    self.counts["killed steps"] += 1

        self.sweep()
        threading.Timer(delay, kill).start()
        return False

    def full_store(self):
        """With no file allowed to grow, every write fails as on a full disk."""
        return self.sweep("ulimit -f 0;")

    def locked_store(self):
        def hold():
            store = sqlite3.connect(self.lab.home / ".local/state/fleet/fleet.db", isolation_level=None, timeout=30)
            store.execute("BEGIN EXCLUSIVE")
            self.over.wait(12)
            store.close()

        threading.Thread(target=hold).start()
        return True

    def limit(self):
        self.lab.control(limit_s=LIMIT_SECONDS)
        for _ in range(4):
            self.types()
        return True

    def enters_reserve(self):
        self.lab.control(used={"7d": [0.95, RESERVE_SECONDS]})
        self.reserve = time.time(), time.time() + RESERVE_SECONDS - 1
        return True

    def killed_tmux(self):
        self.check_drafts()
        self.lab.tmux("kill-server", status=None)
        until(lambda: not any(alive(pid) for pid in self.drafts.values()))
        self.drafts = {}
        for session in self.sessions.values():
            session.pane = None
        # The person brings some back.
        for name in ["s00", "s03", "s04", "s05", "s06", "s07", "s16", "s18"]:
            result = self.lab.one("fleet-attach", "--background", self.sessions[name].id, status=None)
            if result["via"] == "resume":
                self.reopened.add(name)
                panes = [entry["tmux"].rpartition(".")[2] for entry in self.sessions[name].entries()]
                self.sessions[name].pane = panes[0] if panes and name < "s16" else None
        return True

    def check_drafts(self):
        for name in self.drafts:
            screen = self.sessions[name].screen
            try:
                until(lambda screen=screen, name=name: f"unsent-{name}" in screen() or "stashed" in screen(), 20)
                self.counts["drafts kept"] += 1
            except AssertionError:
                self.counts["drafts lost"] += 1
                print(screen())

    def storm(self):
        plan = [(at, self.limit) for at in LIMITS] + [(RESERVE, self.enters_reserve)]
        plan += [(at, self.sweep) for at in range(0, STORM, 3)] + [(self.rng.uniform(100, 120), self.killed_tmux)]
        often = {self.types: 12, self.answers: 20, self.exits: 2, self.sigkill: 8, self.killed_sweep: 30}
        often[self.kills_a_driven_turn] = 5
        for fault, times in (often | {self.sweep: 10, self.full_store: 5, self.locked_store: 2}).items():
            plan += [(self.rng.uniform(0, STORM), fault) for _ in range(times)]
        began = time.monotonic()
        for at, event in sorted(plan, key=lambda step: step[0]):
            time.sleep(max(0, began + at - time.monotonic()))
            self.counts[event.__name__.replace("_", " ")] += event()

    def calm(self):
        """Sweep until two sweeps in a row find nothing to do."""
        self.lab.control(verdicts_left=0)
        self.lab.verdicts(*["done"] * 200)
        deadline, quiet = time.monotonic() + CALM, 0
        while quiet < 2 and time.monotonic() < deadline:
            acted = self.lab.run("fleet-sweep", status=None).stdout
            with suppress(AssertionError):
                until(lambda: not self.lab.steps() + self.lab.processes("fleet-resume-due"))
            self.answers()
            jobs = [job for job in self.lab.records("fleet-jobs") if job["status"] in ("pending", "running")]
            working = [entry for entry in self.lab.registry() if alive(entry["pid"]) and entry.get("status") != "idle"]
            quiet = 0 if acted or jobs or working else quiet + 1


def night(seed):
    began = time.monotonic()
    with Lab() as lab:
        one = Night(lab, seed)
        threading.Thread(target=one.watch_writers).start()
        try:
            one.evening()
            one.storm()
            one.calm()
        finally:
            one.over.set()
        faults = audit(one)
    print(
        f"Seed {seed}, {time.monotonic() - began:.0f} s:",
        ", ".join(f"{n} {what}" for what, n in sorted(one.counts.items())),
    )
    print("\n".join(f"  FAULT {fault}" for fault in faults) or "  no fault", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(sum(night(int(seed)) for seed in sys.argv[1:] or ["1"]))
