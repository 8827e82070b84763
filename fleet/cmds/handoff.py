import os

import click

from fleet.cmds import common
from fleet.git import checkouts
from fleet.model.run import Run
from fleet.night import ledger
from fleet.store import runs
from fleet.system import paths, records


def ledgers(every: dict[str, Run], tops: list[str]) -> list[str]:
    """From the store, as a file in a repository could have been written by anyone."""
    found, folders = [], {run["cwd"] for run in every.values()}
    inside = {cwd for cwd in folders if any(paths.within(os.path.realpath(cwd), top) for top in tops)}
    for session, run in sorted(every.items(), key=lambda pair: -pair[1]["latest"]):
        if run["cwd"] in inside and (written := runs.ledger(session)):
            found.append(ledger.render(session, run, written))
    return found


@common.command
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(exists=True, file_okay=False))
def main(folder: str) -> None:
    """Print the ledgers of a project's unattended runs, newest first.

    \b
    Example:
      fleet-handoff ~/src/api
    """
    here = os.path.realpath(folder)
    tops = checkouts.with_worktrees(checkouts.root(here) or here)
    found = ledgers(runs.every(), tops) or ledgers(runs.every_retired(), tops)
    records.show(found or [f"No unattended session has worked in {paths.tilde(here)}."])
