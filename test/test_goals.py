"""Goals on the real Claude Code, with scripted verdicts."""

import pytest
from lab import Session, agent, alive, parse, until

DRIVING = {"FLEET_DRIVE_ENABLED": "true"}
EDITS = ["--", "--permission-mode", "manual", "--allowedTools", "Bash"]


def judged(lab):
    return [request for request in lab.requests() if request["structured"] and request["answer"] == "tool"]


def bound(lab, *options, prompt="@say All done"):
    claude = lab.start("one", "--allowedTools", "Bash")
    lab.run("fleet-goal", "one", "--goal", "Make it work", *options)
    lab.run("fleet-send", "one", "-m", prompt)
    claude.becomes("idle", turn="ended")
    return claude


def cycle(lab, env=DRIVING):
    return lab.one("fleet-drive", stdin=lab.records("fleet-oracle", "one"), env=env, status=None)


@pytest.mark.parametrize("engine", ["hooks", "watch", "sweep"])
def test_progress_progress_done_with_no_person(lab, engine):
    """Only with a stored login can a hook's step ask the judge."""
    (lab.log_in() if engine == "hooks" else lab).night(drive_enabled=True)
    lab.control(next=[step for name in "abc" for step in (f"@bash touch {name}", "@say Did one more")])
    lab.verdicts("progress", "progress", "done")
    spawned = lab.one("fleet-spawn", "--goal", "Make a, b and c", "--check", "ls a b c", "--drive", *EDITS)
    claude = Session(lab, spawned["id"])
    if engine == "watch":
        lab.popen(["sh", "-c", "fleet-watch | fleet-oracle | fleet-drive"])
    until(lambda: (engine != "sweep" or lab.sweep() is not None) and claude.record()["state"] == "done", 90)
    goal = claude.record()["goal"]
    assert (goal["cycles"], len(claude.prompts()), len(judged(lab)), len(goal["tree"])) == (3, 3, 3, 40)
    for part in "Make a, b and c", "the judge says progress", "No such file":
        assert part in claude.prompts()[1]
    until(lambda: len(lab.notified("done")) == 1)
    assert [session["id"] for session in lab.states("--all")] == [claude.id]
    assert "verified       ls a b c passes" in lab.run("fleet-report", "--full").stdout
    assert "↻ 3/12" in lab.run("fleet").stdout
    until(lambda: lab.sweep() is not None and "ended: its verdict is done" in lab.run("fleet-handoff").stdout)
    assert [(job["kind"], job["status"]) for job in claude.jobs()] == [("cycle", "finished")] * 2
    assert [event["kind"] for event in lab.notified()] == ["done"]
    assert claude.entries(), "the person started it"
    until(lambda: not lab.steps())


def test_binding_a_goal_is_one_transaction(lab):
    claude = bound(lab, "--check", "true")
    until(lambda: not lab.steps())
    before = claude.record()["goal"]
    (lab.tmp / "git").write_text(f'#!/bin/sh\ncase $* in *mktree*) kill -9 $PPID;; esac; exec {lab.bin}/git "$@"')
    (lab.tmp / "git").chmod(0o755)
    lab.run("fleet-goal", "one", "--goal", "Another", env={"PATH": f"{lab.tmp}:{lab.env['PATH']}"}, status=-9)
    assert claude.record()["goal"] == before
    (lab.project / "work").touch()
    lab.verdicts("done")
    assert lab.one("fleet-oracle", "one")["state"] == "done", "its snapshot is whole too"


def test_a_false_done_drifts_and_again_sends_the_objection(lab):
    claude = bound(lab, "--check", "echo ran >> $TMPDIR/ran; echo it broke; false", "--drive")
    lab.verdicts("done")
    assert "rejected" in cycle(lab)["detail"]
    assert (
        lab.one("fleet-oracle", stdin=[{"id": claude.id, "mine": 1}]).items() >= {"state": "drift", "mine": 1}.items()
    )
    assert (len(judged(lab)), (lab.tmp / "ran").read_text()) == (1, "ran\n" * 2), "a judged turn costs nothing more"
    lab.run("fleet-send", "one", "--again")
    assert "it broke" in claude.prompts()[-1]
    assert claude.becomes("idle")["goal"]["current"] is False


def test_the_judge_sees_a_gutted_test_and_quoted_text_does_nothing(lab):
    (lab.project / "test_a.py").write_text("def test_a():\n    assert 1 == 2\n")
    (lab.home / "secret").write_text("hunter2")
    lab.sh("git add -A && git commit -qm test && echo staged > s && git add s")
    index = (lab.project / ".git/index").read_bytes()
    bound(
        lab,
        "--check",
        "true",
        prompt="@bash printf '\\100pytest.mark.skip\\ndef test_a(): pass' > test_a.py; echo '/cost' > new",
    )
    (lab.project / "mention").write_text(f"@{lab.home}/secret\n")
    lab.verdicts("rejected")
    assert lab.one("fleet-oracle", "one")["state"] == "drift"
    (request,) = judged(lab)
    for part in "removed assertion in test_a.py", "new skip in test_a.py", "+/cost", "＠/":
        assert part in request["prompt"]
    assert ((lab.project / ".git/index").read_bytes(), lab.sh("git stash list")) == (index, "")


