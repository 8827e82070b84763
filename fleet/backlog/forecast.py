"""What queueing says of the night: what tasks are allowed, what they will not see, and what will not happen."""

import shlex
from collections.abc import Iterator, Mapping

from fleet.agents.claude import flags, modes, payers, permissions
from fleet.agents.claude import settings as agent_settings
from fleet.git import status
from fleet.model.launch import Launch
from fleet.model.settings import Settings
from fleet.model.task import Batch, Task
from fleet.store import machine
from fleet.system import paths, secrets
from fleet.system.text import counted, few


def nothing_new(known: int) -> str:
    return (
        f"nothing is new: {counted(known, 'item')} had been queued before (see fleet-tasks --all)"
        if known
        else "the list has nothing to do"
    )


def count(new: list[Task], known: int, settings: Settings) -> str:
    targets = list(dict.fromkeys(task["onto"] for task in new if task["onto"]))
    then = f"to land on {few(targets)}" if targets else "to wait for fleet-land"
    before = f"; {known} had been queued before" if known else ""
    return f"queued {counted(len(new), 'task')}, to run {settings['queue.parallel']} at a time and {then}{before}"


def allowed(new: list[Task], batch: Batch, arguments: list[str]) -> str:
    launch = batch["launch"]
    mode = modes.spoken(launch["mode"] or batch["default_mode"] or "your default")
    lines = (line for task in new for line in [*task["terms"].get("checks", []), task["setup"]] if line)
    commands = few([f"`{secrets.excerpt(line)}`" for line in dict.fromkeys(lines)], 4)
    more = f", with {secrets.mask(shlex.join(arguments))}" if arguments else ""
    may = f" and are allowed {commands}" if commands else ""
    return f"tasks run in {mode} mode{may}{more}. Any other request is denied, unless your settings allow it"


def unseen(checkout: str) -> Iterator[str]:
    if names := status.uncommitted(checkout):
        yield f"tasks will not see the uncommitted changes in {paths.tilde(checkout)}: {few(names)}"


def lacking(launch: Launch) -> Iterator[tuple[str, str | None]]:
    """What will not happen, each with its fix."""
    account, scheduled = launch["account"], machine.scheduler()
    runs_hooks = flags.runs_hooks(launch["flags"]) and not agent_settings.against_hooks(account, launch["cwd"])
    if not agent_settings.has_our_hooks(account) or not runs_hooks:
        lost = "only sweeps judge turns and start the next task, and a request waits for you"
        yield f"without fleet's hooks, {lost}", "fleet-install" if runs_hooks else "fleet-doctor"
    if not machine.installed_at():
        yield "until fleet is installed, no task is resumed after a usage limit", "fleet-install"
    if not scheduled:
        yield "without a scheduler, nothing goes on after a long wait, a usage limit or a reboot", "fleet-install"
    if paying := [name for name in payers.needed(launch) if not scheduled or name not in scheduled["env"]]:
        fix = "use a stored login, or run fleet-sweep from a shell that has it"
        yield f"tasks are paid through {few(paying)}, which a scheduled sweep lacks", fix


def of(new: list[Task], batches: Mapping[str, Batch], arguments: list[str], settings: Settings) -> list[str]:
    said = [allowed([task for task in new if task["batch"] == key], batch, arguments) for key, batch in batches.items()]
    said += [line for checkout in dict.fromkeys(task["checkout"] for task in new) for line in unseen(checkout)]
    if unchecked := [task["name"] for task in new if not task["terms"].get("checks")]:
        said.append(f"with no --check, the judge alone decides on {few(unchecked)}")
    if sum(not task["onto"] for task in new) > settings["queue.max_unreviewed"]:
        said.append(f"none starts once {settings['queue.max_unreviewed']} wait for your review (queue.max_unreviewed)")
    if not settings["resume.auto"]:
        said.append("resume.auto is off, so a task that meets a usage limit in mid-turn fails")
    for batch in batches.values():
        if caveat := permissions.caveat(batch["launch"], batch["launch"]["mode"] or batch["default_mode"]):
            said.append(caveat)
        if left_out := payers.left_out(batch["launch"]):
            said.append(f"tasks go without {few(left_out)}, as fleet stores no secrets")
        said += [f"{what}: {fix}" for what, fix in lacking(batch["launch"])]
    return list(dict.fromkeys(said))
