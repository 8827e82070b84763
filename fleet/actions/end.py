"""End a turn, a process, or the agent's own auto-continue."""

import signal
import time
from collections.abc import Callable
from contextlib import suppress

from fleet.actions import glance
from fleet.actions.act import Act
from fleet.actions.keyboard import PATIENCE, Keyboard, Sight
from fleet.actions.results import Outcome
from fleet.agents.claude import background, conversation, keys, registry, releases, screen
from fleet.model.rules import busy
from fleet.model.session import Process
from fleet.store import notes
from fleet.system import processes, programs, times
from fleet.system.errors import FleetError

LONGEST_DRAFT = 1500  # characters, which the log keeps whole
GRACE = 8  # seconds between the polite signal and the final one


def check_same_process(act: Act) -> None:
    chosen, process = act.piped and act.piped.pid, act.session["process"]
    if chosen and process and chosen != process["pid"]:
        raise FleetError(f"its process changed from {chosen} to {process['pid']} since it was chosen")


def withdrawn_prompt(act: Act) -> str | None:
    """Stopped before any output, a prompt leaves the conversation and goes back into the box."""
    transcript = act.facts["transcript"]
    unanswered = act.session["turn"] == "open" and transcript["replied"] < transcript["prompted"]
    return conversation.whole(act.session)["last_prompt"] if unanswered and act.session["process"] else None


def stop(act: Act, clear: bool = False, pressed: Callable[[], None] = lambda: None) -> Outcome:
    """Press Esc. `clear` takes a withdrawn prompt out of the box."""
    check_same_process(act)
    before = act.session
    if busy.at_rest(act.known_process()) or before["state"] == "limited":
        raise FleetError("no turn is running")
    if before["turn"] != "open" and before["subagents"] and not before["gate"]:
        raise FleetError("its turn is over, and only background subagents run", act.command("kill"))

    def stopped() -> bool:
        now = act.look()
        next_turn = now["last_prompt"] != before["last_prompt"]  # which a queued prompt starts at once
        return next_turn or now["turn"] == "interrupted" or not busy.is_busy(now)

    with act.pane() as pane:
        keyboard = Keyboard(act, pane)
        if act.dry_run:
            return Outcome(pane.terminal, "would stop its turn")
        keyboard.sees(lambda now: screen.box(now) is not None or screen.dialog(now), 2)
        if act.actor == "auto":
            keyboard.wait_for_quiet()
        if before["gate"]:
            keyboard.outwait_deafness()
        if busy.at_rest(act.process()):  # Esc would now cancel an auto-continue
            raise FleetError("its turn ended meanwhile")
        keyboard.press(keys.ESCAPE, beside_person=act.actor == "human")
        pressed()
        if not times.until(stopped, PATIENCE):
            raise FleetError("Esc did not stop it", act.command("kill"))
        if clear and (prompt := withdrawn_prompt(act)):
            keyboard.take_back(prompt)
        return Outcome(pane.terminal, "stopped its turn")


def last_sight(act: Act, uncover: bool) -> Sight:
    """Of a process that is about to end. Blank where its screen cannot be read."""
    sight = Sight("", "")
    with suppress(FleetError), act.pane(to_type=False) as pane:
        sight = Sight.of(pane)
        if uncover and is_covered(act, sight.screen):
            keyboard = Keyboard(act, pane)
            keyboard.sees(lambda now: screen.way_out_of_view(now) or not is_covered(act, now), 1)
            sight = keyboard.close_view(keyboard.sight())
        if not act.dry_run:
            glance.note(act, sight, time.time())
    return sight


def is_covered(act: Act, shown: str) -> bool:
    """Whether a view, an editor or a dialog stands where a draft would show."""
    holder = act.holder()
    if not holder or not (screen.way_out_of_view(shown) or (shown.strip() and screen.box(shown) is None)):
        return False
    status = holder["process"]["status"]
    return status in ("idle", "busy", "shell") or (status == "waiting" and releases.hides_drafts(holder["release"]))


