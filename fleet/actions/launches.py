"""Learn a session's launch where no hook ran, and tell whether the one on record is that of its last process."""

from contextlib import suppress

import psutil

from fleet.agents.claude import accounts, choices, launch, modes, registry
from fleet.model.facts import Facts, Holder
from fleet.model.launch import Launch
from fleet.model.rules import launches as rules
from fleet.model.settings import Settings
from fleet.sessions import scan
from fleet.store import notes
from fleet.system import inspection
from fleet.system.errors import MALFORMED, FleetError


def mode_shown(seen: Launch) -> str | None:
    from fleet import terminals  # noqa: PLC0415 - 7 ms
    from fleet.agents.claude import screen  # noqa: PLC0415 - 2 ms

    with suppress(FleetError):
        return screen.mode(terminals.find(seen["process"]["pid"], seen["terminal"]).read()) if seen["process"] else None
    return None


def after_clear(seen: Launch, session: str, settings: Settings) -> Launch:
    """A process that begins a new conversation keeps what the person chose in the one before."""
    earlier = notes.last_session_in(seen["process"], but=session) if seen["process"] else None
    facts = scan.facts_of(settings, earlier) if earlier else None
    if not facts or not (before := facts["notes"]["launch"]):
        return seen
    known = [mode for mode in (seen["mode"], facts["session"]["permission_mode"]) if mode]
    mode = mode_shown(seen) or (modes.narrowest(*known) if known else None)
    kept: Launch = {**seen, "mode": mode, "effort": choices.effort(facts, before)}
    with suppress(FleetError):
        kept["model"] = choices.model(facts, before)
    return kept


def learn(facts: Facts, settings: Settings, keep: bool = True) -> Facts:
    session, pid = facts["session"], rules.unlearned_process(facts)
    with suppress(psutil.Error, *MALFORMED):
        if pid and (seen := launch.observe(pid, session["account"])):
            if not facts["transcript"]["prompted"]:
                seen = after_clear(seen, session["id"], settings)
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
