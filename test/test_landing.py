"""Landing: the target never holds a failing commit, and nothing of the person's or the agent's is lost."""

import os
import shlex
from subprocess import PIPE

import pytest
from judged import write
from lab import parse, until
from queued import CHECK, Queue


@pytest.fixture
def q(lab):
    return Queue(lab)


def every_commit_passes(q, target="night"):
    q.lab.sh(f"git clone -q . $TMPDIR/c && cd $TMPDIR/c && git rev-list origin/{target} ^origin/main >../commits")
    q.lab.sh(f"cd $TMPDIR/c; for c in $(cat ../commits); do git checkout -q $c && {CHECK} || exit; done")


def both_done(q, first, second, options=""):
    q.add_all(first, second, options=options)
    until(lambda: set(q.statuses().values()) == {"done"}, 120, what=q.statuses)
    return q.task(first[0]), q.task(second[0])


def test_a_conflict_is_foretold_and_goes_back_to_the_agent_with_its_markers(q, lab):
    resolve = "grep -q '^<<<<<<<' notes; printf 'one\\nAB\\nthree\\n' > notes"
    a = "a", ["sed -i.bak s/two/A/ notes; rm notes.bak; echo 'test -e notes' > tests/a.sh"], {}
    b = "b", ["sed -i.bak s/two/B/ notes; rm notes.bak", "true", resolve], {"protect": "tests"}
    assert [task["conflicts_with"] for task in both_done(q, a, b)] == [["b"], ["a"]]
    assert "a and b conflict" in lab.run("fleet-report").stdout
    landed, refused = lab.records("fleet-land", "a", "b", status=1)
    assert (landed["ok"], "conflicts with main in notes" in refused["detail"]) == (True, True)
    until(lambda: len(q.prompts("b")) == 3, 120)
    q.becomes("b", "done")
    assert "still conflict markers in notes" in q.prompts("b")[-1] and "Goal: Do b" in q.prompts("b")[1]
    assert [line for line in lab.run("fleet-diff", "b").stdout.splitlines() if line[0] in "+-"][2:] == ["-A", "+AB"]
    lab.run("fleet-land", "b")
    assert ((lab.project / "notes").read_text(), q.git("log --format=%s -3").splitlines()) == (
        "one\nAB\nthree\n",
        ["Do b", "Do a", "More"],
    )
    assert "+AB" in lab.run("fleet-diff", "b").stdout


def test_two_that_pass_alone_and_fail_together_are_repaired_against_the_others_check(q, lab):
    q.add_all(
        ("a", [f"{q.gate('a')}; touch a"], {"check": "! test -e b"}),
        ("b", [f"{q.gate('b')}; touch b", "mv b c"], {}),
        options="--onto night",
    )
    q.reaches("b")
    q.open("a")
    q.becomes("a", "landed")
    q.open("b")
    q.becomes("b", "landed", "2 checks passed")
    assert "the check of a" in q.prompts("b")[1]
    assert q.git("diff --name-only main night").split() == ["a", "c"]
    q.add("later", "touch b", options="--onto night")
    q.becomes("later", "landed", "1 check passed")


def test_work_that_passes_only_in_its_own_worktree_never_lands(q, lab):
    q.add("a", "touch data.local; echo 'test -e data.local' > tests/b.sh", options="--onto night")
    q.becomes("a", "blocked", "a repair has not helped")
    assert q.git("rev-parse night") == q.git("rev-parse main")


def test_a_flaky_check_runs_once_more(q, lab):
    q.add("a", "touch a", check="! rm $TMPDIR/flake")
    q.becomes("a", "done")
    q.open("flake")
    assert "flaky" in lab.one("fleet-land", "a")["detail"]


def test_changed_tests_do_not_stall_a_chain_and_landing_accepts_them(lab):
    q = Queue(lab)
    q.commit({"tests/a.sh": "grep -q two notes\n"})
    q.add_all(
        ("a", ["echo 2 > notes; echo 'grep -q 2 notes' > tests/a.sh"], {}),
        ("b", ["grep -q 2 notes; echo 22 > notes"], {"after": "a"}),
        ("c", ["cp notes c"], {"after": "b"}),
        options="--onto night",
    )
    assert q.becomes("a", "blocked", "tests/a.sh")["hint"] == "fleet-land a"
    q.becomes("c", "done", "it lands after b")
    assert "comes after a" in lab.refusal("fleet-land", "b")["detail"]
    assert "tests/a.sh" in lab.one("fleet-land", "a")["detail"]
    q.becomes("c", "landed")
    assert (q.git("log --format=%s main..night").splitlines(), q.git("show night:c")) == (
        ["Do c", "Do b", "Do a"],
        "22",
    )
    assert {one["state"] for one in lab.states()} == {"done"}
    every_commit_passes(q)


