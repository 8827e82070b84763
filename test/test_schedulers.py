"""The schedulers, and the sweep's own robustness."""

import os
import re
import shutil
import sys

import daemons
import pytest
from lab import BIN, parse, until
from made_up import ID, reply, user
from scheduler_stand_ins import StandIn

from fleet.store import machine
from fleet.system.power import on_mains

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
as_root = pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="needs root, for a mount namespace")
ODD = {"XDG_CACHE_HOME": "/tmp/100% 'odd' $x \"<&>\""}


def stand_in(lab, name, script="true"):
    lab.program(name, f'echo "$*" >> "$TMPDIR/{name}"; {script}')
    return lambda: (lab.tmp / name).read_text().splitlines()


def left_behind(lab):
    """The files that are not fleet's data."""
    files = (path for path in lab.home.rglob("*") if not path.is_dir())
    return [path.name for path in files if path.parent.name != "fleet" and path.name != "settings.json"]


def test_launchd(bare):
    launchd = StandIn(bare, "launchctl")
    bare.run("fleet-install", "--scheduler", "launchd", env=ODD)
    agent = launchd.state["agent"]
    assert agent["ProgramArguments"] == [str(BIN / "fleet-sweep"), "--log"]
    assert (agent["RunAtLoad"], agent["AbandonProcessGroup"], len(agent["StartCalendarInterval"])) == (True, True, 12)
    assert agent["EnvironmentVariables"].items() >= ODD.items()
    assert shutil.which("claude", path=agent["EnvironmentVariables"]["PATH"])
    assert bare.env["CLAUDE_CODE_OAUTH_TOKEN"] not in str(agent)
    until(machine.last_sweep)
    bare.run("fleet-install", "--scheduler", "launchd", env={"FLEET_SWEEP_EVERY": "10m"})
    assert len(launchd.state["agent"]["StartCalendarInterval"]) == 6
    bare.run("fleet-install", "--uninstall")
    until(lambda: bare.processes() == [])
    assert ("agent" in launchd.state, left_behind(bare)) == (False, [])


def test_a_sweep_gets_the_real_program_and_not_a_panes_shim(bare):
    launchd, shims = StandIn(bare, "launchctl"), bare.tmp / "cmux-cli-shims/pane"
    shims.mkdir(parents=True)
    (shims / "claude").symlink_to("/bin/sh")
    bare.run("fleet-install", "--scheduler", "launchd", env={"PATH": f"{shims}:{bare.env['PATH']}"})
    path = launchd.state["agent"]["EnvironmentVariables"]["PATH"]
    assert shutil.which("claude", path=path) == str(bare.bin / "claude")


@pytest.mark.parametrize(("state", "fix"), [({"disabled": True}, "launchctl enable"), ({"desktop": False}, "log in")])
def test_launchds_one_error_gets_its_cause(bare, state, fix):
    StandIn(bare, "launchctl").set(**state)
    assert bare.records("fleet-install", "--scheduler", "launchd", status=1)[-1]["hint"].startswith(fix)


@on_linux
@pytest.mark.parametrize("is_reachable", [True, False])
def test_systemd(bare, is_reachable):
    systemd = StandIn(bare, "systemctl")
    bare.run("fleet-install", env=ODD)
    units = sorted((bare.home / ".config/systemd/user").glob("fleet*"))
    assert bare.run("systemd-analyze", "--user", "verify", *units).stdout == ""
    assert systemd.state["active"]
    assert "stamp-fleet-sweep.timer" in left_behind(bare)
    systemd.set(desktop=is_reachable)
    bare.run("fleet-uninstall")
    assert left_behind(bare) == []


@on_linux
def test_a_plain_install_keeps_a_scheduler_that_it_cannot_reach(bare):
    systemd = StandIn(bare, "systemctl")
    bare.run("fleet-install")
    systemd.set(desktop=False)
    assert "cannot reach it" in bare.records("fleet-install", status=1)[-1]["detail"]
    assert "fleet-sweep.timer" in left_behind(bare)


def test_uninstall_says_so_if_it_cannot_take_its_lines_out(bare):
    bare.program("crontab", "[ $1 = -l ] || cat >/dev/null")
    bare.run("fleet-install")
    bare.program("crontab", "echo 'permission denied' >&2; exit 1")
    assert "cannot be read" in bare.run("fleet-uninstall", status=1).stdout
    assert machine.scheduler()["name"] == "cron"


def test_crons_lines_are_silent_once_the_package_is_gone(bare):
    bare.program("crontab", "case $1 in -l) cat ~/table ;; -) cat > ~/table ;; -r) rm ~/table ;; esac")
    (bare.home / "table").touch()
    folder = bare.home / "bin"
    folder.mkdir()
    for command in BIN.glob("fleet*"):
        (folder / command.name).symlink_to(command)
    bare.run(folder / "fleet-install", "--scheduler", "cron")
    each, at_boot = (bare.home / "table").read_text().splitlines()
    commands = [each.split(maxsplit=5)[-1], at_boot.split(maxsplit=1)[-1]]
    (folder / "fleet-sweep").unlink()
    assert [bare.run("sh", "-c", command).stdout for command in commands] == ["", ""]
    assert not machine.last_sweep()
    bare.run("fleet-uninstall")
    assert not (bare.home / "table").exists()


