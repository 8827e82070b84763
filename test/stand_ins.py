"""Stand-ins for the terminals that cannot run here. Each keeps to what its program's source does, with the habits
that could trip fleet, and rejects the rest.

    stand_ins.py PROGRAM ARG...
"""

import argparse
import json
import os
import re
import shlex
import sys
import time
import urllib.parse
from pathlib import Path

from stand_in_applescript import osascript
from stand_in_panes import TMP, VARIABLES, about, close, focus, new, panes, read, setting, unwrapped, write

PROGRAMS = ("cmux", "orca", "orca-ide", "wezterm", "zellij", "osascript", "open", "xdg-open")
CMUX_MODES = {
    "cmuxOnly": "Error: Failed to write to socket (Broken pipe, errno 32)",
    "password": "ERROR: Authentication required — send auth <password> first",
    "off": "Error: Socket not found at /cmux",
}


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
    if verb == "--version":
        return "cmux 0.64.25 (105)"
    if os.environ.get("CMUX_SOCKET", "/cmux") != os.environ["CMUX_SOCKET_PATH"]:
        sys.exit("Error: CMUX_SOCKET_PATH and CMUX_SOCKET differ")
    if mode := setting("cmux"):
        sys.exit(CMUX_MODES[mode])
    if (verb, *arguments) == ("--id-format", "both", "tree", "--all", "--json"):
        surfaces = [{"id": f"UUID-{pane}", "type": "terminal", "tty": None} for pane in panes()]
        return {"windows": [{"id": "WINDOW", "workspaces": [{"panes": [{"surfaces": surfaces}]}]}]}
    if verb == "rpc":
        assert arguments[0] == "surface.send_text"
        sent = json.loads(arguments[1])
        assert not re.search("(?s)\x1b.", sent["text"]), "the ESC would become a key of its own"
        return write(sent["surface_id"][5:], re.sub("\r?\n", "\r", sent["text"]))
    if verb == "new-workspace":
        given = options(arguments, "--name", "--cwd", "--command", "--focus")
        return f"OK workspace:{new('cmux', given.command, given.cwd)}"
    if verb == "focus-panel":
        return focus(options(arguments, "--panel", "--window").panel[5:])
    given = options(arguments, "--surface", "--window", rest={"send-key": 1, "read-screen": 0}[verb])
    if verb == "read-screen":
        return unwrapped(given.surface[5:])
    if re.search(r"❯ \d\. ", read(given.surface[5:])):
        sys.exit("Error: the agent has a dialog open; pass --force")
    return write(given.surface[5:], {"enter": "\r", "escape": "\x1b", "ctrl+s": "\x13"}[given.rest[0]])


def orca_screen(pane, limit):
    """It takes a draft out of the screen, and leaves out every blank row."""
    rows, cursor, shown = read(pane).splitlines(), int(about(pane, "cursor_y")), {}
    first = max((number for number, row in enumerate(rows[: cursor + 1]) if row[:1].strip()), default=0)
    if re.match(r"❯\s+(?!Try \")\S", rows[first]) and rows[first - 1].startswith("─"):
        end = next((number for number in range(first + 1, len(rows)) if rows[number][:1].strip()), len(rows))
        shown["draft"] = "\n".join(row[2:] for row in rows[first:end]).strip()
        rows[first:end] = ["❯"]
    return shown | {"tail": [row for row in rows if row.strip()][-limit:], "source": "screen"}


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
    elif verb == "read":
        given = options(arguments, "--terminal", "--limit?", flags=["--json", "--screen"])
        assert given.screen
        result = {"terminal": orca_screen(given.terminal[5:], int(given.limit or 120))}
    elif verb == "switch":
        result = {"focus": focus(options(arguments, "--terminal", flags=["--json"]).terminal[5:])}
    else:
        assert verb == "send"
        at = arguments.index("--text") if "--text" in arguments else len(arguments)
        text = "".join(arguments[at + 1 : at + 2])
        assert not text.startswith("--"), "it would be taken for a flag"
        given = options(arguments[:at] + arguments[at + 2 :], "--terminal", flags=["--json", "--enter"])
        write(given.terminal[5:], text + "\r" * given.enter)
        result = {"send": {"accepted": True}}
    return {"id": "x", "ok": True, "result": result}