def test_a_task_after_two_others_has_both_and_they_land_in_order(q, lab):
    q.add_all(("c", ["cat a b > c"], {"after": ["a", "b"]}), ("a", ["echo a > a"], {}), ("b", ["echo b > b"], {}))
    q.becomes("c", "done")
    assert lab.run("fleet-diff", "--stat", "c").stdout.split()[:3] == ["c", "|", "2"]
    assert [one["name"] for one in parse(lab.sh("fleet-tasks | fleet-land"))] == ["a", "b", "c"]
    assert (lab.project / "c").read_text() == "a\nb\n"


def test_a_checked_out_branch_moves_only_by_hand_and_keeps_uncommitted_changes(q, lab):
    both_done(q, ("a", ["touch a"], {}), ("b", ["echo b >> notes"], {}), options="--onto main")
    q.rests()
    lab.sweep()
    assert "main is checked out" in q.task("a")["reason"]
    write(lab.project, {"notes": "mine\n", "staged": "s\n", "loose": "l\n"})
    lab.sh("git add staged")
    before = q.git("status --porcelain")
    landed, refused = lab.records("fleet-land", "a", "b", status=1)
    assert (landed["ok"], "uncommitted changes" in refused["detail"], refused["status"]) == (True, True, "done")
    assert (q.git("status --porcelain"), (lab.project / "a").exists()) == (before, True)
    lab.sh("git switch -qc day")
    q.becomes("b", "landed", sweep=True)


@pytest.mark.parametrize(
    ("obstacle", "said"),
    [
        ("echo 'echo no tabs >&2; exit 1' > .git/hooks/pre-commit", "no tabs"),
        ("echo 'read answer </dev/tty' > .git/hooks/commit-msg", "/dev/tty"),
        ("echo 'sleep 100' > .git/hooks/pre-commit", "did not end within 8s"),
        ("git config commit.gpgSign true; git config gpg.program false", "failed to sign"),
    ],
)
def test_a_hook_or_signing_that_fails_or_asks_blocks_the_task(lab, obstacle, said):
    q = Queue(lab, oracle_check_timeout="8s")
    lab.sh(f"{obstacle}; chmod +x .git/hooks/*")
    q.add("a", "touch a", options="--onto night")
    assert q.becomes("a", "blocked", said)["hint"] == "fleet-land a"
    lab.sh("rm .git/hooks/*; git config commit.gpgSign false")
    lab.run("fleet-land", "a")
    assert len(q.prompts("a")) == 1


def test_commits_are_signed_and_seen_by_hooks(q, lab):
    lab.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key")
    lab.sh(
        "git config commit.gpgSign true; echo 'echo Seen >> $1' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg"
    )
    q.add("a", "touch a", options="--onto night")
    q.becomes("a", "landed")
    commit = q.git("cat-file commit night")
    assert "BEGIN SSH SIGNATURE" in commit and commit.endswith("Seen")


STOPS = [
    "worktree add",
    "cherry-pick",
    "commit -q",
    "update-ref --create-reflog",
    "worktree remove",
    "update-ref -d refs/heads/fleet/",
]


@pytest.mark.parametrize("command", STOPS)
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_landing_that_is_killed_at_any_step_lands_once_in_the_end(q, lab, command, when):
    q.add("a", "touch a")
    q.becomes("a", "done")
    q.rests()
    real = os.path.realpath(lab.bin / "git")
    run_it = f'{real} "$@"; ' if when == "after" else ""
    kill = f'case "$*" in *"{command}"*) if rm $TMPDIR/armed; then {run_it}kill -9 $PPID; exit; fi 2>/dev/null ;; esac'
    lab.program("git", f'{kill}\nexec {real} "$@"')
    q.open("armed")
    q.git("branch night")
    lab.run("fleet-land", "--onto", "night", "a", status=-9)
    twice = [lab.popen(["fleet-land", "--onto", "night", "a"], stderr=PIPE) for _ in range(2)]
    assert [parse(one.communicate()[0])[0]["ok"] for one in twice] == [True, True]
    assert q.git("log --format=%s main..night") == "Do a"
    assert (len(q.git("worktree list").splitlines()), q.git("branch --list 'fleet/*'")) == (1, "")


