"""A pretend developer's machine on which the real Claude Code runs offline.

It has an empty HOME, a private tmux server, the scripted API and an environment built from nothing.
Run as a program, it prints its environment for a shell and lasts until its stdin closes.
"""

import contextlib
import functools
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import termios
import time
import urllib.request
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
PINNED = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
CLAUDE = Path(os.environ.get("FLEET_TEST_CLAUDE") or PINNED)
TOOLS = ("tmux", "fzf", "git", "jq", "less", "zsh", "fish")
# These reach past HOME, to the machine's own scheduler or desktop, so the lab has only dead ends for them.
SHIELDED = ("crontab", "systemctl", "systemd-run", "systemd-inhibit", "loginctl", "launchctl", "caffeinate")
SHIELDED += ("notify-send", "osascript", "open", "xdg-open", "ssh")
OPTIONS = [{"label": "pg", "description": "Postgres"}, {"label": "sqlite", "description": "One file"}]
QUESTION = "@tool AskUserQuestion " + json.dumps(
    {"questions": [{"question": "Which db?", "header": "DB", "multiSelect": False, "options": OPTIONS}]}
)


def until(condition, seconds=40, what=None):
    """The condition's first true value. Fails at the deadline."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out: {what() if what else condition}"
        time.sleep(0.05)
    return value


@functools.cache
def is_older_than(release):
    """Of the Claude Code under test."""
    with Lab() as lab:
        tested = lab.run("claude", "--version").stdout.split()[0]
    return [*map(int, tested.split("."))] < [*map(int, release.split("."))]


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line]


def agent(directive):
    """A prompt whose subagent follows a directive of its own."""
    return "@tool Agent " + json.dumps({"description": "helper", "prompt": directive}).replace("@", "\\u0040")


class Lab:
    def __init__(self):
        # Socket paths are limited to about a hundred bytes, so this is not under a long TMPDIR.
        self.root = Path(tempfile.mkdtemp(prefix="fleet", dir="/tmp")).resolve()
        self.home, self.tmp, self.bin = self.root / "home", self.root / "tmp", self.root / "bin"
        self.project, self.account = self.home / "api", self.home / ".claude"
        for folder in (self.project, self.account, self.tmp, self.bin):
            folder.mkdir(parents=True, mode=0o700)
        for tool in TOOLS:
            assert shutil.which(tool), f"{tool} is missing: run make tools"
            (self.bin / tool).symlink_to(shutil.which(tool))
        (self.bin / "claude").symlink_to(CLAUDE)
        for name in SHIELDED:
            self.program(name, "exit 127")
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "USER": "dev",
            "SHELL": "/bin/sh",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "xterm-256color",
            "TZ": "UTC",
            **dict.fromkeys(("TMPDIR", "TMUX_TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(self.tmp)),
            "CLAUDE_CODE_OAUTH_TOKEN": "made-up-for-the-scripted-api",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.children = []

    def boot(self):
        """Add what Claude Code needs: the API, a finished setup and a trusted repository."""
        api = self.popen([sys.executable, ROOT / "test/scripted_api.py", "0"], stderr=subprocess.DEVNULL)
        self.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{int(api.stdout.readline())}"
        if CLAUDE != PINNED:
            self.env["CLAUDE_CODE_MAX_RETRIES"] = "0"  # older ones try an overload again, whatever the API says
            self.control(latency=0.4)  # and write an instant reply ahead of its prompt
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        setup = {"hasCompletedOnboarding": True, "theme": "dark", "projects": trusted}
        (self.home / ".claude.json").write_text(json.dumps(setup))
        return self.repository()

    def trust(self, folder):
        setup = json.loads((self.home / ".claude.json").read_text())
        setup["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
        (self.home / ".claude.json").write_text(json.dumps(setup))
        return self

    def repository(self):
        (self.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        self.sh("git init -q -b main && git commit -q --allow-empty -m Start")
        return self

    def program(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def popen(self, argv, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "cwd": self.project} | options
        child = subprocess.Popen(argv, env=self.env | (env or {}), text=True, **options)
        self.children.append(child)
        return child

    def run(self, *argv, stdin="", env=None, status=0, cwd=None):
        """Run a command. With status 0, it must also leave stderr empty."""
        if isinstance(stdin, list):
            stdin = "".join(json.dumps(record) + "\n" for record in stdin)
        environment = {key: value for key, value in (self.env | (env or {})).items() if value is not None}
        done = subprocess.run(
            list(map(str, argv)),
            input=stdin,
            env=environment,
            cwd=cwd or self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        if status is not None:
            assert done.returncode == status, (argv, done.returncode, done.stdout, done.stderr)
            assert status or not done.stderr, (argv, done.stderr)
        assert "Traceback" not in done.stderr, done.stderr
        assert "a fault of its own" not in done.stderr, (done.stderr, self.faults())
        return done

    def sh(self, script, **options):
        return self.run("bash", "-c", f"set -o pipefail; {script}", **options).stdout

    def records(self, *argv, **options):
        return parse(self.run(*argv, **options).stdout)

    def one(self, *argv, **options):
        (record,) = self.records(*argv, **options)
        return record

    def states(self, *argv, env=None):
        return self.records("fleet-state", stdin=self.run("fleet-scan", *argv, env=env).stdout, env=env)

    def tmux(self, *argv, **options):
        return self.run("tmux", "-u", "-f", "/dev/null", *argv, **options).stdout

    def api(self, path, body=None):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.env["ANTHROPIC_BASE_URL"] + path, body and json.dumps(body).encode()) as answer:
            return parse(answer.read().decode())

    def control(self, **body):
        self.api("/control", body)

    def requests(self):
        return [request for request in self.api("/requests") if not request["side_call"]]

    def registry(self):
        entries = []
        for path in self.account.glob("sessions/*.json"):
            with contextlib.suppress(OSError, ValueError):
                entries.append(json.loads(path.read_text()))
        return entries

    def pane(self, *argv, cwd=None, size=(120, 40)):
        where = ["-x", size[0], "-y", size[1], "-c", cwd or self.project]
        command = ["new-session", "-d", "-P", "-F", "#{pane_id}", *where, "--", "env", *argv]
        return Pane(self, until(lambda: self.tmux(*command, status=None)).strip())  # a server may just be exiting

    def start(self, name, *flags, mode="manual", cwd=None, shell=False, size=(120, 40), env=()):
        """The real Claude Code in a pane, once it waits for a prompt."""
        argv = [*env, "claude", "--permission-mode", mode, "--name", name, *flags]
        before = {entry["pid"] for entry in self.registry()}
        pane = self.pane(*(["bash", "--norc"] if shell else argv), cwd=cwd, size=size)
        if shell:
            pane.keys("-l", shlex.join(argv))
            pane.keys("Enter")
        fresh = lambda: [e for e in self.registry() if e.get("name") == name and e["pid"] not in before]  # noqa: E731
        entry = until(fresh, what=pane.screen)[0]
        session = Session(self, entry["sessionId"], pane.id)
        session.sees("\n$" if "--ax-screen-reader" in flags else "❯\xa0")
        until(lambda: all("status" in entry for entry in fresh()), what=pane.screen)  # it is listed before it has one
        return session

    def install(self):
        self.run("fleet-install", "--scheduler", "none")
        return self

    def night(self, **settings):
        """Install, keep notifications in a file, and shorten the waits. Keys are written section_key."""
        self.program("notified", f'cat >> "{self.tmp}/notified"')
        quick = {"notify_command": "notified", "resume_buffer": "0", "resume_spacing": "0"} | settings
        lines = [f"{key.replace('_', '.', 1)} = {json.dumps(value)}\n" for key, value in quick.items()]
        (self.home / ".config/fleet").mkdir(parents=True, exist_ok=True)
        (self.home / ".config/fleet/config.toml").write_text("".join(lines))
        return self.install()

    def log_in(self):
        """With a stored login in place of the variable, which hooks do not get."""
        login = {"accessToken": "made-up", "expiresAt": 4_000_000_000_000, "scopes": ["user:inference"]}
        (self.account / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        del self.env["CLAUDE_CODE_OAUTH_TOKEN"]
        return self

    def verdicts(self, *words):
        self.control(verdicts=[{"verdict": word, "reason": f"the judge says {word}"} for word in words])

    def steps(self):
        """fleet's detached processes."""
        return self.processes("fleet.cmds.step") + self.processes("fleet-helper")

    def notified(self, kind=None):
        events = parse((self.tmp / "notified").read_text()) if (self.tmp / "notified").exists() else []
        return [event for event in events if kind in (None, event["kind"])]

    def sweep(self, **options):
        done = self.run("fleet-sweep", status=None, **options)
        assert not done.stderr, done.stderr
        return parse(done.stdout)

    def faults(self):
        """What hooks and background steps have logged in place of showing it."""
        logs = [path.read_text() for path in self.home.glob(".local/state/fleet/*.log")]
        return [log for log in logs if "Traceback" in log]

    def refusal(self, *argv, **options):
        """The one result of an action that must be refused."""
        result = self.one(*argv, status=1, **options)
        assert result["ok"] is False
        return result

    def processes(self, word=""):
        """Every process that was started in this lab, known by its HOME, or those with an argument that ends so."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                ours = process.environ().get("HOME", "").startswith(str(self.root)) and process.pid != os.getpid()
                if ours and (not word or any(argument.endswith(word) for argument in process.cmdline())):
                    found.append(process)
        return found

    def reboot(self):
        """All ends but the API."""
        self.kill_all(but=[child.pid for child in self.children])

    def kill_all(self, but=()):
        while running := [process for process in self.processes() if process.pid not in but]:
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def close(self):
        self.kill_all()
        for child in self.children:
            with child:
                child.kill()
        shutil.rmtree(self.root, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Pane:
    def __init__(self, lab, pane):
        self.lab, self.id, self.pane = lab, pane, pane

    def keys(self, *keys):
        self.lab.tmux("send-keys", "-t", self.pane, *keys)

    def attach(self):
        """A person's own terminal on this pane. What is written to the file that it returns are their keys."""
        master, slave = os.openpty()
        termios.tcsetwinsize(slave, (41, 120))
        self.lab.popen(["tmux", "-u", "attach", "-t", self.pane], stdin=slave, stdout=slave, start_new_session=True)
        os.close(slave)
        self.lab.popen(["cat"], stdin=master, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until(lambda: self.lab.tmux("list-clients", "-t", self.pane))
        return open(master, "wb", buffering=0)

    def screen(self):
        return self.lab.tmux("capture-pane", "-p", "-t", self.pane, status=None)

    def sees(self, text, seconds=40):
        until(lambda: text in self.screen(), seconds, what=lambda: f"{text!r} in\n{self.screen()}")


class Session(Pane):
    """One session, as a person at its terminal would use it, and as its own files show it."""

    def __init__(self, lab, session, pane=None):
        super().__init__(lab, pane)
        self.id = session

    def entries(self):
        return [e for e in self.lab.registry() if e["sessionId"] == self.id and alive(e["pid"])]

    @property
    def pid(self):
        return until(self.entries)[0]["pid"]

    def status(self, *wanted):
        until(lambda: any(entry.get("status") in wanted for entry in self.entries()), what=self.screen)

    def box(self):
        return self.screen().rpartition("\n─")[0].rpartition("─\n")[2]

    def draft(self, text):
        self.keys("-l", "--", text)
        until(lambda: "".join(text[1:].split())[-20:] in "".join(self.box().split()), what=self.screen)

    def type(self, text):
        self.draft(text)
        self.keys("Enter")

    def ask(self, prompt, state="idle"):
        """Type a prompt, and return the record once the API has seen it and the state is reached."""
        before = len(self.requests())
        self.type(prompt)
        until(lambda: len(self.requests()) > before, what=self.screen)
        return self.becomes(state)

    def press(self, key):
        """Answer the open dialog, which ignores keys at first."""
        opened = self.entries()[0]["statusUpdatedAt"]
        until(lambda: time.time() > opened / 1000 + 1)
        self.keys(key)
        until(lambda: not self.entries() or self.entries()[0]["statusUpdatedAt"] != opened, what=self.screen)

    def choose(self, entry, key):
        """Move a menu's mark to the entry that fits the pattern. Each key gets a second to show."""

        def marked():
            return re.findall(r"(?m)^(?: +|(?=❯ \d))❯ (.*)", self.screen())

        def reached():
            before, deadline = marked(), time.monotonic() + 1
            if not (found := any(re.match(entry, row) for row in before)):
                self.keys(key)
                until(lambda: marked() != before or time.monotonic() > deadline)
            return found

        until(reached, what=self.screen)

    def requests(self):
        return [request for request in self.lab.requests() if request["session"] == self.id]

    def transcript(self):
        paths = self.lab.account.glob(f"projects/*/{self.id}.jsonl")
        return [record for path in paths for record in parse(path.read_text().rpartition("\n")[0])]

    def prompts(self):
        """Each prompt that Claude Code recorded as a person's, a queued one too."""
        found = []
        for record in self.transcript():
            inner = record.get("attachment") or record
            if inner.get("origin", {}).get("kind") == "human" and record["type"] in ("user", "attachment"):
                found.append(inner.get("prompt") or inner["message"]["content"])
        return found

    def queued(self):
        """The text of each prompt that was queued behind a turn, or None where its record has none."""
        return [record.get("content") for record in self.transcript() if record.get("operation") == "enqueue"]

    def record(self, env=None):
        (record,) = self.lab.states(self.id, env=env)
        return record

    def becomes(self, state, env=None, seconds=40, **fields):
        def reached():
            record = self.record(env)
            return record if record["state"] == state and fields.items() <= record.items() else None

        return until(reached, seconds, what=lambda: f"{state} {fields}: {self.record(env)}\n{self.screen()}")

    def jobs(self):
        return self.lab.records("fleet-jobs", self.id)

    def limit(self, seconds=600, window="", lift=True):
        """Run into a limit, and have its job queued. The account is then free again, though no session knows."""
        self.ask(f"@limit {seconds} {window} {time.time()}".replace("  ", " five_hour "), "limited")
        until(lambda: [job for job in self.jobs() if job["status"] == "pending"])
        if lift:
            self.lab.control(limit_s=0)
        return self

    def sweep_until(self, status, job=-1):
        def reached():
            self.lab.sweep()
            return self.jobs()[job]["status"] == status

        until(reached, 90, what=lambda: (self.jobs(), self.screen()))
        return self.jobs()[job]

    def kill(self, signal=9):
        process = psutil.Process(self.pid)
        process.send_signal(signal)
        until(lambda: not alive(process.pid))


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    with Lab() as lab:
        lab.boot()
        print(" ".join(shlex.quote(f"{name}={value}") for name, value in lab.env.items()), flush=True)
        sys.stdin.read()
