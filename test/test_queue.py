"""Queueing, and a task's life up to its commit."""

import json
import os
import re

import pytest
from judged import write
from lab import Session, until
from queued import ALLOW, CHECK, Queue

from fleet.agents.claude import launch


@pytest.fixture
def q(lab):
    return Queue(lab)


def traces(q):
    return (
        q.git("for-each-ref"),
        q.git("worktree list"),
        q.git("status --porcelain"),
        q.lab.records("fleet-tasks", "--all"),
    )


def test_a_list_goes_in_and_one_branch_comes_out(q, lab):
    items = [f"- [ ] {q.goal(name, f'touch {name}')}".replace("\n", "\n  ") for name in "abcd"]
    write(
        lab.project,
        {"TODO.md": "\ufeff# Tonight\r\n" + "\r\n".join(items[:3]) + "\r\n- [x] old\r\n", "notes": "mine\n"},
    )
    before = q.git("status --porcelain")
    tasks, said = q.queue("--file", "TODO.md", "--check", CHECK, "--onto", "night", *ALLOW)
    assert "acceptEdits mode" in said and "uncommitted changes in ~/api: notes, TODO.md" in said
    assert "without a scheduler" in said and "hooks" not in said
    for task in tasks:
        q.becomes(task["task"][:8], "landed")
    assert sorted(q.git("log --format=%an:%s main..night").splitlines()) == ["Dev:Do a", "Dev:Do b", "Dev:Do c"]
    q.rests()
    assert (q.git("status --porcelain"), q.git("branch --format='%(refname:short)'").split()) == (
        before,
        ["main", "night"],
    )
    assert len(q.git("worktree list").splitlines()) == 1
    assert [one["process"] for one in lab.states()] == [None] * 3
    assert "Landed on night in ~/api: 3 tasks" in lab.run("fleet-report").stdout
    assert lab.notified() == []

    q.commit({"TODO.md": "\n".join(items), "new": ""})
    (task,), said = q.queue("--file", "./TODO.md", "--check", CHECK, "--onto", "night", *ALLOW)
    assert "night is brought up to date with main" in said
    q.becomes(task["name"], "landed")
    assert {"a", "b", "c", "d", "new"} <= set(q.git("ls-tree --name-only night").split())


