"""What a verdict costs fleet itself, with a huge file and in a huge repository. The judge is a two-line stand-in.

Run as a program, it runs its arguments and prints what they used.
"""

import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import time

from judging import DONE, outcome, prompt, settle, turn
from lab import ROOT, Lab
from made_up import ID
from measure import medians, note, ratio, report

MB = 1_000_000
PR_SET_CHILD_SUBREAPER = 36


def measure(argv):
    """CPU time and peak memory cover every process below it. Detached ones count on Linux only."""
    del os.environ["PYTHONPATH"]  # only this program needs it
    if sys.platform == "linux":
        assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    start = time.perf_counter()
    output = subprocess.check_output(argv, text=True)
    wall = time.perf_counter() - start
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"output": output, "wall": wall, "cpu": used.ru_utime + used.ru_stime, "peak": peak}


def usage(lab, *argv):
    """From a process of its own, since the peak of a process's children can never be reset."""
    return lab.one(sys.executable, __file__, *argv, env={"PYTHONPATH": str(ROOT / "test")})


def source(number):
    return f"src/part{number // 100}/file{number % 100}.py"


def commit_sources(lab, files):
    """Packed, as after a clone, with an index that is newer than the files."""
    start = "commit refs/heads/main\ncommitter Dev <dev@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n"
    entries = [f"M 644 inline {source(number)}\ndata <<END\nvalue = {number}\nEND\n" for number in range(files)]
    lab.run("git", "fast-import", "--quiet", stdin=start + "".join(entries))
    lab.sh("git reset -q --hard && sleep 1 && git status")


def fill(lab, files):
    commit_sources(lab.repository(), files)
    lab.program("claude", f"cat > {lab.tmp}/evidence\necho '{json.dumps({'structured_output': DONE})}'")


def bind(lab):
    prompt(lab, "Change the value")
    lab.run("fleet-goal", ID, "--clear")
    used = usage(lab, "fleet-goal", ID, "--goal", "Change the value", "--check", "true")
    settle(lab)
    return used


def verdict(lab):
    """Of a turn that changes one source file."""
    (lab.project / source(0)).write_text(f"value = {time.time_ns()}\n")
    turn(lab, "Done.")
    used = usage(lab, "fleet-oracle", ID)
    result = outcome(json.loads(used["output"]))
    assert result.verdict == "done", result
    (lab.tmp / "evidence").unlink()  # fails unless this turn reached the judge
    return used


def state_size(lab):
    files = (lab.home / ".local/state/fleet").rglob("*")
    return sum(path.lstat().st_size for path in files)


def write_noise(path):
    with path.open("wb") as file:
        for _ in range(150):
            file.write(os.urandom(MB))


def huge_file():
    """The file is there at the start, and the turn rewrites it. The turn also changes a test, which takes a copy."""
    with Lab() as lab:
        fill(lab, 10)
        lab.sh("mkdir tests && echo 'assert 1' > tests/test_value.py && git add -A && git commit -qm Test")
        write_noise(lab.project / "data.bin")
        bound = bind(lab)["peak"] / MB
        write_noise(lab.project / "data.bin")
        lab.sh("echo 'assert 2' >> tests/test_value.py")
        judged = verdict(lab)["peak"] / MB
        detail = f"{bound:.0f} MB to bind, {judged:.0f} MB to judge"
        report("Peak memory with a 150 MB untracked file", max(bound, judged), 200, " MB", detail)
        note("What that adds to fleet's state folder", f"{state_size(lab) / MB:.2f} MB")


def huge_repository():
    with Lab() as huge, Lab() as tiny:
        fill(huge, 100_000)
        fill(tiny, 10)
        (binding,) = medians(3, lambda: bind(huge)["wall"])
        bind(tiny)
        first = verdict(huge)["cpu"]
        runs = [lambda: verdict(huge)["cpu"], lambda: usage(huge, "git", "status")["cpu"], lambda: verdict(tiny)["cpu"]]
        ours, status, least = medians(7, *runs)
        ratio("A verdict's CPU in 100,000 files, against git status", ours, status, 3)
        note("The same for a goal's first verdict, one run", f"{first * 1000:.0f} ms")
        note("A verdict's CPU in 10 files", f"{least * 1000:.0f} ms")
        note("The wait for fleet-goal in 100,000 files", f"{binding * 1000:.0f} ms")


def main():
    huge_file()
    huge_repository()


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1:])))
