"""What waiting costs with twenty real sessions, how soon a change shows, and thirty hooks at their requests."""

import json
import statistics
import time
from contextlib import suppress

import psutil
from lab import Lab, until
from measure import report
from scans import fill

from fleet.hook.permission import TELL_AFTER

SESSIONS, HOOKS = 20, 30
SETTLE, WINDOW = 20, 45  # seconds; the first lets the net widen


def family(process):
    return [process, *process.children(recursive=True)]


def cpu(processes):
    """Seconds so far, with the children that have ended. The kernel's own count is finer than psutil's ticks."""
    total = 0
    for process in processes:
        with suppress(psutil.Error, OSError):
            times = process.cpu_times()
            own = times.user + times.system
            if psutil.LINUX:
                files = (f"/proc/{process.pid}/task/{thread.id}/schedstat" for thread in process.threads())
                own = sum(int(open(file).read().split()[0]) for file in files) / 1e9  # noqa: SIM115
            total += own + times.children_user + times.children_system
    return total


def shares(**groups):
    """Of a core, in percent, for each function that lists processes."""
    time.sleep(SETTLE)
    before = {name: cpu(processes()) for name, processes in groups.items()}
    time.sleep(WINDOW)
    return {name: (cpu(processes()) - before[name]) / WINDOW * 100 for name, processes in groups.items()}


def in_pane(lab, *argv):
    pane = lab.pane(*argv, size=(120, 70))
    root = psutil.Process(int(lab.tmux("display-message", "-p", "-t", pane.pane, "#{pane_pid}")))
    return pane, lambda: family(root)


def delay(claude, has_shown):
    """From Claude Code's own stamp of a request, until it is seen."""
    claude.type("@bash touch x")
    deadline = time.monotonic() + 30
    while not has_shown():
        assert time.monotonic() < deadline
    late = time.time() - claude.entries()[0]["statusUpdatedAt"] / 1000
    claude.press("Escape")
    return late


def followers(lab):
    fill(lab)
    sessions = [lab.start(f"s{number}") for number in range(SESSIONS)]
    for claude in sessions:
        claude.ask("@say ready")
    picker, of_picker = in_pane(lab, "fleet-pick")
    picker.sees("q quit")
    watch = lab.popen(["fleet-watch"])
    for _ in lab.records("fleet-scan"):  # or it would stand still at a full pipe
        watch.stdout.readline()
    wait = lab.popen(["fleet-wait", "s0", "--until", "error"])
    _, of_peer = in_pane(lab, "sh", "-c", "while claude agents --json >/dev/null; do sleep 1; done")
    used = shares(
        picker=of_picker,
        watch=lambda: family(psutil.Process(watch.pid)),
        wait=lambda: family(psutil.Process(wait.pid)),
        peer=of_peer,
    )
    peer = f"claude agents --json each second takes {used['peer']:.1f}%"
    report("An idle picker with its fzf, of a core", used["picker"], 2, "%", peer)
    report("An idle fleet-watch", used["watch"], 1, "%")
    report("An idle fleet-wait", used["wait"], 1, "%")
    of_peer()[0].kill()

    def watch_shows():
        return json.loads(watch.stdout.readline())["state"] == "gate"

    def picker_shows():
        time.sleep(0.01)
        return "1 gate" in picker.screen()

    for name, has_shown in ("fleet-watch", watch_shows), ("the picker", picker_shows):
        delays = []
        for claude in sessions[1:11]:
            until(lambda: "1 gate" not in picker.screen())
            delays.append(delay(claude, has_shown))
        report(f"From a request until {name} shows it, at worst of 10", max(delays), 0.3, " s", median_of(delays))


def median_of(delays):
    return f"median {statistics.median(delays):.2f} s"


def hooks(lab):
    lab.install()
    sessions = [lab.start(f"s{number}") for number in range(HOOKS)]
    for claude in sessions:
        claude.ask("@bash touch x", "gate")

    def waiting():
        return lab.processes("fleet-hook") + lab.processes("|| true") + lab.steps()

    until(lambda: time.time() > asked_at(sessions[-1]) + TELL_AFTER, 120)  # each wakes once, to notify
    used = shares(hooks=waiting)["hooks"]
    memory = sum(process.memory_info().rss for process in waiting()) / 1e6
    report(f"{HOOKS} hooks at their requests, with their lookout", used, 1, "%")
    report("Their memory, with shared pages counted for each", memory, 228, " MB")
    delays = []
    for claude in sessions[:10]:
        began = time.monotonic()
        assert lab.one("fleet-approve", claude.id)["via"] == "hook"
        delays.append(time.monotonic() - began)
    report("fleet-approve of one, to its receipt, at worst of 10", max(delays), 1.5, " s", median_of(delays))


def asked_at(claude):
    return claude.entries()[0]["statusUpdatedAt"] / 1000


def main():
    for case in followers, hooks:
        with Lab() as lab:
            case(lab.boot())