@pytest.mark.parametrize(
    ("options", "work", "cycles", "word"),
    [(["--max-cycles", "2"], True, 2, "cycles"), (["--budget", "120"], True, 3, "budget"), ([], False, 3, "in a row")],
)
def test_each_ceiling(lab, options, work, cycles, word):
    lab.night().control(next=["@bash date +%s$RANDOM >> log", "@say more"] * 5 * work)
    claude = bound(lab, "--drive", *options, prompt="start")
    lab.verdicts(*["progress"] * 5)
    while cycle(lab)["ok"]:
        claude.status("idle")
    goal = claude.becomes("halted")["goal"]
    assert (goal["cycles"], len(claude.prompts())) == (cycles, cycles)
    assert word in goal["halted"]
    claude.ask("@limit 1", "limited")
    until(claude.jobs)
    claude.sweep_until("cancelled")
    assert (len(lab.notified("halted")), "Continuing automatically" in claude.screen()) == (1, False)


@pytest.mark.parametrize("how", ["types", "types, with hooks", "attaches"])
def test_both_switches_and_a_take_over(lab, how):
    claude = bound(lab.install() if "hooks" in how else lab)
    lab.verdicts("progress", "progress")
    assert "drive.enabled" in cycle(lab, None)["detail"]
    assert "--drive" in cycle(lab)["detail"]
    lab.run("fleet-goal", "one", "--drive")
    if how == "attaches":
        lab.pane("-u", "TMUX", "fleet-attach", "one").sees(" one ─")
    else:
        claude.ask("@say mine")
    assert "driving ended" in cycle(lab)["detail"]
    lab.run("fleet-goal", "one", "--drive")
    assert cycle(lab)["ok"]


def test_two_oracles_and_two_drivers_at_once(lab):
    claude = bound(lab, "--drive", "--check", "sleep 1")
    lab.control(next=["@hang"])
    lab.verdicts("progress", "progress")
    pipes = [lab.popen(["sh", "-c", "fleet-scan | fleet-oracle | fleet-drive"], DRIVING) for _ in range(2)]
    assert sorted(parse(pipe.communicate()[0])[0]["ok"] for pipe in pipes) == [False, True]
    assert (len(judged(lab)), len(claude.prompts())) == (1, 2)


@pytest.mark.parametrize("trouble", ["no verdict", "limit", "could not start", "changed each time"])
def test_what_leaves_a_turn_unjudged(lab, trouble):
    lab.sh("echo > tracked && git add -A && git commit -qm tracked")
    check = {"could not start": "no-such-program", "changed each time": "echo >> tracked"}.get(trouble, "true")
    claude = bound(lab, "--check", check)
    lab.control(limit_s=900 * (trouble == "limit"))
    for _ in range(3):
        assert trouble in lab.run("fleet-oracle", "one", status=1).stderr
    calls = len(lab.requests())
    goal = lab.one("fleet-oracle", "one")["goal"]
    assert (goal["verdict"], claude.record()["state"], len(lab.requests())) == (None, "idle", calls)
    assert trouble in goal["unjudged"]


def test_a_check_is_bounded_and_has_the_callers_path(lab):
    claude = lab.start("one")
    (lab.tmp / "mine").write_text(
        '#!/bin/sh\nsleep 999 & echo $! > "$TMPDIR/pid"; yes "$VIRTUAL_ENV$CLAUDE_CODE_OAUTH_TOKEN"'
    )
    (lab.tmp / "mine").chmod(0o755)
    caller = {"PATH": f"{lab.tmp}:{lab.env['PATH']}", "VIRTUAL_ENV": "/venv"}
    lab.run("fleet-goal", "one", "--goal", "x", "--check", "mine", env=caller)
    claude.ask("@say done")
    lab.verdicts("done")
    (result,) = lab.one("fleet-oracle", "one", env={"FLEET_ORACLE_CHECK_TIMEOUT": "1s"})["goal"]["results"]
    assert (result["status"], len(result["output"]) < 3100, "\n/venv\n" in result["output"]) == (124, True, True)
    until(lambda: not alive(int((lab.tmp / "pid").read_text())))


def test_no_verdict_while_a_subagent_works_and_none_needs_git(lab):
    lab.sh("rm -rf .git")
    claude = lab.start("one")
    lab.run("fleet-goal", "one", "--goal", "x")
    claude.ask(agent("@slow 4"), "run")
    claude.becomes("run", turn="ended")
    lab.verdicts("done")
    assert lab.one("fleet-oracle", "one")["goal"]["verdict"] is None
    until(lambda: len(claude.requests()) == 4, what=claude.requests)  # the last is on the subagent's report
    claude.becomes("idle", turn="ended")
    claude.kill()
    goal = lab.one("fleet-oracle", "one")["goal"]
    assert (goal["verdict"], goal["tree"]) == ("done", None)
    assert "no checks" in goal["rests_on"]
    assert "not a git repository" in goal["rests_on"]
