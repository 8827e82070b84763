"""A folder that may not be read is neither gone nor outside git."""

import errno
import os

import pytest
from judged import FIX

from fleet.system import folders

# File modes do not bind root, unless it gives these up.
RIGHTS = "-dac_override,-dac_read_search"
AS_A_USER = ["setpriv", f"--bounding-set={RIGHTS}", f"--inh-caps={RIGHTS}"] if os.getuid() == 0 else []


def test_the_oracle_names_the_folder_and_a_done_does_not_lapse(calc):
    lab = calc.lab
    calc.cwd = lab.home / "Documents/calc"
    calc.cwd.mkdir(parents=True)
    lab.sh("git init -q", cwd=calc.cwd)
    calc.commit().bind(check="true")

    assert calc.verdict(FIX) == "done"
    for closed in calc.cwd.parent, calc.cwd, calc.cwd / ".git":
        closed.chmod(0)
        lab.run(*AS_A_USER, "fleet-oracle", calc.id, status=None)
        closed.chmod(0o700)
        assert lab.one("fleet-scan", calc.id)["goal"]["current"]
    for closed in calc.cwd.parent, calc.cwd, calc.cwd / ".git":
        closed.chmod(0)
        said = lab.run(*AS_A_USER, "fleet-oracle", "--again", calc.id, status=1).stderr
        closed.chmod(0o700)
        assert f"~/{closed.relative_to(lab.home)} may not be read: permission denied; chmod u+rX {closed}" in said


def test_the_error_of_macos_privacy_protection_gets_its_own_fix(bare, monkeypatch):
    def forbidden(path):
        raise PermissionError(errno.EPERM, "Operation not permitted", path)

    with monkeypatch.context() as patched, pytest.raises(folders.Denied, match="~/api .* privacy protection") as caught:
        patched.setattr(os, "scandir", forbidden)
        folders.require(str(bare.project))
    assert "Full Disk Access" in caught.value.hint


def test_a_branch_in_a_closed_repository_is_not_gone(bare):
    git_folder = bare.repository().project / ".git"
    git_folder.chmod(0)
    ask = "from fleet.git import branches; from fleet.system import errors\n"
    ask += "errors.run(lambda: branches.tip('.', 'main'))"
    said = bare.run(*AS_A_USER, "python", "-c", ask, status=1).stderr
    git_folder.chmod(0o700)
    assert "~/api/.git may not be read" in said
