"""Live, dead or unknown."""

import json
import sys
import time

import pytest
from made_up import ID, call, reply, result, user

from fleet.system import processes


def test_a_reused_pid_is_dead_and_a_live_entry_wins(history):
    history.write(user("go"), reply())
    history.register("busy", procStart="1")
    assert history.session()["process"] is None
    history.register("idle")
    assert history.session()["state"] == "idle"


def test_another_pid_namespace_is_unknown(history):
    history.register(pid=4_000_000, pidDomain="linux:x:pid:[1]")
    history.write(user("go"))
    session = history.session()
    assert (session["process"]["status"], session["state"]) == ("unknown", "run")
    history.append(reply())
    assert history.session()["state"] == "idle"


def test_a_version_without_a_registry_is_unknown(history):
    history.write(user("go", version="2.0.1", ago=1), reply(version="2.0.1", ago=1))
    assert history.session()["process"]["status"] == "unknown"


def test_a_listing_that_fails_or_a_torn_entry_is_unknown(history):
    history.write(user("go"), reply())
    (history.lab.account / "sessions").write_text("")
    assert history.session()["process"]["status"] == "unknown"
    (history.lab.account / "sessions").unlink()
    history.register().write_text('{"pid":')
    assert history.session()["process"]["status"] == "unknown"


@pytest.mark.parametrize(("job", "dead"), [("working", False), ("stopped", True)])
def test_an_unfinished_background_job_is_live(history, job, dead):
    history.write(user("go"))
    (history.lab.account / "jobs/1").mkdir(parents=True)
    (history.lab.account / "jobs/1/state.json").write_text(json.dumps({"state": job, "sessionId": ID}))
    assert (history.session()["process"] is None) == dead


def test_progress_is_a_message_a_tool_or_a_subagents(history):
    history.register("busy", ago=3000)
    history.write(user("go", ago=3000), call(tool="Agent", ago=2999))
    agent = {"name": f"{ID}/subagents/agent-a"}
    history.write(user("help", isSidechain=True, ago=2998), **agent)
    assert history.session()["state"] == "stalled"
    history.append(call("make all", isSidechain=True, ago=2000), **agent)
    assert history.session()["reason"] == "Runs Bash: make all"
    history.append(result(isSidechain=True, ago=10), **agent)
    assert history.session()["state"] == "run"


def test_the_macos_way_of_probing_on_this_kernel(bare, monkeypatch):
    monkeypatch.setattr(processes, "LINUX", False)
    child = bare.popen([sys.executable, "-c", "import time; time.sleep(99)"])
    started = bare.run("ps", "-o", "lstart=", "-p", child.pid, env={"LC_ALL": "C"}).stdout.strip()
    assert processes.same_start(started, processes.probe(child.pid)[0])
    assert not processes.same_start(time.asctime(time.gmtime(time.time() - 60)), started)
    child.kill()
    child.wait()
    assert processes.probe(child.pid) is None