def test_what_the_person_changes_in_a_worktree_is_judged_before_it_lands(q, lab):
    q.add("a", "touch a")
    worktree = q.becomes("a", "done")["worktree"]
    lab.sh("echo false > tests/b.sh", cwd=worktree)
    assert lab.refusal("fleet-land", "a")["status"] == "failed"
    lab.sweep()
    assert (q.task("a")["status"], len(q.prompts("a"))) == ("failed", 1)
    lab.sh("rm tests/b.sh; touch mine; echo notes > n.local", cwd=worktree)
    lab.run("fleet-oracle", "--again", "a")
    q.becomes("a", "done")
    assert "n.local" in lab.one("fleet-land", "a")["detail"]
    assert q.git("show --name-only --format= main").split() == ["a", "mine"]


def test_a_worktree_that_changes_during_the_landing_stays(q, lab):
    q.add("a", "touch a", check=f"test ! -e $TMPDIR/morning || {{ {q.gate('check')}; }}")
    worktree = q.becomes("a", "done")["worktree"]
    q.rests()
    q.open("morning")
    landing = lab.popen(["fleet-land", "a"])
    q.reaches("check")
    lab.sh("touch late", cwd=worktree)
    q.commit({"meanwhile": ""})
    q.open("check")
    assert parse(landing.communicate()[0])[0]["ok"]
    assert {"a", "meanwhile", "late"} <= set(os.listdir(lab.project))
    assert q.git("log --format=%s -2").splitlines() == ["Do a", "More"]


def test_a_diff_goes_through_gits_pager_with_no_control_character(q, lab):
    q.add("a", r"printf '\033]0;x\007\n' > a")
    q.becomes("a", "done")
    q.git("config core.pager 'sed s/^/paged:/'")
    lab.pane("sh", "-c", "fleet diff a; cat").sees(r"paged:+\x1b]0;x\x07")


def test_any_session_with_a_goal_has_a_diff(calc):
    calc.commit().bind(check=None)
    calc.turn({"new.py": "x = 1\n", ".env": "A=hidden\n"}, "git add new.py; git commit -qm Mine; echo y >> calc.py")
    shown = calc.lab.run("fleet-diff", calc.id[:8]).stdout
    assert "+x = 1" in shown and "+y" in shown and "Not shown: .env" in shown and "hidden" not in shown
    assert "no task or session matches" in calc.lab.run("fleet-diff", "nothing", status=1).stderr


@pytest.mark.parametrize("remedy", ["ls parts > index", "touch seen.local"])
def test_a_check_that_fails_once_in_every_new_checkout_is_not_flaky(q, lab, remedy):
    mends = f"test -e seen.local || ls parts | cmp -s - index || {{ {remedy}; false; }}"
    q.commit({"parts/0": "", "index": "0\n"})
    q.add("a", "touch parts/a; ls parts > index", check=mends)
    q.becomes("a", "done")
    q.commit({"parts/z": ""})
    assert "fails with 1" in lab.refusal("fleet-land", "a")["detail"]


def test_what_git_does_not_hold_is_kept_and_the_checks_report_is_not_committed(q, lab):
    q.commit({".gitignore": "data/\nbuild/\n", ".worktreeinclude": "data/\n"})
    write(lab.project, {"data/seed": "1\n", "data/same": ""})
    made = ["data/new", "data/seed", "fixtures/node_modules/x.js", "src/build/plan.py"]
    script = f"mkdir -p fixtures/node_modules src/build; echo work | tee {' '.join(made)} a report.xml"
    q.add("a", script, check="echo ok > report.xml", options="--onto night")
    q.becomes("a", "landed", "moved to")
    (kept,) = lab.home.glob(".local/state/fleet/kept/*")
    assert sorted(str(path.relative_to(kept)) for path in kept.rglob("*") if path.is_file()) == sorted(
        [*made, "report.xml"]
    )
    assert q.git("diff --name-only main night") == "a"


def test_a_hook_cannot_add_the_set_ups_output(q, lab):
    lab.sh("echo 'git add -A' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit")
    q.add("a", "touch a", options="--setup 'touch made' --onto night")
    q.becomes("a", "blocked", "a commit hook added what is no part of the task: made")
    assert q.git("rev-parse fleet/a") == q.git("rev-parse main")


def test_a_hook_that_wants_another_message_is_foreseen_and_can_be_given_one(q, lab):
    hook = "#!/bin/sh -e\ngit symbolic-ref -q HEAD; grep -q ^feat: $1\n"
    write(lab.project, {".git/hooks/commit-msg": hook})
    lab.sh("chmod +x .git/hooks/commit-msg")
    assert "will be blocked at their commit" in q.queue("--goal", "Add a", "--dry-run")[1]
    q.add("a", "touch a")
    q.becomes("a", "blocked")
    lab.run("fleet-land", "a", "-m", "feat: add a")
    assert q.git("log -1 --format=%s") == "feat: add a"


