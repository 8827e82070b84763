"""fleet-helper: the insides of fleet-pick and of the shell completions. Not for scripts."""

import json
import os
import sys

from fleet import Json
from fleet.system import errors, records
from fleet.views import table
from fleet.views.picker import Picker


def result(line: str) -> Json:
    """A result record, or a message that a command wrote in place of one."""
    return dict(json.loads(line)) if line.startswith("{") else {"id": None, "ok": False, "detail": line}


def terminal_width() -> int:
    with open("/dev/tty") as tty:
        return os.get_terminal_size(tty.fileno()).columns


def pick(verb: str, *arguments: str) -> None:
    picker = Picker(os.environ["FLEET_PICK"])
    if verb == "rows":
        records.show(list(picker.rows(terminal_width(), bool(arguments))))
    elif verb == "preview":
        size = (int(os.environ[f"FZF_PREVIEW_{side}"]) for side in ("LINES", "COLUMNS"))
        records.show(list(picker.preview("".join(arguments), *size)))
    elif verb == "mark":
        picker.mark("".join(arguments))
    elif verb == "choose":
        sessions = picker.chosen(arguments[0])
        with open(arguments[1], "wb") as file:
            file.writelines(map(records.encode, sessions))
        records.show([", ".join(map(table.name_of, sessions))])
    elif verb == "unseen":
        records.show(picker.unseen(list(records.read(dict))))
    elif verb == "questions":
        gates = [session["gate"] for session in records.read(dict) if session["gate"]]
        asked = [(gate.get("input") or {}).get("questions", [""]) for gate in gates if gate["kind"] == "question"]
        print(len(asked[0]) if asked else 0)
    elif verb == "tell":
        picker.tell([result(line) for line in sys.stdin if line.strip()])


def main() -> None:
    if sys.argv[1:3] == ["complete", "--"]:
        from fleet.setup.completion import offers

        errors.run(lambda: records.show(offers(sys.argv[3:])))
    if "FLEET_PICK" in os.environ and len(sys.argv) > 1:
        errors.run(lambda: pick(*sys.argv[1:]))
    print(f"Usage: none. {__doc__}")