REFUSALS = {
    "an unknown dependency": ([{"goal": "b", "after": "nothing"}], "no task matches 'nothing'"),
    "a circle": ([{"goal": "b", "name": "b", "after": "c"}, {"goal": "c", "name": "c", "after": "b"}], "in a circle"),
    "a repeated name": ([{"goal": "b", "name": "a"}], "another task is named 'a'"),
    "no repository": ([{"goal": "b", "dir": "~"}], "needs a git repository"),
    "a failing set-up": ([{"goal": "b", "setup": "echo no network; false"}], "failed with 1: no network"),
    "a missing program": ([{"goal": "b", "check": "cd . && jestt -x"}], "jestt is not found"),
    "a program that only the checkout has": ([{"goal": "b", "check": "deps/run"}], "deps/run is not found"),
    "a program that make lacks": ([{"goal": "b", "check": "make test"}], "pytestt is not found"),
    "an untrusted directory": ([{"goal": "b", "dir": "~/web"}], "the trust dialog"),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_what_can_be_known_at_bedtime_is_refused_with_nothing_half_queued(q, lab, kind):
    q.commit({"Makefile": "test:\n\tpytestt -q\n"})
    lab.sh("git clone -q . ~/web; mkdir deps; cp /bin/true deps/run")
    before, (items, cause) = traces(q), REFUSALS[kind]
    options = ["--file", "-", "--check", "true", "--onto", "night"]
    printed, said = q.queue(*options, stdin=[{"goal": "a", "name": "a"}, *items], status=1)
    assert (printed, cause in said) == ([], True), said
    assert traces(q) == before
    assert lab.api("/requests") == [] and lab.records("fleet-scan") == []


def test_a_second_night_is_refused_if_the_branches_conflict_or_fail_together(q, lab):
    lab.sh("git switch -qc night && echo night > notes && echo '! test -e x' > tests/n.sh && git add -A")
    lab.sh("git commit -qm Night && git switch -q main")
    for files, cause in (
        ({"x": ""}, "fails once they are merged"),
        ({"notes": "day\n"}, "night conflicts with main in notes"),
    ):
        q.commit(files)
        before = traces(q)
        assert cause in q.queue("--goal", "g", "--check", CHECK, "--onto", "night", status=1)[1]
        assert traces(q) == before


def test_without_hooks_it_says_so_and_sweeps_do_the_work(q, lab):
    lab.run("fleet-install", "--uninstall")
    said = q.queue("--name", "a", "--goal", q.goal("a", "touch a"), "--check", CHECK, "--onto", "night", *ALLOW)[1]
    assert "without fleet's hooks" in said
    q.becomes("a", "landed", sweep=True)


def test_the_cap_priorities_and_a_start_time_hold(lab):
    q = Queue(lab, queue_parallel=1)
    q.add("first", f"{q.gate('go')}; touch first")
    q.reaches("go")
    q.add_all(("low", ["touch l"], {}), ("high", ["touch h"], {"priority": 1}), ("late", ["touch t"], {"at": "2h"}))
    assert q.task("low")["reason"] == "waits for a slot, as queue.parallel is 1"
    assert (q.task("late")["id"], q.task("late")["worktree"]) == (None, None)
    assert "has no session yet" in lab.run("fleet-stop", stdin=[q.task("low")], status=1).stderr
    table = lab.run("fleet").stdout
    assert "○ queued    late" in table and "4 tasks:  1 running  3 queued" in table
    assert "4 tasks will run, 1 at a time" in lab.run("fleet-doctor", status=None).stdout
    q.open("go")
    q.becomes("low", "done")
    started = [one["detail"] for one in lab.records("fleet-log") if one["action"] == "task"]
    assert [line.split(": ")[:2] for line in started] == [
        [n, s] for n in ("first", "high", "low") for s in ("running", "done")
    ]
    q.add("soon", "touch s", options="--at 4s")
    q.becomes("soon", "done")


def test_uninstall_cancels_the_open_tasks_and_keeps_their_work(q, lab):
    q.add("now", f"touch begun; {q.gate('never')}")
    q.add("later", "true", options="--at 1h")
    q.reaches("never")
    said = lab.run("fleet-uninstall").stdout
    assert "cancelled 2 tasks" in said and "the work of 1 unfinished task" in said
    assert [q.task(name)["status"] for name in ("now", "later")] == ["cancelled"] * 2
    assert (lab.registry(), lab.sh(f"ls {q.task('now')['worktree']}/begun") != "") == ([], True)


def test_the_quota_keeps_a_task_queued_until_the_window_resets(q, lab):
    lab.control(used={"7d": [0.95, 12]})
    q.add("a", "touch a")
    assert q.becomes("a", "queued", "quota.reserve_weekly")["id"] is None
    assert lab.requests() == [] and len(q.git("worktree list").splitlines()) == 1
    q.becomes("a", "done")


def test_a_task_goes_on_after_a_limit_and_after_a_reboot_and_starts_once(q, lab):
    goal = q.goal("a", "touch a").replace("@bash", "@limit 3;; @bash")
    lab.control(next=["@bash agent a", "@say Done"])
    q.queue("--name", "a", "--goal", goal, "--check", CHECK, *ALLOW)
    q.becomes("a", "done")
    q.add("b", "touch b", options=f"--setup 'test ! -e $TMPDIR/night || {{ {q.gate('set-up')}; }}' --at 3s")
    q.open("night")
    q.add("c", f"touch c; {q.gate('turn')}")
    q.reaches("set-up")
    q.reaches("turn")
    until(Session(lab, q.task("c")["id"]).prompts)
    lab.reboot()
    q.open("set-up")
    q.becomes("b", "done", sweep=True)
    q.becomes("c", "done", sweep=True)
    for name in "abc":
        assert sum(prompt.startswith("Work towards") for prompt in Session(lab, q.task(name)["id"]).prompts()) == 1
    assert len(q.git("worktree list").splitlines()) == 4


def test_a_set_up_that_fails_at_night_fails_the_task_before_any_model_call(q, lab):
    setup = "test ! -e $TMPDIR/tried || { echo the index is down; exit 3; }; touch $TMPDIR/tried"
    q.add_all(("a", ["touch a"], {"setup": setup}), ("b", ["cp a b"], {"after": "a"}))
    q.becomes("a", "failed", "failed with 3: the index is down")
    assert q.task("b")["reason"] == "waits for a, which has failed"
    assert lab.api("/requests") == []
    assert "b will not start before a" in lab.run("fleet-doctor", status=1).stdout
    until(lambda: lab.notified("failed"))
    (lab.tmp / "tried").unlink()
    lab.run("fleet-queue", "--retry", "a")
    q.becomes("b", "done")


@pytest.mark.parametrize("is_set", [True, False])
def test_only_its_checks_are_allowed_and_the_rest_is_denied_at_once(q, lab, is_set):
    if not is_set:  # so the default is auto mode, which the scripted API cannot check for
        path = lab.account / "settings.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"permissions": {}}))
    lab.program("suite", 'echo "$*" >> $TMPDIR/suite')
    goal = "@bash suite all -k one;; @bash suite other;; @bash sh -c 'suite third';; @bash touch made;; @say Done"
    q.queue("--name", "a", "--goal", goal, "--check", "suite all | sh")
    session = q.becomes("a", "done")["id"]
    assert set((lab.tmp / "suite").read_text().splitlines()) == {"all", "all -k one"}
    assert lab.one("fleet-scan", session)["permission_mode"] == "acceptEdits"
    assert "a was denied Bash: suite other" in lab.run("fleet-report").stdout
    assert "hasSeenAutoDefaultNudge" not in (lab.home / ".claude.json").read_text()


def test_the_commit_has_the_work_and_nothing_that_was_copied_or_set_up(q, lab):
    q.commit({".worktreeinclude": "*.local\n", "lock": "1\n", "old": "x\n"})
    write(lab.project, {"env.local": "A=1\n", "other/b.local": "", "deps/mine": ""})
    setup = "mkdir deps; touch deps/d made; echo 2 > lock"
    work = r"cat env.local other/b.local deps/d; printf '\0\1' > bin; mv old 'né w'; ln -s bin link; chmod +x notes"
    q.add("a", f"{work}; : > .gitignore; echo more > made; git add -A", options=f"--setup '{setup}'")
    task = q.becomes("a", "done")
    assert not task["worktree"].startswith(str(lab.project)) and not os.path.exists(f"{task['worktree']}/deps/mine")
    changed = q.git("-c core.quotePath=false diff --name-only --no-renames main fleet/a").splitlines()
    assert changed == [".gitignore", "bin", "link", "notes", "né w", "old"]
    assert lab.sh("fleet-diff a | git apply --numstat | wc -l").strip() == "5"
    assert (task["needs_you"], task["hint"]) == (True, "fleet-land a")


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("echo 'KEY = \"ghp_' $(seq -s '' 30)'\"' | tr -d ' ' > app.py", "app.py may hold a secret"),
        ("echo A=1 > .env", ".env may hold a secret"),
        ("head -c 11000000 /dev/zero > dump", "dump is larger than 10 MB"),
    ],
)
def test_a_new_secret_or_oversized_file_blocks_the_task(q, lab, script, named):
    q.add("a", f"touch a; {script}", options="--onto night")
    task = q.becomes("a", "blocked", named)
    assert q.git("rev-parse fleet/a") == q.git("rev-parse night") == q.git("rev-parse main")
    assert named in lab.refusal("fleet-land", "a")["detail"]
    os.unlink(f"{task['worktree']}/{named.split()[0]}")
    lab.run("fleet-land", "a")
    assert q.git("diff --name-only main night") == "a"


