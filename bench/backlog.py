"""The backlog: how soon a free slot is filled, what a landing costs, and what a long queue costs everything else."""

import json
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

from lab import Lab, until
from measure import beside, medians, note, ratio, timed
from queued import Queue, command_of
from reactions import worst
from scans import fill
from verdicts import commit_sources, source

SLOTS, SINGLY = 3, 6  # queue.parallel's default, and how many slots fall free one at a time
FILES, LANDINGS = 20_000, 3
QUEUED = 1000


def with_defaults(lab):
    queue = Queue(lab.boot())
    (lab.home / ".config/fleet/config.toml").unlink()
    lab.control(used={"7d": [0.2, 86400]})
    return queue


def freed_at(lab, name):
    """From the store, as fleet-log rounds to seconds."""
    query = "SELECT min(at) FROM events WHERE action = 'task' AND (detail LIKE ? OR detail LIKE ?)"
    with closing(sqlite3.connect(lab.home / ".local/state/fleet/fleet.db", timeout=30)) as store:
        return store.execute(query, (f"{name}: done%", f"{name}: failed%")).fetchone()[0]


def calls_of(lab, name):
    """The scripted API answers at once, so a turn ends as its last request comes."""
    return [one["at"] for one in lab.requests() if not one["structured"] and f"agent {name};;" in one["prompt"]]


def hand_over(queue, ending, starting):
    """End some turns at once. Returns each next prompt's wait, from its slot falling free and from the turn's end."""
    lab = queue.lab
    for name in ending:
        queue.open(name)
    for name in starting:
        queue.reaches(name)
    queue.rests()
    prompted = sorted(calls_of(lab, name)[0] for name in starting)
    freed, ended = sorted(freed_at(lab, name) for name in ending), sorted(calls_of(lab, name)[-1] for name in ending)
    until(lambda: time.time() > prompted[-1] + 3)  # resume.spacing, which would count against the next round
    return [(at - free, at - end) for at, free, end in zip(prompted, freed, ended, strict=True)]


def slots():
    """Every third task fails, and the others land while the next one starts."""
    with Lab() as lab:
        queue, names = with_defaults(lab), [f"t{number:02}" for number in range(SINGLY + 2 * SLOTS)]
        scripts = [f"{queue.gate(name)}; touch {name}" for name in names]
        scripts[1::3] = [f"{script}; echo false > tests/b.sh" for script in scripts[1::3]]
        items = [(name, [script], {"retries": 0}) for name, script in zip(names, scripts, strict=True)]
        queue.add_all(*items, options="--onto night")
        for name in names[:SLOTS]:
            queue.reaches(name)
        queue.rests()
        singly = [hand_over(queue, [names[number]], [names[number + SLOTS]])[0] for number in range(SINGLY)]
        together = hand_over(queue, names[SINGLY:-SLOTS], names[-SLOTS:])
    for name, waits in ("From a free slot to the next prompt", singly), (f"With {SLOTS} free at once", together):
        from_slot, from_end = zip(*waits, strict=True)
        worst(name, from_slot, 5)
        note("  from the turn's end, at worst", f"{max(from_end):.2f} s", f"median {statistics.median(from_end):.2f} s")


class Landings:
    """Done tasks in a large repository. Each is merged by git alone, which moves no branch, and then landed."""

    def __init__(self, lab):
        self.lab, self.queue = lab, Queue(lab.boot(), queue_max_unreviewed=99)
        commit_sources(lab, FILES)
        lab.sh("git branch night")
        names = [f"t{number:02}" for number in range(2 * (LANDINGS + 1))]
        for number, name in enumerate(names):
            self.queue.add(name, f"echo 'value = None' > {source(number)}", check="true")
        self.done = [self.queue.becomes(name, "done", seconds=600) for name in names]
        self.trash = Path(self.done[0]["worktree"]).parent.parent / ".trash"
        self.rest()

    def rest(self):
        """Returns how long fleet's detached rm went on."""
        start = time.perf_counter()
        until(lambda: not any(self.trash.glob("*")), 300)
        took = time.perf_counter() - start
        self.queue.rests()
        return took

    def diff(self):
        task = self.done[0]
        commands = f"fleet-diff {task['name']}", f"git -C {task['worktree']} diff main", f"git diff ...{task['branch']}"
        assert all("+value = None" in self.lab.sh(command) for command in commands)
        ours, of_files, of_commits = medians(9, *(timed(self.lab, command) for command in commands))
        beside(f"fleet-diff in {FILES:,} files, against git diff", ours, of_files)
        note("  git diff of the two commits, with no worktree", f"{of_commits * 1000:.0f} ms")

    def one(self, target):
        lab, task, path = self.lab, self.done.pop(0), self.lab.tmp / "peer"
        by_git = f"git worktree add -q --detach {path} {target} && git -C {path} merge -q --no-edit {task['branch']}"
        merging = timed(lab, by_git)()
        merged = lab.sh("git rev-parse HEAD^{tree}", cwd=path).strip()
        removing = timed(lab, f"git worktree remove {path}")()
        landing = timed(lab, f"fleet-land {task['name']} --onto {target}")()
        deleting = self.rest()
        assert self.queue.git(f"rev-parse {target}^{{tree}}") == merged
        return landing, merging, merging + removing, deleting

    def land(self, target, name):
        rounds = [self.one(target) for _ in range(LANDINGS + 1)][1:]
        landing, merging, with_removal, deleting = map(statistics.median, zip(*rounds, strict=True))
        ratio(name, landing, merging, 2)
        note("  git's, with git worktree remove", f"{with_removal * 1000:.0f} ms")
        note("  fleet's detached rm goes on for", f"{deleting * 1000:.0f} ms")


def landings():
    with Lab() as lab:
        large = Landings(lab)
        large.diff()
        large.land("night", f"fleet-land in {FILES:,} files, against git's add and merge")
        large.land("main", "The same onto the branch that is checked out")


def at_rest(lab, command):
    """Its background part would slow the peer. The API and a sleeper stay."""

    def once():
        took = timed(lab, command)()
        until(lambda: sum("sleeper" not in command_of(process) for process in lab.processes()) == 1)
        return took

    return once


def queue_for_later(lab, count):
    path = lab.tmp / "tasks.jsonl"
    path.write_text("".join(json.dumps({"goal": f"Do the chore number {number}"}) + "\n" for number in range(count)))
    took = at_rest(lab, f"fleet-queue --file {path} --check true --at 2d 2>/dev/null")()
    assert [task["status"] for task in lab.records("fleet-tasks")] == ["queued"] * count
    return took


def long_queue():
    with Lab() as full, Lab() as empty:
        for lab in full, empty:
            fill(with_defaults(lab).lab)
        many = queue_for_later(full, QUEUED)
        for name, command in ("A repeat scan", "fleet-scan | fleet-state"), ("An idle sweep", "fleet-sweep"):
            pair = medians(25, at_rest(full, command), at_rest(empty, command))
            ratio(f"{name} with {QUEUED:,} queued, against none", *pair, 1.2)
        for command in "fleet-tasks", "fleet", "fleet-report":
            pair = medians(9, at_rest(full, command), at_rest(empty, command))
            beside(f"{command} with {QUEUED:,} queued, against none", *pair)
        note("Queueing 1 task, one run", f"{queue_for_later(empty, 1) * 1000:.0f} ms")
        note(f"Queueing {QUEUED:,} tasks, one run", f"{many * 1000:.0f} ms")


def main():
    slots()
    landings()
    long_queue()
