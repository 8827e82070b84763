"""Timing by turns, so that a busy machine slows both sides alike."""

import statistics
import subprocess
import time

missed = []


def timed(lab, command, stdin="", env=None):
    """A function that runs a shell command once, and returns how long it took."""

    def once():
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "input": stdin.encode(), "cwd": lab.project}
        subprocess.run(command, shell=True, check=True, env=lab.env | (env or {}), **quiet)
        return time.perf_counter() - start

    return once


def medians(rounds, *runs):
    """Each run's median time, after one round to warm up."""
    times = [[run() for run in runs] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def report(name, value, limit, unit="x", detail=""):
    verdict = "ok" if value <= limit else "MISSED"
    print(f"{name:<58}{value:7.2f}{unit:<3} limit {limit:<4} {verdict:<7}{detail}", flush=True)
    if value > limit:
        missed.append(name)


def ratio(name, ours, theirs, limit):
    report(name, ours / theirs, limit, detail=f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms")


def note(name, value, detail=""):
    """A row that has no limit."""
    print(f"{name:<58}{value:>10}{'':19}{detail}".rstrip(), flush=True)


def beside(name, ours, theirs):
    note(name, f"{ours / theirs:.2f}x", f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms")
