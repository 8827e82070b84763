"""launchctl and systemctl, as their manuals describe them. Each starts the real sweep, in a bare environment.

`make systemd` runs fleet under the real systemd. Nothing here has been compared with a real launchd.
"""

import configparser
import json
import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

TIMER, SERVICE = "fleet-sweep.timer", "fleet-sweep.service"


class StandIn:
    """One of the two programs, in a lab. `state` is what its daemon holds."""

    def __init__(self, lab, name):
        self.file = lab.tmp / f"{name}.json"
        self.file.write_text(json.dumps({"calls": [], "through": [], "desktop": True, "disabled": False}))
        lab.program(name, f'exec {shlex.join([sys.executable, "-IS", __file__, str(self.file), name])} "$@"')
        lab.program("loginctl", "echo Linger=yes")

    @property
    def state(self):
        return json.loads(self.file.read_text())

    def set(self, **values):
        """`through` is a command that each job is started through, to give it other rights."""
        self.file.write_text(json.dumps(self.state | values))


def is_running(state):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(state.get("pid", os.getpid()))], capture_output=True)
    return "pid" in state and status.stdout.strip()[:1] not in (b"", b"Z")


def start(state, argv, env, trace, cwd):
    """A job that runs already is left alone. One whose log or program cannot be opened fails without a word."""
    if is_running(state) or not os.path.isdir(os.path.dirname(trace)) or not os.access(argv[0], os.X_OK):
        return
    with open(trace, "a") as log:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": log}
        job = subprocess.Popen([*state["through"], *argv], env=env, cwd=cwd, start_new_session=True, **quiet)
    state["pid"] = job.pid


def start_agent(state):
    agent = state["agent"]
    env = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin:/usr/sbin:/sbin"} | agent["EnvironmentVariables"]
    start(state, agent["ProgramArguments"], env, agent["StandardErrorPath"], "/")


def launchctl(state, verb, target, *rest):
    kind, uid, label = (*target.split("/"), None)[:3]
    assert (kind, int(uid)) == ("gui", os.getuid())
    is_loaded = "agent" in state and state["agent"]["Label"] == label
    if not state["desktop"]:
        return 125, "Domain does not support specified action"
    if verb == "bootstrap":
        plist = Path(*rest)
        if "agent" in state or state["disabled"] or plist.stat().st_mode & 0o022:
            return 5, "Bootstrap failed: 5: Input/output error"
        state["agent"] = plistlib.loads(plist.read_bytes())  # it is not read again before the next bootstrap
        if state["agent"].get("RunAtLoad"):
            start_agent(state)
    elif verb == "print-disabled":
        word = "disabled" if state["disabled"] else "enabled"
        print(f'disabled services = {{\n\t"fleet-toolkit.sweep" => {word}\n}}')
    elif verb == "enable":
        state["disabled"] = False
    elif verb == "bootout":
        if not is_loaded:
            return 3, "Boot-out failed: 3: No such process"
        if is_running(state):
            os.kill(state.pop("pid"), 15)
        del state["agent"]
    elif not is_loaded:
        return 113, f'Could not find service "{label}" in domain for user gui: {uid}'
    elif verb == "kickstart":
        start_agent(state)
    elif verb != "print":
        return 1, f"Unrecognized subcommand: {verb}"
    return 0, ""


def read_unit(path):
    unit = configparser.ConfigParser()  # whose %% is one %, too
    unit.optionxform = str
    unit.read(path)
    return {key: value for section in unit.sections() for key, value in unit[section].items()}


def words(setting):
    found = re.findall(r'"((?:[^"\\]|\\.)*)"|(\S+)', setting)
    return [re.sub(r"\\(.)", r"\1", inside) or bare for inside, bare in found]


def start_service(state):
    unit = state["units"][SERVICE]
    env = {"HOME": os.environ["HOME"]} | dict(word.split("=", 1) for word in words(unit["Environment"]))
    argv = [word.replace("$$", "$") for word in words(unit["ExecStart"])]
    if os.path.exists(unit["ConditionPathExists"]):
        start(state, argv, env, unit["StandardError"].removeprefix("append:"), env["HOME"])


def systemctl(state, scope, verb, *rest):
    assert scope == "--user"
    folder, stamp = Path.home() / ".config/systemd/user", Path.home() / f".local/share/systemd/timers/stamp-{TIMER}"
    link, name = folder / "timers.target.wants" / TIMER, rest[-1] if rest else None
    if not state["desktop"]:
        return 1, "Failed to connect to bus: No medium found"
    if verb == "daemon-reload":
        state["units"] = {path.name: read_unit(path) for path in folder.glob("fleet-*")}
    elif verb == "is-active":
        return (0 if state.get("active") else 3), ""
    elif verb == "is-enabled":
        return (0 if link.exists() else 1), ""
    elif name and name not in state.get("units", {}):
        return 5, f"Unit {name} not found."
    elif verb == "enable":
        for file in link, stamp:
            file.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(folder / TIMER)
        stamp.touch()
        state["active"] = state.get("active") or "--now" in rest
    elif verb == "disable":
        link.unlink(missing_ok=True)
        state["active"] = state.get("active") and "--now" not in rest
    elif verb == "clean":
        if state.get("active"):
            return 1, f"Failed to clean unit {name}: Unit is not inactive or has pending job."
        stamp.unlink(missing_ok=True)
    elif verb == "start":
        start_service(state)
    elif verb not in ("show-environment", "reset-failed"):
        return 1, f"Unknown command verb {verb}."
    return 0, ""


if __name__ == "__main__":
    file, name, *arguments = Path(sys.argv[1]), *sys.argv[2:]
    state = json.loads(file.read_text())
    state["calls"].append(" ".join(arguments))
    status, message = {"launchctl": launchctl, "systemctl": systemctl}[name](state, *arguments)
    file.write_text(json.dumps(state))
    sys.stderr.write(message and message + "\n")
    sys.exit(status)