@as_root
def test_the_real_cron_runs_a_sweep_and_a_probe_and_keeps_other_entries(bare):
    private = daemons.with_cron(bare.log_in().night())
    script = """
        echo '0 0 30 2 * true # theirs' | crontab -
        fleet-install --scheduler cron >/dev/null && fleet-install --scheduler cron >/dev/null && crontab -l
        cron -f &
        until [ -s /run/crond.pid ]; do :; done
        fleet-doctor --json | grep '"probe"' > ~/probes
        kill -STOP $!
        fleet-doctor --json | grep -E '"(sweep|probe)"' >> ~/probes && crontab -l
        fleet-install --uninstall >/dev/null && crontab -l
    """
    lines = bare.run(
        *private, "bash", "-ec", script, env={"XDG_CACHE_HOME": f"{bare.tmp}/100% 'odd'"}
    ).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["0", "*/5", "@reboot"] * 2 + ["0"]
    first, sweep, second = parse((bare.home / "probes").read_text())
    assert "the last ran" in sweep["detail"]
    for probe in first, second:  # one serves twice
        assert re.match(r"cron ran one \d+s ago", probe["detail"])


def test_a_crontab_that_cannot_be_read_is_not_written(bare):
    calls = stand_in(bare, "crontab", "echo 'permission denied' >&2; exit 1")
    assert "cannot be read" in bare.run("fleet-install", "--scheduler", "cron", status=1).stdout
    assert "-" not in calls()


def test_a_hung_step_stops_no_other_and_the_log_is_bounded(bare):
    folder, log = bare.tmp / "bin", bare.install().home / ".local/state/fleet/sweep.log"
    folder.mkdir()
    for command in BIN.glob("fleet*"):
        shutil.copy(command, folder)
    (folder / "fleet-reap").write_text("#!/bin/sh\nexec sleep 999\n")
    log.write_text("x" * 300_000)
    for _ in range(2):
        machine.put_sweep(None)
        bare.popen([folder / "fleet-sweep", "--log"])
        until(machine.last_sweep)
    assert log.stat().st_size < 1000


def test_the_machine_is_kept_awake_while_work_is_due_and_uninstall_ends_that(history):
    lab = history.lab.install()
    history.write(user("go"), reply())
    for name in "caffeinate", "systemd-inhibit":
        lab.program(name, 'echo > "$TMPDIR/awake"; exec sleep 999')
    lab.run("fleet-schedule", ID, "--at", "2d")
    assert lab.processes() == []
    lab.run("fleet-schedule", ID, "--at", "2h")
    if on_mains():
        until((lab.tmp / "awake").exists)
    assert "cancelled 1 jobs. Left in place" in lab.run("fleet-install", "--uninstall").stdout
    until(lambda: lab.processes() == [])


def test_a_request_that_has_waited_a_minute_notifies_the_desktop_once(history):
    lab = history.lab.install()
    calls = stand_in(lab, "osascript" if sys.platform == "darwin" else "notify-send")
    history.register("waiting", name="-slow", ago=70)
    history.register("waiting", session="other", ago=5)
    for _ in range(2):
        lab.sweep()
    (call,) = calls()
    assert "-slow" in call.partition(" -- ")[2]


def test_a_sweep_ends_when_a_step_is_killed_and_its_log_cannot_grow(bare):
    folder = bare.tmp / "bin"
    folder.mkdir()
    shutil.copy(BIN / "fleet-sweep", folder)
    for step in "fleet-reap", "fleet-resume-due":
        (folder / step).write_text("#!/bin/sh\nkill -9 $$\n")
        (folder / step).chmod(0o755)
    sweep = bare.popen(["sh", "-c", f"ulimit -f 0; exec {folder}/fleet-sweep --log"])
    assert sweep.wait(15) == 1
    until(lambda: bare.processes() == [])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('notify.command = "notified"\nresume.buffer = "soon"\n', "resume.buffer"),
        ('[resume]\nbuffer = “1s”\n[notify]\ncommand = ["notified"]\n', "line 2"),
        ('[notify]\ncommand = ["notified"]\n[scan]\nhosts = ["a",\n', "config.toml"),
        ("[notify\ncommand = notified\n", "line 1"),
    ],
)
def test_a_sweep_tells_once_of_bad_settings(bare, text, named):
    desktop = "osascript" if sys.platform == "darwin" else "notify-send"
    bare.night().program(desktop, 'echo "$*" >> "$TMPDIR/notified"')
    (bare.home / ".config/fleet/config.toml").write_text(text)
    for _ in range(3):
        bare.run("fleet-sweep", "--log", status=1)
    (told,) = (bare.tmp / "notified").read_text().splitlines()
    assert named in told
    assert told.startswith("{") == ('"notified"' in text)


@pytest.mark.parametrize(("every", "minutes"), [("2h", 30), ("90s", 2), ("10m", None)])
def test_an_interval_that_cannot_be_kept_is_named(bare, every, minutes):
    StandIn(bare, "launchctl")
    said = bare.records("fleet-install", "--scheduler", "launchd", env={"FLEET_SWEEP_EVERY": every})[-1]["detail"]
    assert f"every {minutes or 10}m" in said
    assert (f"sweep.every is {every}" in said) == bool(minutes)
