"""The model, the effort and the directory that a session has now, which can change after its launch."""

from __future__ import annotations

import re

from fleet import TYPE_CHECKING
from fleet.system.errors import FleetError

if TYPE_CHECKING:
    from fleet.model.facts import Facts, Transcript
    from fleet.model.launch import Launch

EFFORTS = ("low", "medium", "high", "xhigh", "max")
FAMILY = "opus(?!plan)|sonnet|haiku|fable"
SET_MODEL, SET_EFFORT = "<local-command-stdout>Set model to ", "<local-command-stdout>Set effort level to "


def model_set(said: str, typed: str | None) -> str | None:
    """From what `/model` printed, and the argument that it was given. Its menu leaves only a name to show."""
    if typed:
        return typed
    shown = re.sub(r"\x1b\[[\d;]*m|`", "", said.removeprefix(SET_MODEL)).lower()
    if shown.startswith("default") or "(default)" in shown:
        return "default"
    named = re.match(rf"({FAMILY}) (\d+)(?:\.(\d+))?\b", shown)
    if not named:
        return None
    return "-".join(["claude", *filter(None, named.groups())]) + ("[1m]" if "1m context" in shown else "")


def effort_set(said: str) -> str | None:
    """From what `/effort` or `/model` printed."""
    found = re.search(r"(?:effort level to|with) \W*(?:\[1m)?([a-z]+)", said)
    return found[1] if found and found[1] in EFFORTS else None


def family(model: str) -> str | None:
    found = re.search(FAMILY, model)
    return found[0] if found else None


def model_noted(facts: Facts, since: float) -> str | None:
    """What the person last chose, where a hook has seen them choose. It sees no choice that comes to the same model."""
    recorded, noted = facts["transcript"]["model_chosen"], facts["notes"]["model"]
    if not noted or noted["at"] < since:
        return None
    return (recorded and recorded["at"] > noted["at"] and recorded["value"]) or noted["value"]


def model(facts: Facts, launch: Launch) -> str | None:
    """None leaves it to Claude Code, which restores that of the last reply."""
    if noted := model_noted(facts, launch["at"]):  # whatever the model of a reply that was under way
        return noted
    transcript, used = facts["transcript"], facts["session"]["model"]
    asked, since = launch["model"] or launch["variables"].get("ANTHROPIC_MODEL"), launch["at"]
    if (chosen := transcript["model_chosen"]) and chosen["at"] > since:
        asked, since = chosen["value"], chosen["at"]
        if not asked and transcript["replied"] < since:
            raise FleetError("its model was changed to one that fleet does not know by its name")
    if not used or transcript["replied"] < since:
        return asked
    # With no hook, a key changes the model unseen. The name that was asked for can say more, such as a longer context.
    if asked and family(asked) not in (None, family(used)):
        return used
    return asked or (used if chosen else None)


def effort(facts: Facts, launch: Launch) -> str | None:
    known = facts["transcript"]["effort"]
    if known and (known["at"] > launch["at"] or not launch["effort"]):
        return known["value"]
    return launch["effort"]


def directory(transcript: Transcript, launch: Launch) -> str:
    moved = transcript["moved_to"]
    return moved["value"] if moved and moved["value"] and moved["at"] > launch["at"] else launch["cwd"]
