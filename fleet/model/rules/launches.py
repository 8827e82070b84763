"""Is the launch on record that of the session's newest process?"""

from __future__ import annotations

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from fleet.model.facts import Facts, Holder
    from fleet.model.launch import Launch

SLACK = 1  # seconds by which the transcript's time of a prompt can follow the process's own


def unlearned_process(facts: Facts) -> int | None:
    """The pid of a live process whose launch no hook has recorded."""
    holder, launch = facts["holder"], facts["notes"]["launch"]
    if not holder or holder["process"]["status"] == "unknown":
        return None
    process = holder["process"]
    if not launch:
        return process["pid"]
    # A background job and a script's run keep the launch that the conversation had.
    in_terminal = process["kind"] == "interactive" and not (process.get("entrypoint") or "").startswith("sdk")
    is_same = launch["process"] == {"pid": process["pid"], "start": process.get("start")}
    return process["pid"] if in_terminal and not is_same else None


def of_last_process(facts: Facts, killed: list[Holder]) -> Launch | None:
    """Of a dead session. None too if it has since had a process that fleet never saw, perhaps with fewer rights."""
    launch, end = facts["notes"]["launch"], facts["notes"]["ended"]
    if not launch or not launch["process"]:
        return launch
    pid = launch["process"]["pid"]
    if any(one["started"] > launch["at"] and one["process"]["pid"] != pid for one in killed):
        return None
    own = [one for one in killed if one["process"]["pid"] == pid and one["prompted"]]
    last_seen = [max(one["prompted"], one["changed"]) for one in own]
    if end and end["at"] > launch["at"]:
        last_seen.append(end["at"])
    if not last_seen or (facts["notes"]["started"] or 0) > max(last_seen):
        return launch
    return None if facts["transcript"]["prompted"] > max(last_seen) + SLACK else launch
