"""fleet-selftest, on the real tmux, kitty and any zellij, and on the stand-ins."""

import re
import shutil
import signal
import sys

import pytest
import stand_ins
from lab import until
from test_terminals import LOOK_ONLY, display, real_kitty

from fleet import terminals
from fleet.setup import selftest

ZELLIJ = shutil.which("zellij")
STEPS = ["open", "find", "read", "keys", "type", "focus", "close"]


def checks(machine, *names, **options):
    found = machine.records("fleet-selftest", "--json", *names, **options)
    return {result["check"]: result for result in found if result["ok"] is not None}


def passed(results):
    return [step for step, result in results.items() if result["ok"]]


def test_tmux_is_tested_apart_from_the_persons_server_and_nothing_is_left(bare):
    (bare.home / ".tmux.conf").write_text(f"run-shell 'touch {bare.tmp}/restored'\n")
    inside = {"TMUX": bare.tmux("new-session", "-dPF#{socket_path},#{pid},0", "cat").strip()}
    before = bare.processes(), sorted(bare.root.rglob("*"))
    results = checks(bare, "tmux", env=inside)
    assert passed(results) == STEPS
    assert results["focus"]["detail"] == "brings it to the front"
    assert bare.tmux("new-window", "-dPF#{pane_id}", "true").strip() == "%1", "no pane was opened in it meanwhile"
    until(lambda: (bare.processes(), sorted(bare.root.rglob("*"))) == before)


def test_nothing_runs_on_after_it_is_killed(bare):
    (bare.bin / "tmux").rename(bare.tmp / "real-tmux")
    hang = f'case "$*" in *capture-pane*) touch {bare.tmp}/reading; exec sleep 999; esac'
    bare.program("tmux", f'{hang}; exec {bare.tmp}/real-tmux "$@"')
    running = bare.popen(["fleet-selftest", "tmux"])
    until((bare.tmp / "reading").exists)
    running.send_signal(signal.SIGKILL)
    until(lambda: bare.processes() == [])


@pytest.mark.parametrize("where", ["inside", "outside"])
def test_the_real_kitty(bare, where):
    env = real_kitty(bare) if where == "inside" else {"DISPLAY": display(bare)}
    before = len(bare.processes("kitty"))
    assert passed(checks(bare, "kitty", env=env)) == STEPS
    assert len(bare.processes("kitty")) == before


def test_kitty_without_remote_control_fails_with_the_setting(bare):
    results = checks(bare, "kitty", env=real_kitty(bare, control="no"), status=1)
    assert list(results) == ["open"]
    assert "`listen_on unix:/tmp/kitty`" in results["open"]["detail"]


@pytest.mark.skipif(not ZELLIJ, reason="zellij is not on PATH")
def test_the_real_zellij_passes_or_is_told_to_be_too_old(bare):
    (bare.bin / "zellij").symlink_to(ZELLIJ)
    release = [int(part) for part in re.findall(r"\d+", bare.run("zellij", "--version").stdout)[:3]]
    if release >= [0, 44, 1]:
        assert passed(checks(bare, "zellij")) == STEPS
    else:
        assert any("upgrade it" in result["detail"] for result in checks(bare, "zellij", status=1).values())
    until(lambda: bare.processes() == [])


@pytest.mark.parametrize("name", [name for name in terminals.NAMED if name not in ("tmux", "kitty")])
def test_each_stand_in_passes_and_keeps_only_the_persons_pane(bare, name):
    env = stand_ins.install(bare.repository(), name)
    steps = ["open", "find", "focus", "close"] if name in LOOK_ONLY else STEPS
    assert passed(checks(bare, name, env=env)) == steps
    assert (bare.tmp / "focused").read_text() == "%1"
    until(lambda: bare.tmux("-S", bare.tmp / "behind", "list-panes", "-aF#{pane_id}").split() == ["%0"])


def test_a_terminal_that_changes_text_fails_at_that_step(bare, monkeypatch):
    env = stand_ins.install(bare, "wezterm")
    (bare.bin / "wezterm").rename(bare.bin / "honest")
    bare.program("wezterm", 'tr -d "$" | honest "$@"')
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("fleet.setup.scratch_pane.PATIENCE", 3)
    failed = [result["check"] for result in selftest.test(terminals.NAMED["wezterm"]) if result["ok"] is False]
    assert failed == ["type"]


@pytest.mark.skipif(sys.platform != "linux", reason="on macOS it would find the person's own applications")
def test_the_result_as_it_is_pasted(lab):
    env = stand_ins.install(lab, "orca")
    (lab.bin / "zellij").unlink()
    shown = lab.run("fleet-selftest", env=env, cwd=lab.home, status=1).stdout  # where orca knows no worktree
    assert re.search(r"(?m)^fleet +\d.*\nsystem +\S.*\nPython +3.*\nClaude Code +2\.1\.\d+\nrun in +orca$", shown)
    assert re.search(r"(?m)^tmux \d\S+\n  ✓ open ", shown)
    assert "✗ open   orca opens panes only in its own worktrees, and PATH is none\n" in shown
    assert re.search("not tested .*kitty", shown)
    assert str(lab.root) not in shown
    assert lab.requests() == []


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("no socket at /Users/dev/secret-project/s, sorry", "no socket at PATH, sorry"),
        ("unix:/var/folders/ab/T/kitty-1 and '~/work/x'", "unix:PATH and 'PATH'"),
        ("/dev/ttys003 and/or warp://launch/x", "/dev/ttys003 and/or warp://launch/x"),
    ],
)
def test_no_path_is_published(said, shown):
    assert selftest.publishable(said) == shown


def test_no_secret_or_home_with_a_space_is_published(monkeypatch):
    monkeypatch.setenv("HOME", "/Users/first last")
    key = "sk-ant-api03-" + "aB3" * 12
    shown = selftest.publishable(f"cannot read /Users/first last/notes with {key}")
    assert "last" not in shown and key not in shown
