"""A session that was started through a terminal's temporary files is resumed when they are gone."""

import json
import os
import shutil

import psutil
import pytest
from lab import CLAUDE, Session, until

from fleet.agents.claude import launch

SETTINGS = json.dumps({"permissions": {"deny": ["WebFetch"]}, "preferredNotifChannel": "notifications_disabled"})
SHIMS = {
    "becomes it": 'exec {real} {flags} "$@"',
    "keeps its name": 'exec -a claude {real} {flags} "$@"',
    "stays around": '{real} "$@"; exit',
}


def shim(lab, script, real):
    """As cmux has one for each pane. Returns its folder, and the variables of that pane."""
    folder = lab.tmp / "cmux-cli-shims/UUID"
    folder.mkdir(parents=True)
    (folder / "cmux-claude-settings.Ab12").write_text(SETTINGS)
    script = script.format(real=real, flags=f"--settings {folder}/cmux-claude-settings.Ab12")
    (folder / "claude").write_text(f"#!/bin/bash\n{script}\n")
    (folder / "claude").chmod(0o755)
    node = {"NODE_OPTIONS": f"--require={folder}/restore.cjs", "CMUX_ORIGINAL_NODE_OPTIONS_PRESENT": "0"}
    return folder, node | {"PATH": f"{folder}:{lab.env['PATH']}"}


def resumed(lab, claude, folder):
    claude.ask("hello")
    claude.kill()
    shutil.rmtree(folder)
    lab.one("fleet-send", claude.id, "-m", "again")
    assert claude.prompts() == ["hello", "again"]
    return psutil.Process(claude.pid)


@pytest.mark.parametrize("kind", SHIMS)
def test_a_resume_finds_the_real_program(lab, kind):
    folder, env = shim(lab.install(), SHIMS[kind], lab.bin / "claude")
    claude = lab.start("one", env=[f"{name}={value}" for name, value in env.items()])
    process = resumed(lab, claude, folder)
    assert str(folder) not in json.dumps([process.cmdline(), process.environ()])
    assert (SETTINGS in process.cmdline()) == ("{flags}" in SHIMS[kind])


def test_a_spawned_session_whose_program_only_the_shim_knew(lab):
    folder, env = shim(lab.install(), SHIMS["keeps its name"], CLAUDE)
    (lab.bin / "claude").unlink()
    env["PATH"] = os.pathsep.join(one for one in env["PATH"].split(os.pathsep) if one not in ("/usr/bin", "/bin"))
    session = lab.one("fleet-spawn", "--", "--permission-mode", "manual", env=env)["id"]
    claude = Session(lab, session, until(lambda: lab.tmux("list-panes", "-aF#{pane_id}")).strip())
    assert resumed(lab, claude, folder).cmdline()[0] == str(CLAUDE.resolve())


def test_a_link_of_one_shell_is_recorded_as_where_it_leads(bare):
    link = bare.tmp / "fnm_multishells/123_456"
    link.parent.mkdir()
    link.symlink_to(bare.root)
    found = launch.describe(["claude"], [], {"PATH": f"{link}/bin:/usr/bin"}, "/")
    assert found["variables"]["PATH"] == f"{bare.bin}:/usr/bin"


def test_the_persons_own_node_options_are_kept():
    own = {"CMUX_ORIGINAL_NODE_OPTIONS_PRESENT": "1", "CMUX_ORIGINAL_NODE_OPTIONS": "--trace-warnings"}
    found = launch.describe(["claude"], [], own | {"NODE_OPTIONS": "--require=/gone.cjs --trace-warnings"}, "/")
    assert found["variables"] == {"NODE_OPTIONS": "--trace-warnings"}


def test_settings_that_may_hold_a_secret_are_not_stored(bare):
    path = bare.tmp / "cmux-claude-settings.Ab12"
    path.write_text(json.dumps({"env": {"SERVICE": "hunter2"}}))
    assert launch.describe(["claude"], ["--settings", str(path)], {}, "/")["flags"] == ["--settings", str(path)]
