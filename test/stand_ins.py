"""Stand-ins for the terminals that cannot run here. Each keeps to its program's documented commands and
shapes, and rejects the rest. The panes behind them are a hidden tmux server's, and hold the real Claude Code.

    stand_ins.py PROGRAM ARG...
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import urllib.parse
from pathlib import Path

TMP = Path(os.environ.get("TMPDIR", "/nowhere"))
VARIABLES = {
    "cmux": "CMUX_SURFACE_ID=UUID-{} TERM_PROGRAM=ghostty",
    "orca": "ORCA_PANE_KEY=tab:leaf{} TERM_PROGRAM=Orca",
    "wezterm": "WEZTERM_PANE={} WEZTERM_UNIX_SOCKET=/wez TERM_PROGRAM=WezTerm",
    "zellij": "ZELLIJ_SESSION_NAME=work ZELLIJ_PANE_ID={}",
    "iterm2": "ITERM_SESSION_ID=w0t0p0:GUID-{} TERM_PROGRAM=iTerm.app",
    "terminal": "TERM_PROGRAM=Apple_Terminal",
    "ghostty": "TERM_PROGRAM=ghostty",
    "warp": "TERM_PROGRAM=WarpTerminal WARP_FOCUS_URL=warp://session/{}",
}
PROGRAMS = ("cmux", "orca", "orca-ide", "wezterm", "zellij", "osascript", "open", "xdg-open")


def tmux(*arguments, stdin=None):
    argv = ["tmux", "-u", "-f", "/dev/null", "-S", str(TMP / "behind"), *arguments]
    return subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, check=True).stdout.decode()


def panes():
    """Each pane's tty, by number."""
    return dict(row[1:].split() for row in tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_tty}").splitlines())


def known(pane):
    assert pane in panes(), f"the real program would have used its focused pane for {pane!r}"
    return f"%{pane}"


def write(pane, text):
    tmux("load-buffer", "-", ";", "paste-buffer", "-r", "-d", "-t", known(pane), stdin=text.encode())


def read(pane):
    return tmux("capture-pane", "-p", "-t", known(pane))


def focus(pane):
    (TMP / "focused").write_text(known(pane))


def new(terminal, command, cwd="/"):
    variables = VARIABLES[terminal].format("${TMUX_PANE#%}")
    script = f"export {variables}; unset TMUX TMUX_PANE; {command}"
    return tmux("new-session", "-dPF#{pane_id}", "-x120", "-y40", "-c", cwd, "sh", "-c", script).strip()[1:]


def options(arguments, *required, flags=(), rest=0):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in required:
        parser.add_argument(name.rstrip("?"), required=not name.endswith("?"))
    for name in flags:
        parser.add_argument(name, action="store_true")
    if rest:
        parser.add_argument("rest", nargs=rest)
    return parser.parse_args(arguments)


def cmux(verb, *arguments):
    if (verb, *arguments) == ("--id-format", "both", "tree", "--all", "--json"):
        surfaces = [{"id": f"UUID-{pane}", "type": "terminal", "tty": None} for pane in panes()]
        return {"windows": [{"id": "WINDOW", "workspaces": [{"panes": [{"surfaces": surfaces}]}]}]}
    if verb == "rpc":
        assert arguments[0] == "surface.send_text"
        sent = json.loads(arguments[1])
        assert not re.search("[\x1b\t\n\x13]", sent["text"]), "these would become keys, or be dropped"
        return write(sent["surface_id"][5:], sent["text"])
    if verb == "new-workspace":
        given = options(arguments, "--name", "--cwd", "--command", "--focus")
        return f"OK workspace:{new('cmux', given.command, given.cwd)}"
    if verb == "focus-panel":
        return focus(options(arguments, "--panel", "--window").panel[5:])
    given = options(arguments, "--surface", "--window", rest={"send-key": 1, "read-screen": 0}[verb])
    keys = {"enter": "\r", "escape": "\x1b", "ctrl+s": "\x13"}
    return write(given.surface[5:], keys[given.rest[0]]) if verb == "send-key" else read(given.surface[5:])


