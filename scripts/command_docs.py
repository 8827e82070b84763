"""Print docs/commands.md, from each command's --help."""

import subprocess
import sys
import textwrap
from pathlib import Path

from fleet.cmds import manual
from fleet.setup import completion

INTRODUCTION = """\
# Commands

`make docs` writes this page from each command's `--help`. `fleet help VERB` and `man fleet-VERB` show the same.

| Installed with | `man` finds the pages |
|---|---|
| pipx | In `~/.local/share/man`, while `~/.local/bin` is on your PATH |
| pip | In the environment's `share/man`, while its `bin` is on your PATH |
| uv | After `export MANPATH="$(uv tool dir)/fleet-toolkit/share/man:$MANPATH"`, as uv links only the commands |"""

print(INTRODUCTION)
for title, convention in manual.CONVENTIONS.items():
    print("\n" + textwrap.fill(f"**{title}.** {convention}", 120))
for name in completion.commands():
    command = Path(sys.executable).parent / name
    usage = subprocess.check_output([command, "--help"], env={"COLUMNS": "80", "LC_ALL": "C"}, encoding="utf-8")
    print(f"\n## {name}\n\n```\n{usage}```")
