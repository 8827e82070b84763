"""What an action comes to: an outcome or a refusal, printed as a result and logged as an event."""

from collections.abc import Callable
from typing import NamedTuple

from fleet.model.event import Action, Actor, Result
from fleet.store import events
from fleet.store.database import StoreError
from fleet.system import errors
from fleet.system.errors import FleetError


class Outcome(NamedTuple):
    via: str | None
    detail: str
    hint: str | None = None
    then: Callable[[], None] | None = None  # runs after the lock is free


def result(session: str | None, action: Action, outcome: Outcome | FleetError, dry_run: bool = False) -> Result:
    found: Result = {"id": session, "action": action, "ok": False, "via": None, "detail": "", "hint": outcome.hint}
    if isinstance(outcome, FleetError):
        found["detail"] = str(outcome)
    else:
        found["ok"], found["via"], found["detail"] = True, outcome.via, outcome.detail
    if dry_run:
        found["dry_run"] = True
    return found


def report(session: str | None, action: Action, outcome: Outcome | FleetError, actor: Actor, dry_run: bool) -> Result:
    """The result, which is also logged. A store that fails now does not undo what was done."""
    found = result(session, action, outcome, dry_run)
    if dry_run:
        return found
    try:
        # Every sweep may meet the same refusal, which is one event.
        repeated = (
            actor == "auto" and not found["ok"] and events.last_detail(session, action) == events.kept(found["detail"])
        )
        if not repeated:
            events.log(session, actor, action, found["detail"], found["ok"])
    except StoreError as error:
        if not isinstance(outcome, StoreError):
            errors.complain(f"not logged: {error}")
    return found