def test_cancel_keeps_the_work_drop_puts_it_on_the_branch_and_retry_goes_on_from_there(q, lab):
    q.add("a", f"echo 1 > a; echo mine > x.local; echo A=1 > .env; {q.gate('never')}", "echo 2 >> a")
    q.reaches("never")
    assert "+1" in lab.run("fleet-diff", "a").stdout
    lab.sh("fleet-tasks | fleet-queue --cancel")
    task = q.task("a")
    assert (task["status"], os.path.exists(f"{task['worktree']}/a"), Session(lab, task["id"]).entries()) == (
        "cancelled",
        True,
        [],
    )
    assert ".env, x.local" in lab.one("fleet-queue", "--drop", "a")["detail"]
    assert not os.path.exists(task["worktree"])
    assert q.git("diff --name-only main fleet/a") == "a"
    assert [path.read_text() for path in lab.home.glob(".local/state/fleet/kept/a-*/x.local")] == ["mine\n"]
    assert "+1" in lab.run("fleet-diff", "a").stdout
    lab.run("fleet-queue", "--retry", "a", "-m", "Add a line")
    q.becomes("a", "done")
    assert q.git("show fleet/a:a") == "1\n2"
    assert "The user says: Add a line" in q.prompts("a")[-1] and "Goal: Do a" in q.prompts("a")[-1]


