import gc
import time
from collections.abc import Iterable

import click

from fleet.cmds import common
from fleet.model.remote import ShowQuery
from fleet.model.rules import state
from fleet.model.session import Session
from fleet.sessions import choose
from fleet.setup import config
from fleet.store import goals
from fleet.system import records, text
from fleet.system.errors import MALFORMED, FleetError, complain
from fleet.views import detail


def judged_change(session: Session, colour: bool) -> Iterable[str]:
    from fleet.git import patch, tree  # noqa: PLC0415 - 12 ms
    from fleet.views import change  # noqa: PLC0415

    goal = goals.get(session["id"])
    if not goal or not goal["verdict"]:
        raise FleetError("it has no verdict, and so no judged change")
    checkout = tree.of(goal["cwd"], goals.folder(session["id"]))  # a removed worktree leads to its main checkout
    if not checkout or not goal["verdict"]["start"] or not goal["verdict"]["tree"]:
        raise FleetError(f"{goal['cwd']} is not in a git repository, so its change is not known")
    changes = checkout.objects.compare(goal["verdict"]["start"], goal["verdict"]["tree"])
    return change.page(patch.of(checkout.objects, changes), colour)


def show_page(session: Session, with_log: bool) -> None:
    if not with_log:
        records.show(detail.page(session, text.colourful()))
        return
    gc.disable()  # a conversation is many objects, and no cycle
    from fleet.views import log  # noqa: PLC0415 - 8 ms, for orjson

    for part in log.page(session, text.colourful()):
        records.write(part)


def run(query: ShowQuery) -> None:
    settings = config.load()
    for session in choose.sessions(settings, query["sessions"]):
        if session["host"]:
            from fleet.sessions import hosts  # noqa: PLC0415 - 17 ms

            page, complaint = hosts.run(session["host"], "show", {**query, "sessions": [session["id"]]}, [], 60)
            records.show([text.visible(page or complaint).rstrip()])
        elif query["diff"]:
            records.show(judged_change(session, text.colourful()))
        else:
            try:
                show_page(state.add(session, settings, time.time()), query["log"])
            except MALFORMED as error:
                if not session.get("demo"):  # any other was read afresh, and not from the pipe
                    raise
                complain(f"{session['id'][:8]}: a field is missing or of the wrong type ({error})")


@common.serves(ShowQuery, run)
@common.command
@common.sessions
@click.option("--log", is_flag=True, help="Print the whole conversation.")
@click.option("--diff", is_flag=True, help="Print the change that its verdict is about.")
def main(words: tuple[str, ...], log: bool, diff: bool) -> None:
    """Show a session in full, or its whole conversation.

    In full is with its state, whole request, last prompt and last reply.

    \b
    Example:
      fleet-show api --log | less -R
    """
    if log and diff:
        raise click.UsageError("give one of --log and --diff")
    run({"sessions": list(words), "log": log, "diff": diff})
