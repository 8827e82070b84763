"""The doctor, and the probe that it has the scheduler run."""

import json
import os
import shutil
import sys
import time

import pytest
from lab import BIN, until
from made_up import ID, reply, user
from scheduler_stand_ins import StandIn
from test_folders import AS_A_USER

from fleet.setup import config, probe, sweeps
from fleet.store import jobs, machine

DESKTOP = "osascript" if sys.platform == "darwin" else "notify-send"
CONTROLS = {"launchd": "launchctl", "systemd": "systemctl"}


def quick_stand_ins(lab):
    answers = """auth) echo '{"loggedIn": true}' ;; agents) echo [] ;; *) echo 2.1.358 ;;"""
    lab.program("claude", f"case $1 in {answers} esac")
    lab.program(DESKTOP, "true")
    return lab


def scheduled(lab, name="launchd", commands=BIN):
    quick_stand_ins(lab)
    scheduler = StandIn(lab, CONTROLS[name])
    lab.run(commands / "fleet-install", "--scheduler", name)
    until(lambda: lab.processes() == [])
    return scheduler


def findings(lab, commands=BIN, **options):
    return lab.records(commands / "fleet-doctor", "--json", status=None, **options)


def failing(lab, commands=BIN, **options):
    found = findings(lab, commands, **options)
    return {
        one["check"]: f"{one['detail']} / {one['hint']}" for one in found if not one["ok"] and one["check"] != "power"
    }


def copy_of_commands(lab):
    folder = lab.home / "bin"
    folder.mkdir()
    for command in BIN.glob("fleet*"):
        shutil.copy(command, folder)
    return folder


def test_the_doctor_gives_each_fix(lab):
    claude = lab.start("one")
    claude.ask("@say hi")
    assert failing(lab).keys() == {"hooks", "scheduler", "sweep", "login", "sessions", "notify"}
    StandIn(lab, "launchctl")
    lab.program(DESKTOP, "true")
    lab.run("fleet-install", "--scheduler", "launchd")
    assert "CLAUDE_CODE_OAUTH_TOKEN / claude auth login" in failing(lab)["login"]
    token = {"CLAUDE_CODE_OAUTH_TOKEN": lab.env["CLAUDE_CODE_OAUTH_TOKEN"]}
    (lab.account / "settings.json").write_text(lab.sh(f"jq '.env = {json.dumps(token)}' ~/.claude/settings.json"))
    lab.run("fleet-kill", "one")
    assert failing(lab) == {}


def test_the_probe_tries_each_terminal_with_the_schedulers_rights(lab, claude):
    launchd = StandIn(lab, "launchctl")
    lab.run("fleet-install", "--scheduler", "launchd")
    claude.draft("half typed")
    assert "launchd reaches 1 session in tmux" in [one["detail"] for one in findings(lab)]
    launchd.set(through=["env", "OF_LAUNCHD=1"])
    lab.program("tmux", f'[ -z "$OF_LAUNCHD" ] && exec {os.path.realpath(lab.bin / "tmux")} "$@"')
    assert "launchd cannot reach one in tmux" in failing(lab)["reach"]
    assert ("half typed" in claude.box(), claude.prompts()) == (True, [])


@pytest.mark.parametrize("name", CONTROLS)
def test_the_probe_sees_what_this_shell_cannot(history, name):
    lab = history.lab
    scheduler = scheduled(lab, name)
    history.write(user("go", cwd=str(lab.project)), reply(cwd=str(lab.project)))
    lab.run("fleet-schedule", ID, "--at", "2d")
    assert f"{name} can read ~/api" in [one["detail"] for one in findings(lab)]
    (lab.tmp / DESKTOP).symlink_to(lab.bin / DESKTOP)
    scheduler.set(through=[*AS_A_USER, "env", f"PATH={lab.tmp}"])
    lab.project.chmod(0)
    found = failing(lab, cwd=lab.home)
    lab.project.chmod(0o700)
    assert found["folders"] == f"for {name}, ~/api may not be read: permission denied / chmod u+rX {lab.project}"
    assert "claude is not on the scheduler's PATH" in found["tools"]


def test_a_probe_is_no_sweep(history):
    lab = history.lab
    scheduled(lab)
    history.write(user("go"), reply())
    lab.run("fleet-schedule", ID, "--at", "2d")
    (job,) = jobs.active()
    jobs.write({**job, "due": time.time()})
    before = machine.last_sweep(), jobs.open_or_closed_after(0)
    assert "probe" not in failing(lab)
    assert (machine.last_sweep(), jobs.open_or_closed_after(0)) == before
    assert not list(lab.home.glob(".local/state/fleet/probe*"))


def test_a_scheduler_that_starts_nothing_is_no_pass(bare, monkeypatch):
    scheduled(bare)
    assert failing(bare) == {}
    bare.program("launchctl", "true")
    monkeypatch.setattr(probe, "TO_START", 0.1)
    monkeypatch.setattr(sys, "argv", [str(BIN / "fleet-doctor")])
    _, last = sweeps.findings_at_night(config.load())
    assert (last["check"], last["ok"]) == ("probe", False)
    assert "launchd started nothing" in last["detail"]
    assert not os.path.exists(probe.wanted_file())


@pytest.mark.parametrize("name", CONTROLS)
def test_a_sweep_that_cannot_start_leaves_a_trace(bare, name):
    scheduled(bare, name)
    log = bare.home / ".local/state/fleet/sweep.log"
    log.unlink(missing_ok=True)
    log.mkdir()
    assert f"{name} cannot start a sweep: " in failing(bare)["probe"]
    assert "sweep.log: Is a directory (in ~/" in failing(bare)["sweep"]


def test_a_step_that_cannot_start_is_shown_before_a_sweep_is_late(bare):
    commands = copy_of_commands(bare)
    (commands / "fleet-resume-due").write_text("#!/moved/python\n")
    scheduled(bare, commands=commands)
    assert "fleet-resume-due" in failing(bare, commands)["sweep"]


def test_an_entry_that_is_out_of_date_is_named(bare):
    commands = copy_of_commands(bare)
    scheduled(bare, "systemd", commands)
    assert "sweep.every has changed" in failing(bare, commands, env={"FLEET_SWEEP_EVERY": "10m"})["scheduler"]
    bare.program("loginctl", "echo Linger=no")
    assert failing(bare, commands)["scheduler"].endswith("loginctl enable-linger")
    found = failing(bare)
    assert (found.keys(), "another fleet's" in found["scheduler"]) == ({"hooks", "scheduler", "probe"}, True)
    shutil.rmtree(commands)
    assert "~/bin/fleet-sweep, which is gone" in failing(bare)["scheduler"]


def test_the_notification_line_passes_only_once_one_was_taken(bare):
    def configure(command):
        (bare.home / ".config/fleet").mkdir(parents=True, exist_ok=True)
        (bare.home / ".config/fleet/config.toml").write_text(f'notify.command = "{command}"')

    scheduled(bare)
    bare.program(DESKTOP, "echo no daemon listens >&2; exit 1")
    assert failing(bare)["notify"].startswith(f"nobody would be notified: {DESKTOP}: no daemon listens")
    configure("ring")
    assert "ring is not on the scheduler's PATH" in failing(bare)["notify"]
    bare.program("ring", "echo wrong topic; exit 22")
    assert "wrong topic" in failing(bare)["notify"]
    bare.program("ring", f'cat >> "{bare.tmp}/notified"')
    assert [failing(bare), failing(bare)] == [{}, {}]
    assert [one["kind"] for one in bare.notified()] == ["test"]
