"""End a turn, or a process."""

import signal
import time

from fleet.actions.act import Act, Outcome
from fleet.actions.keyboard import PATIENCE, Keyboard
from fleet.agents.claude import conversation, screen
from fleet.night import queue, runs
from fleet.store import database as store
from fleet.system import processes, programs, times
from fleet.system.errors import FleetError

GRACE = 8  # seconds between the polite signal and the final one


def same_process(act: Act) -> None:
    chosen, now = (act.piped or {}).get("process"), act.session["process"]
    if isinstance(chosen, dict) and now and chosen.get("pid") not in (None, now["pid"]):
        raise FleetError(f"its process changed from {chosen['pid']} to {now['pid']} since it was chosen")


def stop(act: Act, clear: bool = False) -> Outcome:
    """Press Esc. An unanswered prompt goes back into the box, unless `clear` takes it out."""
    same_process(act)
    before = act.session
    if act.known_process()["status"] in ("idle", "shell") or before["state"] == "limited":
        raise FleetError("no turn is running")
    if before["turn"] != "open" and before["subagents"] and not before["gate"]:
        raise FleetError("its turn is over, and only background subagents run", act.command("kill"))
    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        if act.dry_run:
            return Outcome(pane.terminal, "would stop its turn")
        keyboard.sees(lambda now: screen.box(now) is not None or screen.dialog(now), 2)
        if before["gate"]:
            keyboard.outwait_deafness()
        if act.status() in ("idle", "shell"):  # Esc would now cancel an auto-continue
            raise FleetError("its turn ended meanwhile")
        keyboard.press(screen.ESCAPE)
        if act.actor == "human":
            runs.person_did(act.id, "you stopped its turn")

        def stopped() -> bool:
            now = act.look()
            # A queued prompt starts the next turn at once.
            moved_on = now["last_prompt"] != before["last_prompt"] or now["turn"] == "interrupted"
            return moved_on or now["state"] not in ("run", "stalled", "gate")

        if not times.until(stopped, PATIENCE):
            raise FleetError("Esc did not stop it", act.command("kill"))
        if clear and act.session["turn"] == "open" and (last := conversation.whole(before)["last_prompt"]):
            keyboard.sees(lambda now: screen.holds(now, last), 1)
            keyboard.erase(last)
        return Outcome(pane.terminal, "stopped its turn")


def terminate(act: Act) -> None:
    process = act.session["process"]
    act.intend("exit")
    if process["kind"] == "bg":  # its daemon would restart a process that was merely signalled
        command = act.claude("stop", act.id[:8])
        programs.output(command.argv, env=command.environment(), seconds=30)
        times.until(lambda: not act.process(), GRACE)
    else:
        marks = [[process["pid"], process["start"]] if "start" in process else act.seen.notes["starting"]["process"]]
        for mark in marks + [processes.mark(pid) for pid in process.get("others", [])]:
            if not processes.end(mark, signal.SIGTERM, GRACE):
                processes.end(mark, signal.SIGKILL, GRACE)
    if act.look()["process"]:
        raise FleetError(f"process {process['pid']} is still there")
    store.put(act.id, "ended", {"how": "exit", "at": time.time()})


def kill(act: Act) -> Outcome:
    same_process(act)
    process = act.session["process"]
    if process and process["kind"] != "bg" and (act.seen.holder or not process["pid"]):
        act.known_process()
    via = "claude" if process and process["kind"] == "bg" else "signal"
    if not act.dry_run:
        queue.cancel(act.id, "you killed it", time.time(), prompts_too=True)
        runs.person_did(act.id, "you killed it")
    if not process:
        return Outcome(None, "it has no process")
    if act.dry_run:
        return Outcome(via, f"would end process {process['pid']}")
    terminate(act)
    return Outcome(via, f"ended process {process['pid']}", act.command("attach"))
