"""What waits is woken by changes: the hooks, fleet-watch and fleet-wait."""

import json
import select
import sqlite3

import pytest
from lab import alive, until
from queued import command_of
from test_reach import untypable

from fleet.sessions import looks
from fleet.setup import config
from fleet.store import database, events
from fleet.system import changes, paths
from fleet.system.changes import Changes


def asleep(lab):
    """The hooks that have become a shell."""
    return [one for one in lab.processes("fleet-hook") if "read -r" in " ".join(command_of(one))]


def lookouts(lab):
    return [one for one in lab.processes("fleet.cmds.step") if "lookout" in command_of(one)]


def open_requests(lab):
    with sqlite3.connect(lab.home / ".local/state/fleet/fleet.db") as store:
        return store.execute("SELECT count(*) FROM gates WHERE NOT taken").fetchone()[0]


def test_sleeping_hooks_share_a_lookout_and_outlive_it(lab):
    lab.install()
    one, two, three = sessions = [lab.start(name) for name in ("one", "two", "three")]
    for claude, name in zip(sessions, "abc", strict=True):
        claude.ask(f"@bash touch {name}; sleep 100", "gate")
    until(lambda: len(asleep(lab)) == 3)
    (first,) = lookouts(lab)
    first.kill()
    until(lambda: len(asleep(lab)) == 3 and [p for p in lookouts(lab) if p.pid != first.pid])
    assert lab.one("fleet-approve", "one")["via"] == "hook"
    until((lab.project / "a").exists)
    two.press("Enter")
    until(lambda: len(asleep(lab)) == 1 and open_requests(lab) == 1)
    asleep(lab)[0].terminate()
    until(lambda: not lookouts(lab) and not lab.processes("fleet-hook"))
    assert (open_requests(lab), (lab.project / "c").exists()) == (0, False)


def test_a_hook_that_outlasts_the_store_takes_no_other_requests_answer(lab):
    one, two = lab.install().start("one"), lab.start("two")
    one.ask("@bash touch never", "gate")
    until(lambda: asleep(lab))
    for file in lab.home.glob(".local/state/fleet/fleet.db*"):
        file.unlink()
    two.ask("@bash touch meant", "gate")
    until(lambda: two.record()["gate"]["hook"])
    assert two.record()["gate"]["hook"] > 10**15
    lab.run("fleet-approve", "two")
    two.becomes("idle")
    assert ([path.name for path in lab.project.glob("[nm]*")], one.record()["state"]) == (["meant"], "gate")


def test_a_sleeping_hook_ends_with_its_session(lab):
    claude = lab.install().start("one")
    claude.ask("@bash touch a", "gate")
    (hook,) = until(lambda: asleep(lab))
    claude.kill()
    until(lambda: not alive(hook.pid) and not lookouts(lab))


def test_a_hook_that_cannot_sleep_still_denies_in_time(lab):
    claude = lab.night(resume_gate_wait="6s").start("one")
    (lab.home / ".local/state/fleet/lookout.sock").mkdir()
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "@bash touch a")
    until(lambda: "Nobody is here to answer" in json.dumps(claude.transcript()))
    assert not (lab.project / "a").exists()


def test_a_hook_that_has_fallen_asleep_wakes_its_session(lab):
    lab.night(resume_transient_after="1h").control(next=["@status 529"])
    claude = untypable(lab, "work")
    until(lambda: asleep(lab))
    lab.run("fleet-schedule", "one", "--at", "now")
    claude.sweep_until("finished")
    assert "Continue the task" in json.dumps(claude.transcript())
    assert claude.prompts() == ["work"]


def heard(watcher):
    return until(watcher.tick, 10)


def test_a_folder_is_heard_before_it_exists_and_after_it_is_replaced(bare):
    folder, watcher = bare.tmp / "a/b", Changes()
    for step in lambda: folder.mkdir(parents=True), folder.rmdir, folder.mkdir, (folder / "file").touch:
        watcher.watch([], [str(folder)])
        until(lambda: not watcher.tick())
        step()
        assert heard(watcher) == {str(folder)}


def test_a_commit_is_heard_and_a_reading_is_not(bare):
    database.check()
    events.log("s", "person", "send", "first")
    watcher = Changes()
    watcher.watch([paths.store_file()])
    with database.Transaction():
        events.log("s", "person", "send", "second")
        database.check()
        assert (watcher.tick(), watcher.tick()) == (set(), set())
    assert heard(watcher) == {paths.store_file()}


def test_without_a_watch_from_the_kernel_everything_may_have_changed(bare, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("Too many open files")
        yield

    real = changes.watchfiles.watch
    monkeypatch.setattr(changes.watchfiles, "watch", exhausted)
    watcher = Changes()
    watcher.watch([str(bare.tmp / "file")])
    assert watcher.tick() == {str(bare.tmp / "file")}
    monkeypatch.setattr(changes.watchfiles, "watch", real)
    watcher.watch([str(bare.tmp / "file")])
    assert watcher.tick() == set()


@pytest.mark.parametrize("change", ["status", "job", "transcript", "store", "death"])
def test_each_kind_of_change_calls_for_a_look_without_the_net(history, monkeypatch, change):
    monkeypatch.setattr(looks, "FINEST_NET", 1e6)
    lab, process = history.lab, history.lab.popen(["sleep", "1000"])
    transcript = lab.account / "projects/p/s.jsonl"
    job = lab.account / "jobs/j/state.json"
    for file in transcript, job:
        file.parent.mkdir(parents=True)
    session = {"host": None, "transcript": str(transcript), "process": {"pid": process.pid, "status": "idle"}}
    pacer = looks.Looks(config.defaults(), widest_net=1e6)
    pacer.wait([session], bool)  # the first returns at once
    steps = {
        "status": lambda: history.register(session="new"),
        "job": job.touch,
        "transcript": transcript.touch,
        "store": lambda: events.log("s", "person", "send", "hello"),
        "death": lambda: (process.kill(), process.wait()),
    }
    asked = []

    def has_news():
        asked.append(1)
        if len(asked) == 4:
            steps[change]()
        assert len(asked) < 400, "it has not woken"

    pacer.wait([session], has_news)
    assert len(asked) >= 4


def test_watch_takes_any_pause_and_ends_with_its_reader(history):
    history.register(session="first")
    watch = history.lab.popen(["fleet-watch", "--every", "30d"])
    assert json.loads(watch.stdout.readline())["id"] == "first"
    history.register("busy", session="second")
    assert select.select([watch.stdout], [], [], 30)[0]
    assert json.loads(watch.stdout.readline())["id"] == "second"
    watch.stdout.close()
    assert watch.wait(30) == 0


def test_wait_fails_if_its_reader_leaves_first(history):
    history.register("busy", name="one")
    history.lab.sh("fleet-wait one --until idle | true", status=1)