def test_a_conflict_without_markers_that_the_agent_leaves_is_for_the_person(q, lab):
    q.add("a", r"printf '\0a' > logo", "true")
    q.becomes("a", "done")
    q.commit({"logo": "\0b"})
    lab.refusal("fleet-land", "a")
    assert q.becomes("a", "blocked", "left the conflict in logo")["hint"] == "fleet-land a"
    assert "accepted by you" in lab.one("fleet-land", "a")["detail"]


def test_checkouts_of_one_repository_share_their_queue_and_outlive_each_other(q, lab):
    lab.sh("git worktree add -q ~/side -b side")
    q.add("a", f"{q.gate('a')}; touch a", check="! test -e b", options="--onto night")
    q.add("b", "cp a b", "mv b c", options="--after a --onto night --dir ~/side")
    lab.sh("git worktree remove ~/side")
    q.open("a")
    q.becomes("b", "landed", "2 checks passed")
    assert q.git("diff --name-only main night").split() == ["a", "c"]


def test_a_dropped_tasks_place_is_not_given_away_and_its_branch_lands_only_as_judged(q, lab):
    q.add_all(("a", ["touch a"], {}), ("b", ["touch b"], {"after": "a", "at": "2h"}))
    old = q.becomes("a", "done")
    lab.run("fleet-queue", "--drop", "a")
    assert (q.task("b")["needs_you"], q.task("b")["hint"]) == (True, "fleet-queue --retry a")
    lab.sh("git switch -q fleet/a && git commit -q --allow-empty -m Mine && git switch -q main")
    assert "were not judged" in lab.refusal("fleet-land", "a")["detail"]
    q.git("branch -D fleet/a")
    q.add("a", "touch a")
    assert q.becomes("a", "done")["worktree"] != old["worktree"]


def test_what_the_set_up_writes_again_at_a_repair_is_not_the_agents(q, lab):
    setup = "mkdir -p deps; echo true > deps/lib.sh"
    q.add("a", "echo a > notes", "echo ab > notes", check="sh deps/lib.sh", options=f"--setup '{setup}'")
    q.becomes("a", "done")
    q.commit({"notes": "b\n"})
    lab.refusal("fleet-land", "a")
    q.becomes("a", "done")
    assert "moved to" not in lab.one("fleet-land", "a")["detail"]


def test_a_merge_heeds_attributes_and_renames_and_hooks_that_the_set_up_makes(q, lab):
    q.commit({".gitattributes": "log merge=union\n", "log": "0\n", ".gitignore": ".hooks\n"})
    q.git("config core.hooksPath .hooks")
    setup = "mkdir -p .hooks; echo 'echo Seen >> $1' > .hooks/commit-msg; chmod +x .hooks/*"
    q.add("a", "echo a >> log; echo four >> notes", options=f"--setup {shlex.quote(setup)}")
    q.becomes("a", "done")
    q.git("mv notes renamed")
    q.commit({"log": "0\nb\n"})
    lab.run("fleet-land", "a")
    assert (q.git("show main:log"), q.git("show main:renamed").split()[-1]) == ("0\nb\na", "four")
    assert q.git("log -1 --format=%B").endswith("Seen")


def test_a_task_lands_by_its_amended_words_and_checks(q, lab):
    q.add("a", "touch a")
    q.becomes("a", "done")
    assert "--drop" in lab.refusal("fleet-goal", "a", "--clear")["hint"]
    lab.run("fleet-goal", "a", "--goal", "Add a", "--check", "! test -e bad")
    q.commit({"bad": ""})
    assert "`! test -e bad` fails" in lab.refusal("fleet-land", "a")["detail"]
    assert q.task("a")["goal"] == "Add a"


def test_a_retry_after_a_repair_that_had_no_cycle_left_merges_the_target(q, lab):
    q.add("a", "echo a > notes", "grep -q '^<<<<<<<' notes; echo ab > notes", options="--max-cycles 1")
    q.becomes("a", "done")
    q.commit({"notes": "b\n"})
    assert lab.refusal("fleet-land", "a")["hint"] == "fleet-queue --retry a"
    lab.run("fleet-queue", "--retry", "a")
    q.becomes("a", "done")
    lab.run("fleet-land", "a")


def test_a_worktree_stays_while_the_person_has_a_session_in_it(q, lab):
    q.add("a", "touch a")
    worktree = q.becomes("a", "done")["worktree"]
    mine = lab.start("mine", "--settings", '{"permissions": {"defaultMode": "default"}}', cwd=worktree)
    assert "is open in its worktree" in lab.refusal("fleet-queue", "--drop", "a")["detail"]
    lab.run("fleet-land", "a")
    assert os.path.exists(worktree)
    mine.kill()
    lab.sweep()
    until(lambda: not os.path.exists(worktree))
