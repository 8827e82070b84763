"""The backlog when things are not as it left them, and what it says then."""

import os

import pytest
from judged import write
from queued import Queue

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
    lab.sh("git switch -qc night && touch n && git add -A && git commit -qm Night && git switch -q main")
    q.commit({"m": ""})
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
