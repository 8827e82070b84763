"""The panes behind the stand-ins: those of a hidden tmux server, which hold real programs."""

import os
import subprocess
from pathlib import Path

# The server's socket, and the files by which a test sets a stand-in up or sees what it did.
TMP = Path(os.environ.get("STAND_INS", "/nowhere"))
VARIABLES = {
    "cmux": "CMUX_SURFACE_ID=UUID-{} CMUX_SOCKET_PATH=/cmux TERM_PROGRAM=ghostty",
    "orca": "ORCA_PANE_KEY=tab:leaf{} TERM_PROGRAM=Orca",
    "wezterm": "WEZTERM_PANE={} WEZTERM_UNIX_SOCKET=/wez TERM_PROGRAM=WezTerm",
    "zellij": "ZELLIJ_SESSION_NAME=work ZELLIJ_PANE_ID={}",
    "iterm2": "ITERM_SESSION_ID=w0t0p0:GUID-{} TERM_PROGRAM=iTerm.app",
    "terminal": "TERM_PROGRAM=Apple_Terminal",
    "ghostty": "TERM_PROGRAM=ghostty",
    "warp": "TERM_PROGRAM=WarpTerminal WARP_FOCUS_URL=warp://session/{}",
}
STAY_OPEN = ("zellij", "terminal", "ghostty")  # after the program that they were opened with has ended


def tmux(*arguments, stdin=None):
    argv = ["tmux", "-u", "-f", "/dev/null", "-S", str(TMP / "behind"), *arguments]
    return subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, check=True).stdout.decode()


def setting(name):
    return (TMP / name).read_text() if (TMP / name).exists() else None


def panes():
    """Each pane's tty, by number."""
    return dict(row[1:].split() for row in tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_tty}").splitlines())


def known(pane):
    if pane not in panes():
        raise SystemExit(f"pane {pane!r} not found")
    return f"%{pane}"


def about(pane, name):
    return tmux("display-message", "-p", "-t", known(pane), f"#{{{name}}}").strip()


def write(pane, text):
    tmux("load-buffer", "-", ";", "paste-buffer", "-r", "-d", "-t", known(pane), stdin=text.encode())


def read(pane, *flags):
    return tmux("capture-pane", "-p", *flags, "-t", known(pane))


def unwrapped(pane):
    """With a row that has wrapped as one line."""
    return "\n".join(row.rstrip(" ") for row in read(pane, "-J").splitlines())


def focus(pane):
    (TMP / "focused").write_text(known(pane))


def close(pane):
    tmux("kill-pane", "-t", known(pane))


def new(terminal, command, cwd="/"):
    """Have a shell run the command in a new pane, and return its number."""
    variables = VARIABLES[terminal].format("${TMUX_PANE#%}")
    script = f"export {variables}; unset TMUX TMUX_PANE; {command}"
    stay = [";", "set-option", "-p", "remain-on-exit", "on"] if terminal in STAY_OPEN else []
    size = ["-x120", f"-y{setting('rows') or 40}"]
    return tmux("new-session", "-dPF#{pane_id}", *size, "-c", cwd, "sh", "-c", script, *stay).strip()[1:]
