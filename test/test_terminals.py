"""One contract for every terminal. tmux and kitty are the real programs, and the others stand-ins."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil
import pytest
import stand_ins
from lab import Session, until

from fleet import terminals
from fleet.system import inspection, programs
from fleet.system.errors import FleetError
from fleet.terminals import warp
from fleet.terminals.base import Refused, Unreachable

KITTY, XVFB = shutil.which("kitty"), shutil.which("Xvfb")
LOOK_ONLY = ("terminal", "ghostty", "warp")
TEXT = "-a 'b' \"c\" \\n $(d) é漢\\\n\n  second line\\"


def display(lab):
    """One for the real kitty, which is put on the lab's PATH."""
    if sys.platform != "linux":
        pytest.skip("needs Linux, for Xvfb")
    assert KITTY, "run make tools"
    if not (lab.bin / "kitty").exists():
        (lab.bin / "kitty").symlink_to(KITTY)
    server = lab.popen([XVFB, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"], stderr=DEVNULL)
    return f":{server.stdout.readline().strip()}"


def real_kitty(lab, *command, control="socket-only"):
    env, socket = {"DISPLAY": display(lab)}, lab.tmp / "kitty"
    options = ["--config", "NONE", "-o", f"allow_remote_control={control}", "--listen-on", f"unix:{socket}"]
    size = ["-o", "remember_window_size=no", "-o", "initial_window_width=120c", "-o", "initial_window_height=40c"]
    ready = f'echo > {lab.tmp}/ready; exec "$@"'
    lab.popen([KITTY, *options, *size, "sh", "-c", ready, "sh", *(command or ["cat"])], env, stderr=DEVNULL)
    until((lab.tmp / "ready").exists)
    return {"KITTY_WINDOW_ID": "1", "KITTY_LISTEN_ON": f"unix:{socket}", "TERM": "xterm-kitty"}


def inside(lab, name):
    if name == "tmux":
        return {"TMUX": lab.tmux("new-session", "-dPF#{socket_path},#{pid},0", "cat").strip()}
    return real_kitty(lab) if name == "kitty" else stand_ins.install(lab, name)


@pytest.mark.parametrize("name", terminals.NAMED)
def test_the_contract(lab, name):
    env = inside(lab, name)
    spawned = lab.one("fleet-spawn", "--name", "one", f"--message={TEXT}", "--", "--permission-mode", "manual", env=env)
    claude = Session(lab, spawned["id"])
    assert (spawned["via"], claude.prompts()) == (name, [TEXT])
    claude.status("idle")
    if name != "tmux":
        assert lab.one("fleet-attach", "one")["via"] == name
        assert name == "kitty" or (lab.tmp / "focused").read_text() == "%1"
    if name in LOOK_ONLY:
        assert "--move" in lab.refusal("fleet-send", "one", "-m", "hi")["hint"]
        return
    terminals.find(claude.pid, {}).type("half typed")
    assert lab.one("fleet-send", "one", f"--message={TEXT}")["via"] == name
    assert claude.prompts() == [TEXT, TEXT]
    claude.status("idle")
    lab.run("fleet-send", "one", "-m", "@bash touch x; sleep 99")
    claude.status("waiting")
    assert lab.one("fleet-approve", "one")["via"] == name
    until((lab.project / "x").exists)
    assert lab.one("fleet-stop", "one")["via"] == name
    until(lambda: "half typed" in terminals.find(claude.pid, {}).read())


@pytest.mark.parametrize(("name", "last"), [("iterm2", "types text"), ("ghostty", "as expected")])
def test_the_doctor_proves_a_terminal_and_leaves_the_focus(lab, name, last):
    found = lab.records("fleet-doctor", "--json", "--terminal", env=inside(lab, name))
    assert last in found[-1]["detail"]
    assert not (lab.tmp / "focused").exists()
    assert lab.requests() == []


def started(lab):
    claude = Session(lab, until(lab.registry)[0]["sessionId"])
    claude.status("idle")
    return claude


def test_tmux_inside_kitty_is_tmux(lab):
    real_kitty(lab, "env", "TERM=xterm-256color", "tmux", "-f", "/dev/null", "new-session", "claude --name one")
    started(lab)
    assert lab.one("fleet-send", "one", "-m", "hi")["via"] == "tmux"


def test_kitty_without_remote_control_names_the_setting(lab):
    real_kitty(lab, "claude", "--name", "one", control="no")
    started(lab)
    assert "allow_remote_control" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    assert "allow_remote_control" in lab.run("fleet-doctor", status=1).stdout


@pytest.mark.parametrize("name", ["cmux", "orca", "zellij", "wezterm", "iterm2"])
def test_an_inherited_variable_reaches_no_other_sessions_pane(lab, name):
    env = stand_ins.install(lab, name, "exec claude --name owner")
    owner = started(lab)
    lab.popen(["python", "-c", "import pty; pty.spawn(['claude', '--name', 'heir'])"], env, stdin=PIPE, stdout=DEVNULL)
    until(lambda: [entry for entry in lab.registry() if entry["name"] == "heir" and entry.get("status")])
    assert "no terminal" in lab.refusal("fleet-send", "heir", "-m", "hi")["detail"]
    assert (owner.prompts(), lab.requests()) == ([], [])


def test_two_claims_and_the_innermost_refusal(lab):
    stand_ins.install(lab, "wezterm", "ITERM_SESSION_ID=x CMUX_SURFACE_ID=y exec claude --name one")
    started(lab)
    assert "both" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    lab.program("wezterm", "echo '[]'")
    lab.program("osascript", "echo 'Not authorized to send Apple events to iTerm. (-1743)' >&2; exit 1")
    assert "Automation" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    lab.program("cmux", "echo 'Access denied' >&2; exit 1")
    assert "socketControlMode" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]


def test_cmux_takes_esc_at_a_dialog(lab):
    stand_ins.install(lab, "cmux", "exec claude --name one --permission-mode manual")
    claude = started(lab)
    lab.run("fleet-send", "one", "-m", "@bash touch x")
    claude.status("waiting")
    assert lab.one("fleet-stop", "one")["via"] == "cmux"
    claude.status("idle")
    assert not (lab.project / "x").exists()


def sleeper(bare, terminal):
    """The pid of a program in a stand-in's first pane."""
    stand_ins.install(bare, terminal, f"echo $$ > {bare.tmp}/pid; echo top; exec sleep 999")
    pid = int(until(lambda: (bare.tmp / "pid").exists() and (bare.tmp / "pid").read_text()))
    until(lambda: psutil.Process(pid).cmdline()[:1] == ["sleep"])
    return pid


@pytest.mark.parametrize(
    ("said", "cause", "fix"),
    [
        ("Not authorized to send Apple events to iTerm. (-1743)", "does not let", "Automation"),
        ("iTerm got an error: AppleEvent timed out. (-1712)", "consent", "Automation"),
        ("AppleScript is disabled by the macos-applescript configuration. (-1743)", "turned off", "macos-applescript"),
    ],
)
def test_an_applescript_refusal_names_its_cause_and_fix(bare, said, cause, fix):
    pid = sleeper(bare, "iterm2")
    bare.program("osascript", f"echo '{said}' >&2; exit 1")
    with pytest.raises(Refused, match=f"{cause}.*; .*{fix}"):
        terminals.find(pid, {})


def test_a_script_that_hangs_names_the_consent_and_a_deed_is_not_taken_for_undone(bare, monkeypatch):
    pid = sleeper(bare, "iterm2")
    pane = terminals.find(pid, {})
    bare.program("osascript", "exec sleep 999")
    monkeypatch.setattr(programs, "run", partial(programs.run, seconds=0.3))
    with pytest.raises(Refused, match="consent.*; .*Automation"):
        terminals.find(pid, {})
    with pytest.raises(FleetError, match="consent") as raised:
        pane.type("x")
    assert not isinstance(raised.value, Unreachable)


@pytest.mark.parametrize("mode", stand_ins.CMUX_MODES)
def test_each_socket_mode_of_cmux_names_the_setting(bare, mode):
    pid = sleeper(bare, "cmux")
    (bare.tmp / "cmux").write_text(mode)
    with pytest.raises(Refused, match="cmux .*; .*socketControlMode"):
        terminals.find(pid, {})


def test_cmux_is_reached_from_another_instance_of_it(bare, monkeypatch):
    pid = sleeper(bare, "cmux")
    for name in "CMUX_SOCKET", "CMUX_SOCKET_PATH":
        monkeypatch.setenv(name, "/nightly")
    assert terminals.find(pid, {}).terminal == "cmux"


@pytest.mark.skipif(sys.platform != "linux", reason="the real WezTerm would be found in /Applications")
def test_a_terminal_whose_command_is_not_on_path_says_so(bare, monkeypatch):
    pid = sleeper(bare, "wezterm")
    (bare.bin / "wezterm").unlink()
    (bare.bin / "ps").symlink_to(shutil.which("ps"))
    monkeypatch.setenv("PATH", str(bare.bin))
    with pytest.raises(Refused, match="cannot run wezterm.*; .*fleet-install"):
        terminals.find(pid, {})


@pytest.mark.parametrize(("name", "rows"), [("orca", 40), ("orca", 150), ("terminal", 90)])
def test_a_screen_has_the_rows_of_its_pane(bare, name, rows):
    (bare.tmp / "rows").write_text(str(rows))
    pid = sleeper(bare, name)
    pane = terminals.find(pid, {})
    assert len(pane.read().split("\n")) == rows
    assert pane.read().split() == ["top"]
    Path(inspection.terminal(pid)).write_text("row\n" * (rows - 2))
    until(lambda: pane.read().split() == ["top", *["row"] * (rows - 2)])


def test_an_older_ghostty_says_why_it_has_no_pane(bare):
    (bare.tmp / "ghostty").write_text("1.3.1")
    with pytest.raises(Unreachable, match="after 1.3.1"):
        terminals.find(sleeper(bare, "ghostty"), {})


def test_zellij_with_no_client_is_attached_to_on_the_right_pane(lab):
    stand_ins.install(lab, "zellij")
    lab.run("stand-in-pane", "zellij", "exec claude --name one", lab.project)
    started(lab)
    (lab.tmp / "zellij").write_text("detached")
    assert lab.refusal("fleet-attach", "one")["hint"] == "zellij attach work"
    lab.pane("fleet-attach", "one").sees("Claude Code")
    assert (lab.tmp / "focused").read_text() == "%1"


def test_two_launches_in_warp_keep_apart_and_leave_no_file(bare):
    stand_ins.install(bare, "warp")
    opener = (bare.bin / warp.OPENER).read_text()
    bare.program(warp.OPENER, f'echo "$1" >> {bare.tmp}/urls')  # Warp gets to them later
    for name in "one", "two🙂":
        warp.open(["touch", name], str(bare.tmp), name)
    bare.program(warp.OPENER, opener)
    for url in (bare.tmp / "urls").read_text().split():
        bare.run(warp.OPENER, url)
    until(lambda: (bare.tmp / "one").exists() and (bare.tmp / "two🙂").exists())
    assert os.listdir(warp.configurations()) == []


def test_a_spawn_under_a_long_temporary_folder(lab):
    long = lab.tmp / ("x" * 100)
    long.mkdir()
    assert lab.one("fleet-spawn", env={"TMPDIR": str(long)})["via"] == "tmux"
