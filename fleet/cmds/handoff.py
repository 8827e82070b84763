import os

import click

from fleet.cmds import common
from fleet.git import checkouts
from fleet.night import ledger
from fleet.store import database as store
from fleet.system import paths, records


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
    # From the store, as a file in a repository could have been written by anyone.
    for key in "run", "old_run":
        runs = [
            (s, run)
            for s, run in store.every(key).items()
            if any(paths.within(os.path.realpath(run["cwd"]), top) for top in tops)
        ]
        if runs:
            runs.sort(key=lambda pair: -pair[1]["latest"])
            records.show(ledger.render(session, run, store.get(session, "report")) for session, run in runs)
            return
    records.show([f"No unattended session has worked in {paths.tilde(here)}."])
