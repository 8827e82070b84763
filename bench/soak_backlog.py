"""A bad night for a backlog: twenty tasks on one repository, with limits, kills, cheats and a person in the morning.

    soak_backlog.py [SEED]...

The seed fixes the plan and the faults, though not the machine's timing. A fault is due once so many tasks have
begun, and then waits for its victim, so a slow machine meets the same faults as a fast one.
"""

import json
import random
import shlex
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from subprocess import DEVNULL

import psutil
import soak_shop as shop
from judged import write
from lab import Lab, alive, until
from queued import ALLOW, Queue, command_of
from soak_backlog_audit import PARALLEL, TARGET, audit, checkout_state

NIGHT, MORNING = 900, 240  # seconds at most
SWEEP_EVERY, BETWEEN_FAULTS, LIMIT_SECONDS = 4, 1, 8
SETTINGS = {"resume_buffer": "2s", "resume_transient_after": "2s", "resume_retry_after": "5s", "quota_keep": "20s"}
SETTINGS |= {"resume_max_unattended": 9, "resume_transient_attempts": 6, "queue_parallel": PARALLEL}
SETTINGS |= {"goal_no_improve": 12}
RETRIES = 6  # of an honest task, which spends one whenever a resume finds its work undone
STEPS = {"backlog": 4, "start-task": 3, "after-turn": 3, "sleeper": 2}  # how many of each are killed
STAGES = "in its worktree", "in its checks", "as the target moved"


