"""First and repeat scans of a heavy user's history and of ten times that, a search of it, and its longest log."""

import json
import os
import shutil
import subprocess
import sys
import time

import psutil
from lab import ROOT, Lab, parse
from measure import medians, ratio, report, timed

WORK = ROOT / "bench/.work"


def ccusage():
    """The peer's native program, without the time that its Node.js launcher takes."""
    if not (WORK / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", WORK, "ccusage@20.0.24"], check=True)
    program = next(WORK.glob("node_modules/@ccusage/*/bin/ccusage"))
    program.chmod(0o755)
    return program


def fill(lab, scale=1):
    subprocess.run([sys.executable, ROOT / "bench/make_history.py", lab.account, f"--scale={scale}"], check=True)
    return {
        row["id"]: row["output_tokens"] for row in parse((lab.account / "truth.jsonl").read_text()) if row["recent"]
    }


def first_scan(lab):
    def once():
        shutil.rmtree(lab.home / ".cache/fleet", ignore_errors=True)
        return timed(lab, "fleet-scan")()

    return once


def peak_memory(lab):
    """The largest sum over a first scan's processes, sampled. Shared pages count once per process."""
    shutil.rmtree(lab.home / ".cache/fleet")
    scan, peak = lab.popen(["fleet-scan"], stdout=subprocess.DEVNULL), 0
    while scan.poll() is None:
        try:
            parent = psutil.Process(scan.pid)
            peak = max(peak, sum(process.memory_info().rss for process in [parent, *parent.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.005)
    return peak / 1e6


def searches(lab):
    """Into a pipe, as grep ends at its first find when its output is discarded."""
    said = {"type": "user", "message": {"content": "Draw a Zebrafish"}, "timestamp": "2020-01-01T00:00:00Z"}
    planted = sorted(lab.account.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)[:3]
    for path in planted:
        before = path.stat()
        path.write_text(path.read_text() + json.dumps(said) + "\n")
        os.utime(path, (before.st_atime, before.st_mtime))
    assert {one["id"] for one in lab.records("fleet-scan", "--grep", "zebrafish")} == {path.stem for path in planted}
    for kind, word in ("a rare word", "zebrafish"), ("a word in every session", "import"):
        ours = timed(lab, f"fleet-scan --grep {word} | wc -l")
        peer = timed(lab, f"grep -rliF {word} '{lab.account}/projects' | wc -l")
        ratio(f"--grep for {kind}, against grep -rliF", *medians(15, ours, peer), 1)


def longest_log(lab):
    path = max(lab.account.glob("projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    ours, peer = timed(lab, f"fleet-show {path.stem} --log"), timed(lab, f"jq -c .type '{path}'")
    ratio(f"fleet-show --log on {path.stat().st_size / 1e6:.0f} MB, against jq -c .type", *medians(9, ours, peer), 1)


def main():
    with Lab() as small, Lab() as large:
        for lab, scale in (small.boot(), 1), (large, 10):
            truth = fill(lab, scale)
            for _ in "first", "repeat":
                assert {record["id"]: record["output_tokens"] for record in lab.states()} == truth
        print("Every total matches the truth file, first and repeat, at both sizes.")
        peer = timed(small, f"'{ccusage()}' claude session --json --offline")
        # Each pair by itself: a run that follows the large scan is slowed by it.
        ratio("First scan, against ccusage", *medians(15, first_scan(small), peer), 1)
        (tenfold,), (ours,) = medians(5, first_scan(large)), medians(15, first_scan(small))
        ratio("First scan of ten times the history", tenfold, ours, 11)
        repeat, repeat_large = (timed(lab, "fleet-scan | fleet-state") for lab in (small, large))
        ratio(
            "Repeat scan and state, against claude agents --json",
            *medians(25, repeat, timed(small, "claude agents --json")),
            0.6,
        )
        ratio("Repeat of ten times the history", *medians(25, repeat_large, repeat), 2)
        searches(small)
        longest_log(small)
        report("Peak memory", peak_memory(small), 150, " MB")
        report("Peak memory at ten times the history", peak_memory(large), 150, " MB")