def draft_to_keep(act: Act, discard: bool = False) -> str:
    """What to tell of a draft that ends with the process. Refuses one that fleet cannot read whole."""
    sight, anyway = last_sight(act, uncover=not (discard or act.dry_run)), act.command("kill", "--discard-draft")
    if not discard and screen.completes(sight.screen) and not busy.at_rest(act.process()):
        raise FleetError("a list of completions is open over its draft, and could hide a stashed one", anyway)
    if discard or (act.dry_run and screen.way_out_of_view(sight.screen)):
        return ""
    if is_covered(act, sight.screen):
        raise FleetError("its prompt box, which may hold a draft, is covered or does not fit its pane", anyway)
    stashed = screen.stashed(sight.screen)
    if not (sight.draft or stashed):
        return ""
    text = screen.draft_as_shown(sight.screen)
    if stashed or not text or len(text) > LONGEST_DRAFT:
        raise FleetError("it has a draft that fleet cannot save", anyway)
    return f". Its unsent draft was: {text}"


def check_no_draft(act: Act) -> None:
    """Refuses unless its screen shows an empty box and no stash."""
    sight, anyway = last_sight(act, uncover=False), act.command("kill")
    if sight.draft or screen.stashed(sight.screen):
        raise FleetError("it has a draft, so it was left running", anyway)
    if screen.box(sight.screen) is None or screen.way_out_of_view(sight.screen):
        raise FleetError("fleet cannot see its prompt box, which may hold a draft, so it was left running", anyway)


def signal_all(act: Act, process: Process) -> None:
    targets = [processes.identify(pid) for pid in process.get("others", []) if pid]
    starting = act.facts["notes"]["starting"]
    if process["pid"] and "start" in process:
        targets.insert(0, {"pid": process["pid"], "start": process["start"]})
    elif starting and starting["process"]:
        targets.insert(0, starting["process"])
    for target in targets:
        if not programs.end(target, signal.SIGTERM, GRACE):
            programs.end(target, signal.SIGKILL, GRACE)


def terminate(act: Act, process: Process) -> str:
    """Returns the way that it took."""
    act.intend("exit")
    if registry.in_background(process):
        via = background.VIA
        background.stop(act.session, act.facts["notes"]["launch"])
        times.until(lambda: not act.look()["process"], GRACE)
    else:
        via = "signal"
        signal_all(act, process)
    if act.look()["process"]:
        raise FleetError(f"process {process['pid']} is still there")
    notes.put_end(act.id, {"how": "exit", "at": time.time()})
    return via


def killable(act: Act) -> Process | None:
    """Its process, if it has one. Refuses one that it only may have."""
    check_same_process(act)
    process = act.session["process"]
    just_started = process and process["pid"] and not act.facts["holder"]
    if not process or just_started or registry.in_background(process):
        return process
    return act.known_process()


def kill(act: Act, process: Process | None, draft: str) -> Outcome:
    if not process:
        return Outcome(None, "it has no process")
    if act.dry_run:
        via = background.VIA if registry.in_background(process) else "signal"
        return Outcome(via, f"would end process {process['pid']}")
    return Outcome(terminate(act, process), f"ended process {process['pid']}{draft}", act.command("attach"))


def disarm(act: Act) -> bool:
    """Cancel the agent's own auto-continue, if it is armed and its pane can be reached."""
    if not act.session["process"] or not busy.at_rest(act.process()):
        return False
    with suppress(FleetError), act.pane() as pane:
        keyboard = Keyboard(act, pane)
        if not screen.armed(pane.read()):
            return False
        with keyboard.draft_aside():
            if screen.armed(pane.read()) and busy.at_rest(act.process()):
                keyboard.press(keys.ESCAPE)
                return keyboard.sees(lambda now: not screen.armed(now))
    return False
