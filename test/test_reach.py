"""Sessions with no terminal, on a second account, and on other machines."""

import json
import os
import socket
from subprocess import DEVNULL, PIPE

import psutil
import pytest
from lab import Lab, Session, until
from queued import ALLOW, Queue
from sshd import serve


def untypable(lab, prompt):
    spawn = f"import pty; pty.spawn(['claude', '--name', 'one', {prompt!r}])"
    lab.popen(["python", "-c", spawn], stdin=PIPE, stdout=DEVNULL)
    return Session(lab, until(lab.registry)[0]["sessionId"])


def test_a_session_with_no_terminal_is_woken_after_an_overload(lab):
    lab.night(resume_transient_after="0").control(next=["@status 529", "@status 529", "@say awake"])
    claude = untypable(lab, "work")
    until(lambda: lab.processes("--wake"))
    assert claude.sweep_until("finished")["attempts"] == 2
    assert "Continue the task" in json.dumps(claude.transcript())
    assert claude.prompts() == ["work"]
    until(lambda: not lab.processes("--wake"))
    assert claude.becomes("idle")["unattended"]


def test_a_wake_up_does_not_race_the_auto_continue_and_leaves_with_its_job(lab):
    claude = untypable(lab.night(), "@limit 2")
    until(lambda: lab.processes("--wake"))
    until(lambda: lab.sweep() is not None and "auto-continue" in claude.jobs()[0]["reason"])
    assert (len(lab.processes("--wake")), len(claude.requests())) == (1, 1)
    assert "may still continue" in lab.one("fleet-schedule", "one", "--cancel")["detail"]
    until(lambda: not lab.processes("--wake"))


@pytest.mark.parametrize("command", [["fleet-send"], ["fleet-schedule", "--at", "now"]])
def test_move_brings_it_into_tmux(lab, command):
    claude = untypable(lab.night(), "@say hi")
    claude.becomes("idle", last_reply="hi")
    assert "--move" in lab.refusal(*command, "one", "-m", "@say moved")["hint"]
    lab.run(*command, "one", "-m", "@say moved", "--move")
    until(lambda: lab.sweep() is not None and "@say moved" in claude.prompts())
    assert ["tmux" in entry for entry in claude.entries()] == [True]


def test_each_session_stays_on_its_own_account(lab):
    work = lab.home / ".claude-work"
    work.mkdir()
    (work / ".claude.json").write_text((lab.home / ".claude.json").read_text())
    lab.night(scan_config_dirs=["~/.claude", "~/.claude-work"])
    assert "fleet-hook" in (work / "settings.json").read_text()
    with Lab() as second:  # its API is the other account's
        (work / "settings.json").write_text(
            lab.sh(
                f"""jq '.env.ANTHROPIC_BASE_URL = "{second.boot().env["ANTHROPIC_BASE_URL"]}"' {work}/settings.json"""
            )
        )
        home = lab.start("home").limit(lift=False)
        job = Session(lab, lab.one("fleet-spawn", "--account", "work", "--name", "job", "-m", "@limit 1")["id"])
        until(job.jobs)
        assert job.record()["account"] == str(work)
        assert "[work]" in lab.run("fleet").stdout
        psutil.Process(job.record()["process"]["pid"]).kill()
        lab.run("fleet-schedule", "home", "--at", "now", "--priority", "9")
        job.sweep_until("finished")
        assert home.jobs()[0]["status"] == "pending"
        until(lambda: job.record()["state"] in ("idle", "gone"))
        lab.sh("fleet-goal job --goal x | fleet-send -m '@say Done' | fleet-wait --until idle,gone")
        second.control(verdicts=[{"verdict": "done", "reason": "yes"}])
        assert lab.one("fleet-oracle", "job")["state"] == "done"
        assert {request["session"] for request in lab.requests()} == {home.id}


@pytest.fixture
def box(lab):
    with Lab() as there:
        serve(lab, {"box": there.boot()})
        lab.env["FLEET_SCAN_HOSTS"] = "box"
        there.env["FLEET_SCAN_HOSTS"] = "onward"
        yield there


