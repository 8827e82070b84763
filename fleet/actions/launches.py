"""Learn a session's launch where no hook ran, and tell whether the one on record is that of its last process."""

from contextlib import suppress

import psutil

from fleet.agents.claude import accounts, launch, registry
from fleet.model.facts import Facts, Holder
from fleet.model.launch import Launch
from fleet.model.rules import launches as rules
from fleet.store import notes
from fleet.system import inspection
from fleet.system.errors import MALFORMED


def learn(facts: Facts, keep: bool = True) -> Facts:
    session, pid = facts["session"], rules.unlearned_process(facts)
    with suppress(psutil.Error, *MALFORMED):
        if pid and (seen := launch.observe(pid, session["account"])):
            if keep:
                notes.put_unhooked_launch(session["id"], seen)
            return {**facts, "notes": {**facts["notes"], "launch": seen}}
    return facts


def of_dead(facts: Facts) -> Launch | None:
    session = facts["session"]
    return rules.of_last_process(facts, registry.left_behind(session["account"], session["id"]))


def holder_elsewhere(session: str, account: str) -> Holder | None:
    """On the account of any running process, since any can have its transcripts linked to this one's."""
    variables = (inspection.environment(pid) for pid in psutil.pids())
    others = {accounts.current(env) for env in variables if accounts.VARIABLE in env} - {account}
    return next(filter(None, (registry.on_unlisted_account(other).get(session) for other in others)), None)
