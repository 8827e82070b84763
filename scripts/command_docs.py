"""Print docs/commands.md, from each command's --help."""

import subprocess
import sys
from pathlib import Path

INTRODUCTION = """\
# Commands

`make docs` writes this page from each command's `--help`.

A `SESSION` is an id, a unique prefix of four or more characters, a name, or `.` for the calling session or
the only one in this directory. Without one, a command that needs sessions takes them from the records on stdin.
Exit status: 0 all went well, 1 something was refused or failed, 2 wrong usage."""

print(INTRODUCTION)
for command in sorted(Path(sys.executable).parent.glob("fleet*")):
    if command.name == "fleet-helper":
        continue
    usage = subprocess.check_output([command, "--help"], env={"COLUMNS": "80", "LC_ALL": "C"}, encoding="utf-8")
    print(f"\n## {command.name}\n\n```\n{usage}```")
