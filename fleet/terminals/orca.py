"""orca. Its handles expire, so a pane is looked up afresh by its key."""

import json
import sys
from collections.abc import Mapping, Sequence

from fleet import Json
from fleet.git import checkouts
from fleet.system import programs
from fleet.system.errors import FleetError
from fleet.terminals.base import ENTER, Occupant, Pane, as_screen, height, shown_on, typed

NAME = "orca"
TYPES = True
PROGRAM = "orca" if sys.platform == "darwin" else "orca-ide"  # on Linux, `orca` is the screen reader
USUAL_ROWS = 120  # the most that it gives unless it is asked for more


def call(*arguments: str) -> Json:
    """Its exit status is not to be relied on."""
    done = programs.run([programs.locate(PROGRAM, "Orca.app/Contents/Resources/bin"), "terminal", *arguments, "--json"])
    if not done.stdout.lstrip().startswith("{"):
        raise FleetError(f"{PROGRAM}: {(done.stderr or done.stdout).strip()[:300]}")
    if not (answer := json.loads(done.stdout)).get("ok"):
        raise FleetError(f"{PROGRAM}: {answer['error']['code']}: {answer['error'].get('message')}")
    return dict(answer["result"])


class OrcaPane(Pane):
    terminal = NAME

    def __init__(self, handle: str, tty: str) -> None:
        self.handle, self.tty = ("--terminal", handle), tty

    def read(self) -> str:
        tall = height(self.tty)
        limit = ["--limit", str(tall)] if tall > USUAL_ROWS else []
        shown = call("read", *self.handle, "--screen", *limit)["terminal"]
        if shown.get("source") != "screen":
            raise FleetError("orca cannot show this pane's screen")
        rows = list(shown["tail"])
        if shown.get("draft"):  # it takes unsent input out of the screen
            box = max((number for number, row in enumerate(rows) if row.startswith("❯")), default=len(rows))
            rows[box : box + 1] = ["❯ " + shown["draft"].replace("\n", "\n  ")]
        return as_screen(rows, self.tty)

    def type(self, text: str) -> None:
        sent = call("send", *self.handle, *(["--enter"] if text == ENTER else ["--text", text]))["send"]
        if not sent["accepted"]:
            raise FleetError(f"orca did not pass the input on: {sent.get('refusedReason')}")

    def focus(self, watch: bool) -> None:
        call("switch", *self.handle)


def around(env: Mapping[str, str]) -> bool:
    return bool(env.get("ORCA_PANE_KEY"))


def find(occupant: Occupant) -> Pane | None:
    for pane in call("list", "--limit", "1000")["terminals"]:
        if f"{pane['tabId']}:{pane['leafId']}" == occupant.env["ORCA_PANE_KEY"]:
            return shown_on(OrcaPane(pane["handle"], occupant.tty), occupant.tty)
    return None


def open(argv: Sequence[str], cwd: str, title: str) -> None:
    worktree = checkouts.root(cwd) or cwd
    try:
        call("create", "--worktree", f"path:{worktree}", "--title", title, "--command", typed(argv))
    except FleetError as error:
        if "selector_not_found" in str(error):
            raise FleetError(f"orca opens panes only in its own worktrees, and {worktree} is none") from None
        raise