def wezterm(*words):
    if words == ("--version",):
        return "wezterm 20240203-110809-5046fc22"
    cli, no_start, verb, *arguments = words
    assert (cli, no_start, os.environ["WEZTERM_UNIX_SOCKET"]) == ("cli", "--no-auto-start", "/wez")
    if (verb, *arguments) == ("list", "--format", "json"):
        return [{"pane_id": int(pane), "tty_name": tty} for pane, tty in panes().items()]
    if verb == "spawn":
        given = options(arguments, "--cwd", "--pane-id?", flags=["--new-window"], rest="+")
        focus(pane := new("wezterm", "exec " + shlex.join(given.rest), given.cwd))
        return pane
    given = options(arguments, "--pane-id", flags=["--no-paste"])
    if verb == "send-text":
        text = sys.stdin.buffer.read().decode()
        return write(given.pane_id, text if given.no_paste else f"\x1b[200~{text}\x1b[201~")
    return {"get-text": read, "activate-pane": focus}[verb](given.pane_id)


def zellij_client():
    """It shows the focused pane, and has pressed no key."""
    (TMP / "zellij").write_text("attached")
    print("ready", flush=True)
    while True:
        if focused := setting("focused"):
            print(read(focused[1:]).strip(), flush=True)
        time.sleep(0.1)


def zellij_action(verb, *arguments):
    """Each pane has a tab to itself. Unless a test says otherwise, a client is attached and has pressed a key."""
    client = setting("zellij") or "typed"
    if (verb, *arguments) == ("list-panes", "--json"):
        listed = [{"id": int(pane), "tab_position": place} for place, pane in enumerate(panes())]
        return [pane | {"is_plugin": is_plugin} for is_plugin in (True, False) for pane in listed]
    if verb == "list-clients":
        return "CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND" + ("" if client == "detached" else "\n1 terminal_0 N/A")
    if verb == "new-tab":
        given = options(arguments, "--cwd", "--name", rest="+")
        return new("zellij", "exec " + shlex.join(given.rest), given.cwd)
    if verb == "go-to-tab":
        return None if client == "detached" else focus(list(panes())[int(arguments[0]) - 1])
    if verb == "focus-pane-id":
        if client == "typed" and setting("focused") == f"%{arguments[0]}":
            sys.exit(f"Pane Terminal({arguments[0]}) is already focused")
        return focus(*arguments) if client == "typed" else None
    given = options(arguments, "--pane-id", rest={"write-chars": 1, "dump-screen": 0, "close-pane": 0}[verb])
    if verb == "write-chars":
        return write(given.pane_id, *given.rest)
    return {"dump-screen": unwrapped, "close-pane": close}[verb](given.pane_id)


def zellij(*words):
    match words:
        case ["--version"]:
            return "zellij 0.45.0"
        case ["kill-session", "fleet-test"]:
            return None
        case ["attach", "work"] | ["--session", "fleet-test", "--new-session-with-layout", _]:
            assert "ZELLIJ_SESSION_NAME" not in os.environ
            return zellij_client()
        case ["--session", "work" | "fleet-test", "action", *action]:
            return zellij_action(*action)
    raise SystemExit(f"error: Found argument {words[0]!r} which wasn't expected")


def open_url(*words):
    """Warp takes a launch configuration's own name, and passes over a URL that it does not know in silence."""
    if words == ("-a", "cmux"):
        return None
    kind, _, rest = words[0].removeprefix("warp://").partition("/")
    if kind == "session":
        return focus(rest)
    assert kind == "launch"
    folder = ".warp" if sys.platform == "darwin" else ".local/share/warp-terminal"
    for path in Path.home().glob(f"{folder}/launch_configurations/*.yaml"):
        assert "\\ud" not in path.read_text(), "YAML has no surrogate pairs"
        configuration = json.loads(path.read_text())
        if configuration["name"].lower() == urllib.parse.unquote(rest).lower():
            layout = configuration["windows"][0]["tabs"][0]["layout"]
            new("warp", layout["commands"][0]["exec"], layout["cwd"])
    return None


def install(lab, terminal, command="exec sleep 999"):
    """Put the stand-ins into a lab and open a first pane. Returns the variables of a shell in it."""
    for program in (*PROGRAMS, "stand-in-pane"):
        lab.program(program, f'STAND_INS="{lab.tmp}" exec "{sys.executable}" -S "{__file__}" {program} "$@"')
    pane = lab.run("stand-in-pane", terminal, command, lab.project).stdout.strip()
    return dict(pair.split("=") for pair in VARIABLES[terminal].format(pane).split())


if __name__ == "__main__":
    programs = {"cmux": cmux, "orca": orca, "orca-ide": orca, "wezterm": wezterm, "zellij": zellij}
    programs |= {"osascript": osascript, "open": open_url, "xdg-open": open_url, "stand-in-pane": new}
    answer = programs[sys.argv[1]](*sys.argv[2:])
    print(answer if isinstance(answer, str) else json.dumps(answer) if answer else "")
