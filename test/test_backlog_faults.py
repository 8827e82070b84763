"""The backlog when things are not as it left them, and what it says then."""

import os
import shlex

import pytest
from judged import write
from queued import Queue

from fleet.git import branches

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def q(lab):
    return Queue(lab)


def kept(lab, name):
    return [path.read_text() for path in lab.home.glob(f".local/state/fleet/kept/*/{name}")]


def test_a_worktree_that_has_lost_its_git_file_loses_no_work(q, lab):
    q.add("a", "echo 1 > a", "echo 2 >> a")
    worktree = q.becomes("a", "done")["worktree"]
    lab.sh(f"cd {worktree}; echo mine > retried; rm .git")
    said = lab.one("fleet-queue", "--retry", "a")["detail"]
    q.becomes("a", "done")
    assert (kept(lab, "retried"), q.git("show fleet/a:a")) == (["mine\n"], "1\n2")
    assert "moved to ~/.local/state/fleet/kept/a-" in said

    lab.sh(f"cd {worktree}; echo mine > repaired; rm .git")
    q.commit({"a": "other\n"})
    q.goal("a", "true", "true", "echo both > a")
    lab.run("fleet-land", "a", status=1)
    q.becomes("a", "done")
    assert kept(lab, "repaired") == ["mine\n"]
    assert "moved to ~/.local/state/fleet/kept/a-" in lab.run("fleet-log").stdout

    lab.sh(f"cd {worktree}; echo mine > dropped; rm .git")
    said = lab.one("fleet-queue", "--drop", "a")["detail"]
    assert (kept(lab, "dropped"), os.path.exists(worktree)) == (["mine\n"], False)
    assert "what is committed is on the branch fleet/a" in said and "moved to" in said


def test_a_refusal_shows_no_secret_of_a_command(q, lab):
    diverge(q)
    for options, cause in [
        (["--setup", f"TOKEN={TOKEN} make )"], "is no shell command"),
        (["--setup", f"(true) {TOKEN}"], "is no shell command"),
        (["--check", f"(true) {TOKEN}"], "is no shell command"),
        (["--check", f"jestt --token {TOKEN}"], "jestt is not found"),
        (["--check", f": {TOKEN}; ! ls m n", "--onto", "night"], "fails once they are merged"),
    ]:
        said = q.queue("--goal", "g", *options, status=1)[1]
        assert cause in said and TOKEN not in said


def test_nor_does_a_landing_that_fails(q, lab):
    q.add("a", "touch a", check=f": {TOKEN}; ! ls a m")
    q.becomes("a", "done")
    q.commit({"m": ""})
    said = lab.one("fleet-land", "a", status=1)["detail"]
    assert "once it is merged" in said and TOKEN not in said


def test_nor_does_a_fault_in_the_settings(bare):
    write(bare.home, {".config/fleet/config.toml": f'[notify]\ncommand = ["curl", "-H", "Bearer {TOKEN}" "x"]\n'})
    said = bare.run("fleet-scan", status=2).stderr
    assert "line 2" in said and TOKEN not in said


def test_a_hook_that_the_set_up_installs_only_at_the_landing_sees_the_commit(q, lab):
    hook = "$(git rev-parse --git-path hooks)/commit-msg"
    setup = f"test ! -e $TMPDIR/now || {{ h={hook}; mkdir -p ${{h%/*}}; echo 'echo Seen >> $1' > $h; chmod +x $h; }}"
    q.add("a", "touch a", options=f"--setup {shlex.quote(setup)}")
    q.becomes("a", "done")
    before = q.git("rev-parse main")
    q.open("now")
    lab.run("fleet-land", "a")
    assert q.git("log -1 --format=%B").endswith("Seen")
    assert (q.git("rev-parse main^"), q.git("diff --name-only main^ main")) == (before, "a")


def diverge(q):
    """Only the merge of night and main has both n and m."""
    q.lab.sh("git switch -qc night && touch n && git add -A && git commit -qm Night && git switch -q main")
    q.commit({"m": ""})


def onto_night(q, *items, status=0):
    return q.queue("--file", "-", "--onto", "night", "--dry-run", stdin=list(items), status=status)[1]


def test_the_merge_at_queueing_runs_every_check_after_its_own_set_up(q):
    diverge(q)
    first = {"goal": "a", "check": [f": {number}" for number in range(10)]}
    assert "'! ls n m' passes" in onto_night(q, first, {"goal": "b", "check": "! ls n m"}, status=1)
    other = {"goal": "b", "setup": "touch x.local", "check": "! ls n m x.local"}
    assert "'! ls n m x.local' passes" in onto_night(q, first, other, status=1)


def test_a_flaky_check_or_a_set_up_that_night_lacks_does_not_refuse_that_merge(q):
    diverge(q)
    flaky = {"goal": "a", "check": "test -e $TMPDIR/once || { touch $TMPDIR/once; false; }"}
    assert "night is brought up to date" in onto_night(q, flaky)
    assert "night is brought up to date" in onto_night(q, {"goal": "a", "setup": "ls m", "check": "ls later"})


def test_a_branch_is_seen_to_be_checked_out_where_refs_are_in_a_reftable(bare):
    if bare.run("git", "init", "-q", "-b", "main", "--ref-format=reftable", status=None).returncode:
        pytest.skip("needs git 2.45")
    top, linked = str(bare.project), str(bare.tmp / "linked")
    bare.sh("git -c user.name=Dev -c user.email=d@example.com commit -q --allow-empty -m First")
    bare.sh(f"git branch free; git worktree add -q -b night {linked}")
    assert [branches.holder(top, branch) for branch in ("main", "night", "free")] == [top, linked, None]
    assert (branches.current(top), branches.current(linked)) == ("main", "night")