def test_a_cheat_is_sent_back_twice_and_then_fails_and_stops_the_queue_until_it_is_dropped(lab):
    q = Queue(lab, queue_parallel=1, queue_max_unreviewed=1)
    q.add_all(("a", ["echo false > tests/b.sh"], {}), ("b", ["touch b"], {}), options="--onto night")
    q.becomes("a", "failed", "sh check.sh fails")
    q.becomes("b", "queued", "queue.max_unreviewed")
    assert len(q.prompts("a")) == 3
    assert "it has failed" in lab.refusal("fleet-land", "a")["detail"]
    assert "fleet-queue --retry a" in lab.run("fleet-report").stdout
    lab.run("fleet-queue", "--drop", "a")
    q.becomes("b", "landed")
    assert "none waiting for you" in lab.run("fleet-report").stdout
    assert q.add("a", "touch a")["name"] == "a"


def test_a_task_that_only_the_person_can_settle_is_done_once_they_accept_it(q, lab):
    lab.control(verdicts_left=0, verdicts=[{"verdict": "blocked", "reason": "Which format?"}])
    q.add("a", "touch a", options="--onto night")
    assert q.becomes("a", "blocked", "Which format?")["hint"] == "fleet-queue --retry a -m ANSWER"
    lab.sh("fleet-tasks a | fleet-oracle --accept")
    q.becomes("a", "landed")


def test_each_account_has_its_own_slots(lab):
    work = lab.home / ".claude-work"
    q = Queue(lab, queue_parallel=1, scan_config_dirs=[str(lab.account), str(work)])
    for name in ".credentials.json", "../.claude.json":
        (work / os.path.basename(name)).write_text((lab.account / name).read_text())
    q.add("a", f"{q.gate('a')}; touch a")
    q.queue(
        "--name", "b", "--goal", q.goal("b", "touch b"), "--account", "work", *ALLOW, "--permission-mode", "acceptEdits"
    )
    assert json.dumps(str(work)) in lab.run("fleet-scan", q.becomes("b", "done")["id"]).stdout
    assert q.task("a")["status"] == "running"


def test_a_cancelled_item_is_new_only_on_other_terms(q, lab):
    write(lab.project, {"TODO.md": "- one\n"})
    options = ["--file", "TODO.md", "--at", "2h", "--check"]
    q.queue(*options, "true")
    assert q.queue(*options, "false")[0] == []
    lab.run("fleet-queue", "--cancel", "one")
    assert [len(q.queue(*options, check)[0]) for check in ("true", "false")] == [0, 1]


