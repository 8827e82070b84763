"""One contract for every terminal. tmux and kitty are the real programs, and the others stand-ins."""

import shutil
import sys
from subprocess import DEVNULL, PIPE

import pytest
import stand_ins
from lab import ROOT, Session, until

from fleet import terminals

KITTY, XVFB = shutil.which("kitty"), shutil.which("Xvfb")
LOOK_ONLY = ("terminal", "ghostty", "warp")
TEXT = "-a 'b' \"c\" \\n $(d) é漢\\\n\n  second line\\"


def stand_in(lab, terminal, command="exec sleep 999"):
    """Open a first pane, and return the variables of a shell in it."""
    for program in stand_ins.PROGRAMS:
        lab.program(program, f'exec "{sys.executable}" -S "{ROOT}/test/stand_ins.py" {program} "$@"')
    pane = lab.run(sys.executable, ROOT / "test/stand_ins.py", "new", terminal, command, lab.project).stdout.strip()
    return dict(pair.split("=") for pair in stand_ins.VARIABLES[terminal].format(pane).split())


def real_kitty(lab, *command, control="socket-only"):
    if sys.platform != "linux":
        pytest.skip("needs Linux, for Xvfb")
    assert KITTY, "run make tools"
    if not (lab.bin / "kitty").exists():
        (lab.bin / "kitty").symlink_to(KITTY)
    server = lab.popen([XVFB, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"], stderr=DEVNULL)
    display, socket = f":{server.stdout.readline().strip()}", lab.tmp / "kitty"
    options = ["--config", "NONE", "-o", f"allow_remote_control={control}", "--listen-on", f"unix:{socket}"]
    size = ["-o", "remember_window_size=no", "-o", "initial_window_width=120c", "-o", "initial_window_height=40c"]
    ready = f'echo > {lab.tmp}/ready; exec "$@"'
    lab.popen(
        [KITTY, *options, *size, "sh", "-c", ready, "sh", *(command or ["cat"])], {"DISPLAY": display}, stderr=DEVNULL
    )
    until((lab.tmp / "ready").exists)
    return {"KITTY_WINDOW_ID": "1", "KITTY_LISTEN_ON": f"unix:{socket}", "TERM": "xterm-kitty"}


def inside(lab, name):
    if name == "tmux":
        return {"TMUX": lab.tmux("new-session", "-dPF#{socket_path},#{pid},0", "cat").strip()}
    return real_kitty(lab) if name == "kitty" else stand_in(lab, name)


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


@pytest.mark.parametrize("name", terminals.NAMED)
def test_the_doctor_proves_a_terminal_in_a_scratch_pane(lab, name):
    found = lab.records("fleet-doctor", "--json", "--terminal", env=inside(lab, name))
    assert ("as expected" if name in LOOK_ONLY else "types text") in found[-1]["detail"]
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
    env = stand_in(lab, name, "exec claude --name owner")
    owner = started(lab)
    lab.popen(["python", "-c", "import pty; pty.spawn(['claude', '--name', 'heir'])"], env, stdin=PIPE, stdout=DEVNULL)
    until(lambda: [entry for entry in lab.registry() if entry["name"] == "heir" and entry.get("status")])
    assert "no terminal" in lab.refusal("fleet-send", "heir", "-m", "hi")["detail"]
    assert (owner.prompts(), lab.requests()) == ([], [])


def test_two_claims_a_hang_and_refusals(lab):
    stand_in(lab, "wezterm", "ITERM_SESSION_ID=x CMUX_SURFACE_ID=y exec claude --name one")
    started(lab)
    assert "both" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    lab.program("wezterm", "echo '[]'")
    lab.program("osascript", "echo 'Not authorized to send Apple events to iTerm. (-1743)' >&2; exit 1")
    assert "Automation" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
    lab.program("osascript", "exec sleep 999")
    lab.program("cmux", "echo 'Access denied' >&2; exit 1")
    assert "socketControlMode" in lab.refusal("fleet-send", "one", "-m", "hi")["detail"]
