"""Commands for sessions, aimed at that of a task."""

from lab import until
from queued import Queue, command_of


def test_a_dry_run_of_a_kill_starts_no_task(lab):
    q = Queue(lab, queue_parallel=1)
    q.add_all(("a", [q.gate("never")], {}), ("b", ["touch b"], {}))
    q.reaches("never")
    q.rests()
    lab.run("fleet-kill", "--dry-run", q.task("a")["id"], env={"FLEET_QUEUE_PARALLEL": "2"})
    q.rests()
    assert q.task("b")["id"] is None


def test_sweeps_do_not_line_up_behind_a_verdict(lab):
    q = Queue(lab)
    q.add("a", "touch a", check=f"test ! -e a || {{ {q.gate('check')}; }}")
    q.reaches("check")
    for _ in range(3):
        lab.sweep()
    until(lambda: sum("judge" in command_of(step) for step in lab.steps()) <= 1, 20)
    q.open("check")
    q.becomes("a", "done")