def orca(noun, verb, *arguments):
    assert noun == "terminal"
    if verb == "list":
        options(arguments, "--limit", flags=["--json"])
        result = {"terminals": [{"handle": f"term_{p}", "tabId": "tab", "leafId": f"leaf{p}"} for p in panes()]}
    elif verb == "create":
        given = options(arguments, "--worktree", "--title", "--command", flags=["--json"])
        if not Path(given.worktree.removeprefix("path:"), ".git").exists():
            return {"ok": False, "error": {"code": "selector_not_found", "message": given.worktree}}
        result = {"terminal": {"handle": f"term_{new('orca', given.command, given.worktree[5:])}"}}
    else:
        at = arguments.index("--text") if "--text" in arguments else len(arguments)
        text = "".join(arguments[at + 1 : at + 2])
        assert not text.startswith("--")
        given = options(arguments[:at] + arguments[at + 2 :], "--terminal", flags=["--json", "--enter", "--screen"])
        pane = given.terminal[5:]
        if verb == "send":
            write(pane, text + "\r" * given.enter)
        elif verb == "switch":
            focus(pane)
        shown = {"tail": read(pane).splitlines(), "source": "screen" if given.screen else "stream"}
        result = {"send": {"send": {"accepted": True}}, "switch": {"focus": {}}, "read": {"terminal": shown}}[verb]
    return {"id": "x", "ok": True, "result": result}


def wezterm(cli, no_start, verb, *arguments):
    assert (cli, no_start, os.environ["WEZTERM_UNIX_SOCKET"]) == ("cli", "--no-auto-start", "/wez")
    if (verb, *arguments) == ("list", "--format", "json"):
        return [{"pane_id": int(pane), "tty_name": tty} for pane, tty in panes().items()]
    if verb == "spawn":
        given = options(arguments, "--cwd", "--pane-id?", flags=["--new-window"], rest="+")
        return new("wezterm", "exec " + shlex.join(given.rest), given.cwd)
    given = options(arguments, "--pane-id", flags=["--no-paste"])
    if verb == "send-text":
        text = sys.stdin.buffer.read().decode()
        return write(given.pane_id, text if given.no_paste else f"\x1b[200~{text}\x1b[201~")
    return {"get-text": read, "activate-pane": focus}[verb](given.pane_id)


def zellij(flag, session, action, verb, *arguments):
    assert (flag, session, action) == ("--session", "work", "action")
    if (verb, *arguments) == ("list-panes", "--json"):
        return [{"id": int(pane), "is_plugin": False} for pane in panes()]
    if verb == "new-tab":
        given = options(arguments, "--cwd", "--name", rest="+")
        return new("zellij", "exec " + shlex.join(given.rest), given.cwd)
    if verb == "focus-pane-id":
        return focus(*arguments)
    given = options(arguments, "--pane-id", rest={"write-chars": 1, "dump-screen": 0}[verb])
    return write(given.pane_id, *given.rest) if verb == "write-chars" else read(given.pane_id)


def osascript(*arguments):
    """It has no AppleScript: it recognises the phrases, and holds that all data comes as arguments."""
    end = arguments.index("--")
    script, argv = "\n".join(arguments[1:end:2]), arguments[end + 1 :]
    assert not any(item in script for item in argv if len(item) > 5)
    bundle = re.search(r'if application id "(.*)" is running then\ntell application id "\1"', script)[1]
    terminal = {"com.googlecode.iterm2": "iterm2", "com.apple.Terminal": "terminal"}.get(bundle, "ghostty")
    if re.search("with default profile|do script|with configuration", script):
        return new(terminal, argv[0]) and "ok"
    pane = next((pane for pane, tty in panes().items() if tty == argv[0]), None)
    if pane and "write s text (item 2 of argv) newline no" in script:
        write(pane, argv[1])
    elif pane and re.search("activate|focus t", script):
        focus(pane)
    elif pane and re.search("text of s|history of t", script):
        return "40\n" * (terminal == "iterm2") + "old scrollback\n" * 50 + read(pane)
    return "ok" if pane else "absent"


def open_url(url):
    kind, _, rest = url.removeprefix("warp://").partition("/")
    if kind == "session":
        return focus(rest)
    assert kind == "launch"
    layout = json.loads(Path(urllib.parse.unquote(rest)).read_text())["windows"][0]["tabs"][0]["layout"]
    return new("warp", layout["commands"][0]["exec"], layout["cwd"])


if __name__ == "__main__":
    programs = {"cmux": cmux, "orca": orca, "orca-ide": orca, "wezterm": wezterm, "zellij": zellij}
    programs |= {"osascript": osascript, "open": open_url, "xdg-open": open_url, "new": new}
    answer = programs[sys.argv[1]](*sys.argv[2:])
    print(answer if isinstance(answer, str) else json.dumps(answer) if answer else "")
