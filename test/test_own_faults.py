"""fleet's store is full, damaged or gone."""

import contextlib
import random
import shutil
import sqlite3

import pytest
from lab import alive, parse, until

FULL = "trap '' XFSZ; ulimit -f 0;"


def spoil(lab, how):
    """Returns what has to stand before a command."""
    store = lab.home / ".local/state/fleet/fleet.db"
    if how == "deleted":
        shutil.rmtree(store.parent)
    elif how == "a row":
        with contextlib.closing(sqlite3.connect(store, isolation_level=None)) as connection:
            connection.execute("UPDATE notebook SET value = '{' WHERE kind = 'started'")
    elif how != "full":
        with store.open("r+b") as file:
            file.seek(0 if how == "no database" else 4096)
            file.write(random.Random(1).randbytes(40_000))
        for beside in store.parent.glob("fleet.db-*"):
            beside.unlink()
    return FULL if how == "full" else ""


@pytest.mark.parametrize("how", ["full", "damaged", "a row", "no database", "deleted"])
def test_a_person_can_still_step_in_and_is_told_once(lab, how):
    claude = lab.night().start("one")
    lab.program("notified", f'cat > "{lab.tmp}/told.$$" || :')  # a name is all that a full disk takes
    claude.ask("@say hi")
    until(lambda: not lab.steps())
    before = spoil(lab, how)

    def works(command):
        done = lab.run("bash", "-c", f"{before} {command}", status=None)
        assert (done.returncode, {result["ok"] for result in parse(done.stdout)}) == (0, {True}), done

    for _ in range(2):
        lab.run("bash", "-c", f"{before} fleet-resume-due; fleet-reap", status=None)
    if how != "full":
        assert "night shift is off" in lab.run("fleet-doctor", status=1).stdout
    claude.type("@bash touch x;; @slow 90")
    claude.status("waiting")
    works("fleet-approve one")
    until(lambda: len(claude.requests()) == 3)
    works("fleet-stop one")
    pid = claude.pid
    works("fleet-kill one")
    assert not alive(pid)
    assert len(list(lab.tmp.glob("told.*"))) == 1
    if how != "full":
        assert "night shift is off" in next(lab.tmp.glob("told.*")).read_text()
        works("fleet-install --uninstall")
        assert "fleet-hook" not in (lab.account / "settings.json").read_text()
    for log in lab.home.glob(".local/state/fleet/*.log"):
        log.unlink()  # the hooks have logged the fault, as they should