class Night:
    def __init__(self, lab, seed):
        self.lab, self.rng, self.counts = lab, random.Random(seed), Counter()
        self.after = {name: list(task.after) for name, task in shop.TASKS.items()}
        self.after[shop.ON_A_CHEAT] = [self.rng.choice(shop.CHEATS)]
        self.most_alive, self.two_writers, self.over = 0, set(), threading.Event()
        self.reports, self.by_hand, self.at_breakfast, self.unsettled = [], [], None, []
        self.swept, self.limited_until, self.stalker = 0, 0, None

    def items(self):
        """In the seed's order, with rivals side by side."""
        groups = list(dict.fromkeys(tuple(sorted({name, task.rival} - {""})) for name, task in shop.TASKS.items()))
        self.rng.shuffle(groups)
        for name in (name for group in groups for name in self.rng.sample(group, len(group))):
            item = {"name": name, "goal": f"Do {name}\n@bash agent {name};; @say Done", "after": self.after[name]}
            item |= {"checks": shop.checks_of(name), "retries": 2 if name in shop.CHEATS else RETRIES}
            yield item | ({"may_change": f"tests/test_{name}.py"} if shop.TASKS[name].may_change else {})

    def evening(self):
        lab = self.lab.boot()
        self.queue = Queue(lab, shop.project(lab.tmp), **SETTINGS)
        lab.program("agent", f'exec {shlex.join([sys.executable, shop.__file__])} "$1"')
        lab.control(used={"7d": [0.2, 86400]})
        lab.verdicts(*["done"] * 400)
        write(lab.project, shop.INCLUDED | {"NOTES.md": "Staged\n"})
        lab.sh(f"{shop.SETUP} && git add NOTES.md && echo Unstaged >> NOTES.md && echo Untracked > idea.txt")
        self.checkout = checkout_state(lab)
        tasks = lab.tmp / "tasks.jsonl"
        tasks.write_text("".join(json.dumps(item) + "\n" for item in self.items()))
        self.queue.queue("--file", tasks, "--setup", shop.SETUP, "--onto", TARGET, *ALLOW)

    def agents(self):
        return [entry for entry in self.lab.registry() if entry.get("name") in shop.TASKS and alive(entry["pid"])]

    def watch_agents(self):
        while not self.over.wait(0.1):
            holders = Counter(entry["name"] for entry in self.agents())
            self.most_alive = max(self.most_alive, len(holders))
            self.two_writers |= {name for name, count in holders.items() if count > 1}

    def steps(self, name):
        return [step for step in self.lab.processes("fleet.cmds.step") if command_of(step)[-2:-1] == [name]]

    def kill(self, pids, what):
        with suppress(psutil.Error, IndexError):
            psutil.Process(pids[0]).kill()
            self.counts[what] += 1
            return True
        return False

    def kills_an_agent(self, status):
        pids = [entry["pid"] for entry in self.agents() if entry.get("status") == status]
        return self.kill(pids, f"killed agents ({status})")

    def kills_a_step(self, name, age):
        """One that has lived long enough to have begun its work."""
        with suppress(psutil.Error):
            pids = [step.pid for step in self.steps(name) if sum(step.cpu_times()[:2]) > age]
            return self.kill(pids, f"killed steps ({name})")
        return False

    def is_in_a_tool_call(self):
        return bool(self.lab.processes("soak_shop.py"))

    def limit(self):
        if time.time() < self.limited_until + LIMIT_SECONDS or not self.is_in_a_tool_call():
            return False
        self.lab.control(limit_s=LIMIT_SECONDS)
        self.limited_until = time.time() + LIMIT_SECONDS
        self.counts["limits"] += 1
        return True

    def kills_tmux(self):
        if not self.is_in_a_tool_call():
            return False
        self.lab.tmux("kill-server", status=None)
        self.counts["killed tmux"] += 1
        return True

    def kill_landing(self, pid, stage, what):
        """Follow a process until its landing reaches the stage. Returns False if it ends first."""
        git = self.lab.project / ".git"
        target = git / "refs/heads" / TARGET

        def is_there():
            if stage == "in its checks":
                return any("pytest" in command_of(child) for child in psutil.Process(pid).children(recursive=True))
            return stage == "in its worktree" or target.read_text() != tip

        tip = None
        with suppress(psutil.Error):
            while alive(pid) and not self.over.is_set():
                if tip is None and any(git.glob(f"worktrees/{pid}-*")):
                    tip = target.read_text()
                if tip is not None and is_there():
                    return self.kill([pid], f"{what} {stage}")
                time.sleep(0.002 if tip and stage == "as the target moved" else 0.03)
        return False

    def kills_a_landing(self, stage):
        """The next that gets so far."""

        def stalk():
            while not self.over.wait(0.2) and not self.at_breakfast:
                if any(self.kill_landing(step.pid, stage, "landings killed") for step in self.steps("land")):
                    return

        if self.stalker and self.stalker.is_alive():
            return False
        self.stalker = threading.Thread(target=stalk)
        self.stalker.start()
        return True

    def land(self, name):
        self.by_hand.append(self.lab.tmp / f"land-{len(self.by_hand)}")
        with self.by_hand[-1].open("w") as output:
            return self.lab.popen(["fleet-land", name], stdout=output, stderr=output)

    def races_a_landing(self):
        """Twice by hand, beside the step that lands the same task."""
        if not self.steps("land"):
            return False
        ready = [task["name"] for task in self.tasks() if task["status"] == "done" and task["name"] in shop.HONEST]
        for name in ready[:1] * 2:
            self.land(name)
        self.counts["landings raced"] += bool(ready)
        return bool(ready)

    def plan(self):
        """Each fault, with the number of tasks that begin before it."""
        faults = [self.limit] * 3 + [self.races_a_landing] * 2 + [self.kills_tmux]
        faults += [partial(self.kills_an_agent, status) for status in ["busy"] * 4 + ["idle"] * 2]
        for name, times in STEPS.items():
            oldest = 0.1 if name == "backlog" else 0.25  # seconds of CPU time, which few of its steps get past
            faults += [partial(self.kills_a_step, name, self.rng.uniform(0.05, oldest)) for _ in range(times)]
        plan = [(self.rng.randint(1, 15), fault) for fault in faults]
        plan += [(self.rng.randint(1, 12), partial(self.kills_a_landing, stage)) for stage in STAGES * 2]
        return sorted(plan, key=lambda step: step[0])

    def tasks(self):
        return self.lab.records("fleet-tasks", "--all")

    def is_at_rest(self):
        """Whether all that is left is the person's to settle."""
        tasks = {task["name"]: task for task in self.tasks()}

        def is_settled(name):
            status = tasks[name]["status"]
            if status not in ("queued", "done"):
                return status != "running"
            before = [tasks[other] for other in self.after[name] if tasks[other]["status"] != "landed"]
            if status == "queued":  # it starts on top of any work that is committed
                before = [other for other in before if not other["commit"] and not tasks[name]["id"]]
            return tasks[name]["needs_you"] or any(is_settled(other["name"]) for other in before)

        return all(map(is_settled, tasks))

    def is_quiet(self):
        steps = [step for step in self.lab.steps() if "sleeper" not in command_of(step)]
        return not steps and not self.lab.processes("fleet-land")

    def run_until_rest(self, what, seconds, plan):
        deadline, struck = time.monotonic() + seconds, 0
        while time.monotonic() < deadline:
            if time.monotonic() > self.swept + SWEEP_EVERY:
                if not self.agents() and self.is_quiet() and self.is_at_rest():
                    return
                self.lab.popen(["fleet-sweep", "--log"], stdout=DEVNULL, stderr=DEVNULL)
                self.swept = time.monotonic()
                self.counts["sweeps"] += 1
            if time.monotonic() > struck + BETWEEN_FAULTS:
                begun = len({turn["name"] for turn in shop.journal(self.lab.tmp)})
                if hit := next((step for step in plan if step[0] <= begun and step[1]()), None):
                    plan.remove(hit)
                    struck = time.monotonic()
            time.sleep(0.2)
        self.unsettled.append(what)

    def read_report(self):
        self.reports += [self.lab.run("fleet-report", env={"COLUMNS": width}).stdout for width in (None, "80")]

    def morning(self):
        """The person accepts the honest changes to tests. Their landings are killed, and then run twice at once."""
        self.at_breakfast = self.queue.git(f"rev-parse {TARGET}")
        self.read_report()
        first, second = self.rng.sample(shop.TO_ACCEPT, 2)
        for name, stages in (first, STAGES), (second, [self.rng.choice(STAGES[:2])]):
            for stage in stages:
                self.kill_landing(self.land(name).pid, stage, "fleet-land killed")
            for process in [self.land(name), self.land(name)]:
                process.wait(MORNING)
            self.counts["fleet-land twice at once"] += 1
        self.run_until_rest("morning", MORNING, [])
        self.lab.sweep()
        with suppress(AssertionError):
            until(self.is_quiet)
        self.read_report()


def night(seed):
    began = time.monotonic()
    with Lab() as lab:
        one = Night(lab, seed)
        plan = one.plan()
        threading.Thread(target=one.watch_agents).start()
        try:
            one.evening()
            one.run_until_rest("night", NIGHT, plan)
            one.morning()
        finally:
            one.over.set()
        one.counts["faults that met no victim"] = len(plan)
        faults = audit(one)
    print(
        f"Backlog seed {seed}, {time.monotonic() - began:.0f} s:",
        ", ".join(f"{n} {what}" for what, n in sorted(one.counts.items()) if n),
    )
    print("\n".join(f"  FAULT {fault}" for fault in faults) or "  no fault", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(sum(night(int(seed)) for seed in sys.argv[1:] or ["1"]))
