"""Run many command lines quickly: this imports every command once, and forks for each case on its stdin.

It prints each case again, with its status and its stderr.
"""

import json
import os
import signal
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

BIN = Path(sys.executable).parent
WATCHING = 1  # seconds, after which fleet-watch gets a Ctrl-C
STREAMS = {"stdin": 0, "stdout": 1, "stderr": 2}


def spoil(stream, how):
    number = STREAMS[stream]
    if how == "closed":
        os.close(number)
        setattr(sys, stream, None)  # as Python does at its start
    elif how == "full":
        os.dup2(os.open("/dev/full", os.O_WRONLY), number)
    elif how == "left":
        reader, writer = os.pipe()
        os.close(reader)
        os.dup2(writer, number)


def become(case, entry, stdin, stderr):
    os.dup2(stdin.fileno(), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(stderr.fileno(), 2)
    os.environ.update(case.get("env", {}))
    if case.get("cwd") == "deleted":
        os.chdir(folder := tempfile.mkdtemp())
        os.rmdir(folder)
    for stream, how in case.get("streams", {}).items():
        spoil(stream, how)
    sys.argv = [str(BIN / case["argv"][0]), *case["argv"][1:]]
    if not entry:
        os.execv(sys.argv[0], sys.argv)
    if case["argv"][0] == "fleet-watch":
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
        signal.alarm(WATCHING)
    sys.exit(entry())


def main():
    entries = {point.name: point.load() for point in distribution("fleet-toolkit").entry_points}
    for name in entries:  # those that skip click load their options late
        if name not in ("fleet-hook", "fleet-helper"):
            __import__("fleet.cmds." + name.removeprefix("fleet-").replace("-", "_"))
    for case in json.load(sys.stdin):
        stdin, stderr = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115 - the child must keep them
        stdin.write(case.get("stdin", "").encode(errors="surrogateescape"))
        stdin.seek(0)
        child = os.fork()
        if not child:
            become(case, entries.get(case["argv"][0]), stdin, stderr)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stderr.seek(0)
        print(json.dumps(case | {"status": status, "said": stderr.read().decode(errors="replace")}), flush=True)


if __name__ == "__main__":
    main()