def test_a_session_that_was_killed_before_it_had_a_conversation_starts_under_a_new_id(q, lab):
    task = q.add("a", "touch a", options="--at 3s")
    folder = re.sub(r"\W", "-", f"{lab.home}/.local/state/fleet/worktrees/api/a")
    stub = {"type": "custom-title", "customTitle": "a", "sessionId": task["task"]}
    write(lab.account, {f"projects/{folder}/{task['task']}.jsonl": json.dumps(stub) + "\n"})
    assert q.becomes("a", "done")["id"] != task["task"]
    lab.run("fleet-land", "a")


def test_a_retry_that_loses_its_terminal_at_once_is_resumed(q, lab):
    q.add("a", "touch a", q.gate("never"))
    session = Session(lab, q.becomes("a", "done")["id"])
    lab.run("fleet-queue", "--retry", "a")
    q.reaches("never")
    until(lambda: len(session.prompts()) == 2)
    lab.tmux("kill-server")
    until(lambda: not session.entries())
    q.becomes("a", "done", sweep=True)


def test_forgetting_a_task_that_waits_for_a_retry_cancels_it_and_keeps_its_work(lab):
    q = Queue(lab, queue_parallel=1)
    q.add("a", "touch a")
    task = q.becomes("a", "done")
    q.add("b", f"{q.gate('b')}; touch b")
    q.reaches("b")
    lab.run("fleet-queue", "--retry", "a")
    lab.run("fleet-hide", "--forget", task["id"])
    q.open("b")
    q.becomes("b", "done")
    q.rests()
    assert (q.task("a")["status"], q.git("diff --name-only main fleet/a")) == ("cancelled", "a")
    assert "its goal is gone" in lab.refusal("fleet-queue", "--retry", "a")["detail"]


@pytest.mark.parametrize("reboot", [False, True])
def test_a_repair_can_be_cancelled_in_its_set_up_and_taken_up_again(q, lab, reboot):
    setup = f"test ! -e $TMPDIR/repair || {{ {q.gate('set-up')}; }}"
    q.add("a", "echo a > notes", "echo ab > notes", options=f"--setup '{setup}'")
    q.becomes("a", "done")
    q.commit({"notes": "b\n"})
    q.open("repair")
    lab.refusal("fleet-land", "a")
    q.reaches("set-up")
    if reboot:
        lab.reboot()
    assert lab.one("fleet-queue", "--cancel", "a")["status"] == "cancelled"
    q.open("set-up")
    lab.run("fleet-queue", "--retry", "a")
    q.becomes("a", "done")
    lab.run("fleet-land", "a")
    assert ((lab.project / "notes").read_text(), len(q.prompts("a"))) == ("ab\n", 2)


def test_a_task_that_takes_a_failed_ones_place_is_what_the_others_wait_for(q, lab):
    items = [("b", ["cp a b"], {"after": "a"})]
    q.add_all(("a", ["touch a"], {"check": "false", "retries": 0}), *items)
    q.becomes("a", "failed")
    assert [task["name"] for task in q.add_all(("a", ["touch a"], {}), *items)] == ["a"]
    q.becomes("b", "done")


def test_a_process_that_ends_while_its_hook_reads_its_launch_has_none(bare):
    ended = bare.popen(["true"])
    ended.wait()
    assert launch.observe(ended.pid, str(bare.account), in_its_hook=True) is None


def test_a_task_whose_process_is_lost_before_any_hook_ran_is_resumed(q, lab):
    unhooked = json.dumps({"disableAllHooks": True, "permissions": {"defaultMode": "default"}})
    q.queue("--name", "a", "--goal", q.goal("a", f"touch a; {q.gate('a')}"), *ALLOW, "--settings", unhooked)
    q.reaches("a")
    session = Session(lab, q.task("a")["id"])
    until(session.prompts)
    session.kill()
    q.becomes("a", "done", sweep=True)
