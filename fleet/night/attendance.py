"""Look for the person where only the screen shows them, before anything is done for want of them."""

from fleet.actions import glance
from fleet.actions.act import Act
from fleet.agents.claude import registry
from fleet.model.rules import runs
from fleet.night import presence


def catch_up(act: Act) -> None:
    """With all that hooks miss: the launch, the mode, a draft, and what the transcript shows."""
    process = act.look()["process"]
    # To look at a background job is to attach to it, which a person who has it open would see.
    in_sight = process and (runs.unattended(act.facts) or not registry.in_background(process))
    if process and in_sight and process["status"] != "unknown" and glance.take(act):
        presence.note(act.id, "present", "you were writing in it")
    presence.catch_up(act.facts)
    act.look()