def test_the_same_pipes_work_on_a_host(lab, box):
    here = lab.start("here")
    text = '@say it\'s `secret` $HOME\n"two"'
    spawned = lab.one(
        "fleet-spawn", "--host", "box", "--dir", "api", "--name", "far", "--", "--permission-mode", "manual"
    )
    far = Session(box, spawned["id"])
    assert {session["name"]: session["host"] for session in lab.states()} == {"here": None, "far": "box"}
    assert "box/api" in lab.run("fleet").stdout
    (lab.tmp / "text").write_text(text)
    assert lab.one("fleet-send", "--file", lab.tmp / "text", stdin=[spawned])["host"] == "box"
    assert (far.prompts(), here.prompts()) == ([text], [])
    assert "secret" not in (lab.tmp / "ssh-commands").read_text()
    assert "`secret`" in lab.run("fleet-show", "box:far").stdout
    lab.sh("fleet-send far -m '@bash touch x' | fleet-wait --until gate --timeout 30s > $TMPDIR/gate")
    assert lab.refusal("fleet-send", "far", "-m", "hi")["hint"] == f"fleet-approve box:{far.id[:8]}"
    lab.run("fleet-goal", "far", "--goal", "x", "--check", "test -e x")
    lab.sh("fleet-approve < $TMPDIR/gate | fleet-wait --until idle")
    box.control(verdicts=[{"verdict": "done", "reason": "yes"}])
    assert lab.sh("fleet-scan | fleet-state | fleet-oracle | jq -r .state | sort") == "done\nidle\n"
    assert "diff --git a/x b/x" in lab.run("fleet-show", "far", "--diff").stdout
    box.control(verdicts=[{"verdict": "blocked", "reason": "no"}])
    assert [lab.one("fleet-oracle", "far", how)["state"] for how in ("--again", "--accept")] == ["blocked", "done"]
    lab.run("fleet-schedule", "far", "--at", "2h", "-m", "later")
    assert [(job["host"], job["status"]) for job in lab.records("fleet-jobs")] == [("box", "pending")]
    assert {event["host"] for event in lab.records("fleet-log", "far")} == {"box"}
    assert "far" in lab.run("fleet-report").stdout
    assert "box: " in lab.run("fleet-doctor", status=1).stdout


def test_a_task_is_queued_read_and_landed_where_it_lives(lab, request):
    box = Lab()
    request.addfinalizer(box.close)
    q = Queue(box.boot())
    serve(lab, {"box": box})
    lab.env["FLEET_SCAN_HOSTS"] = "box"
    options = ["fleet-queue", "--host", "box", "--dir", "api", "--file", "-", "--check"]
    item = [{"name": "far", "goal": q.goal("far", "echo é > made")}]
    assert "box: the check 'nothing' cannot start" in lab.run(*options, "nothing", stdin=item, status=1).stderr
    queued = lab.run(*options, "true", *ALLOW, stdin=item, status=None)
    assert (json.loads(queued.stdout)["host"], "box: queued 1 task" in queued.stderr) == ("box", True)
    q.becomes("far", "done")
    assert lab.one("fleet-tasks")["hint"] == "fleet-land box:far"
    assert "fleet-land box:far" in lab.run("fleet-report").stdout and "box:far" in lab.run("fleet").stdout
    assert lab.run("fleet-diff", "far").stdout == box.run("fleet-diff", "far").stdout != ""
    assert json.loads(lab.sh("fleet-tasks box:far | fleet-land"))["host"] == "box"
    assert (box.project / "made").exists()
    assert lab.refusal("fleet-queue", "--cancel", "far")["detail"] == "it has landed"


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, for sshd to hand over a terminal")
def test_attach_is_ssh_with_a_terminal(lab, box):
    box.start("far")
    lab.pane("-u", "TMUX", "sh", "-c", "fleet-attach far; cat").sees(" far ─")


def test_a_host_that_is_down_slow_or_bare_hides_nothing_else(lab, claude):
    with Lab() as there, socket.create_server(("127.0.0.1", 0)) as silent:
        there.env["PATH"] = "/usr/bin:/bin"
        serve(lab, {"bare": there}, f"Host slow\nPort {silent.getsockname()[1]}\n")
        done = lab.run(
            "fleet-scan", "--host", "slow", "--host", "bare", env={"FLEET_SCAN_HOST_TIMEOUT": "3s"}, status=1
        )
    assert [json.loads(done.stdout)["id"]] == [claude.id]
    assert sorted(line.split(": ")[1] for line in done.stderr.splitlines()) == ["bare", "slow"]
    assert "not installed" in done.stderr
    assert "ssh name" in lab.refusal("fleet-kill", stdin=[{"id": claude.id, "host": "-oProxyCommand=x"}])["detail"]
    assert claude.entries()


@pytest.mark.parametrize(("version", "more"), [(2, {}), (1, {"gently": True})])
def test_a_request_of_another_version_does_nothing(lab, claude, version, more):
    request = {"version": version, "request": {"sessions": ["one"], "dry_run": False} | more}
    assert "same release" in lab.run("fleet-kill", "--request", stdin=[request], status=2).stderr
    older = [{"words": [], "dry_run": True}, {"id": claude.id}]
    assert "same release" in lab.run("fleet-kill", stdin=older, env={"FLEET_REMOTE": "options"}, status=2).stderr
    assert claude.entries()


def test_a_host_that_goes_down_leaves_its_sessions_as_they_were(lab, box):
    box.start("far")
    waiting = lab.popen(["fleet-wait", "far", "--until", "gone", "--timeout", "4s"], stderr=PIPE)
    until(
        lambda: (lab.tmp / "ssh-commands").exists() and (lab.tmp / "ssh-commands").read_text().count("fleet-scan") > 1
    )
    lab.program("ssh", "echo 'ssh: connect to host box: Connection refused' >&2; exit 255")
    printed, complaints = waiting.communicate()
    assert (printed, complaints.count("Connection refused"), "far is idle" in complaints) == ("", 1, True)
