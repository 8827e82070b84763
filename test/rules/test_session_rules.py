"""Is it busy, is a person present, and does it call for a resume?"""

import pytest
from made import FATAL, LIMIT, OUTAGE, SETTINGS, T, error, facts, goal, holder, intent, job, run, sent, sign

from fleet.model.rules import busy, presence, resumes

MENU = holder("waiting", waiting_for="dialog open")


@pytest.mark.parametrize(
    ("known", "working", "is_busy", "finished", "cut_off"),
    [
        (facts("idle"), False, False, True, False),
        (facts("shell"), False, False, True, False),
        (facts(None), False, False, True, False),
        (facts("busy"), True, True, False, False),
        (facts("waiting", turn="open"), False, True, False, False),
        (facts("suspended", turn="open"), False, True, False, False),
        (facts("unknown"), False, True, False, False),
        (facts("unknown", turn="open"), True, True, False, False),
        (facts(MENU), False, True, False, False),
        (facts(MENU, error=error(LIMIT)), False, False, False, False),
        (facts("idle", turn="open"), False, False, False, False),
        (facts(None, turn="open"), False, False, False, True),
        (facts(holder("idle", started=T - 5), turn="open"), False, False, False, True),
        (facts(None, turn="interrupted"), False, False, False, False),
        (facts(None, subagents=[{"active": T - 70, "calls": [], "meta_file": "/nowhere"}]), False, False, True, True),
    ],
)
def test_busy(known, working, is_busy, finished, cut_off):
    assert (busy.is_working(known["session"]), busy.is_busy(known["session"])) == (working, is_busy)
    assert (busy.finished_turn(known) is not None, busy.was_cut_off(known)) == (finished, cut_off)


FLEETS = intent()
NOTED = {"presence": {"sign": sign("ended", T - 5), "prompted": 0}}
AUTOMATIC = {"run": run(), "goal": goal(drive_since=T - 501)}


@pytest.mark.parametrize(
    ("transcript", "intents", "kind", "ends_driving"),
    [
        ({}, [], "typed", True),
        ({}, [FLEETS], None, False),
        ({}, [intent(actor="human")], "sent", False),
        ({}, [intent(fingerprint="another")], "typed", True),
        ({}, [intent(at=T - 5000)], "typed", True),
        ({}, [intent(at=T - 900, seen=T - 899)], "typed", True),  # the person repeats fleet's words
        ({"first_prompted": T - 500}, [], "sent", False),
        ({"interrupted": T - 20}, [FLEETS], "ended", True),
        ({"interrupted": T - 20}, [FLEETS, intent("key", T - 21)], None, False),
        ({"interrupted": T - 20}, [FLEETS, intent("key", T - 21, "human")], "sent", False),
        ({"interrupted": T - 20}, [FLEETS, intent("key", T - 90)], "ended", True),
        ({"auto_continue": {"event": "cancelled", "at": T - 20}}, [FLEETS], "ended", True),
        ({"auto_continue": {"event": "fired", "at": T - 20}}, [FLEETS], None, False),
        ({"turn": "open", "active": T - 500}, [FLEETS], "ended", True),  # Esc before any output
        ({"turn": "open", "active": T - 500}, [FLEETS, intent("key", T - 41)], None, False),
        ({"turn": "open", "active": T - 500, "status": holder("idle", changed=T - 1)}, [FLEETS], None, False),
        ({"turn": "open", "active": T - 500, "status": holder("idle", started=T - 50)}, [FLEETS], None, False),
        ({"notes": NOTED}, [FLEETS], "ended", True),
    ],
)
def test_presence(transcript, intents, kind, ends_driving):
    known = facts(**transcript | {"notes": AUTOMATIC | transcript.get("notes", {})})
    last = presence.last_sign(known, intents)
    assert (last and last["kind"]) == kind
    assert presence.return_to_run(known, intents) == last
    assert (presence.take_over(known, intents) is not None) == ends_driving


def test_a_sign_from_before_ends_nothing():
    known = facts(notes={"run": run(latest=T - 100), "goal": goal(drive_since=T - 100)})
    assert (presence.return_to_run(known, []), presence.take_over(known, [])) == (None, None)


LIMITED = {"error": error(LIMIT, resets_at=T + 900)}
KILLED = {"status": None, "turn": "open"}
CANCELLED = job(status="cancelled", closed=T - 55)
# name: the facts, and the cause of the resume that they call for
RESUMES = {
    "a limit": (facts(**LIMITED), "usage"),
    "an outage": (facts(error=error(OUTAGE)), "transient"),
    "a fatal error": (facts(error=error(FATAL)), None),
    "a script's run": (facts(error=error(OUTAGE) | {"scripted": True}), None),
    "before the install": (facts(error=error(OUTAGE, T - 99_999)), None),
    "it has one": (facts(jobs=[job()], **LIMITED), None),
    "a prompt is out": (facts(jobs=[sent("prompt")], **LIMITED), None),
    "a prompt waits": (facts(jobs=[job("prompt")], **LIMITED), "usage"),
    "it had one": (facts(jobs=[CANCELLED | {"cut_at": T - 50}], **LIMITED), None),
    "cancelled, and no step since": (facts(jobs=[CANCELLED], **LIMITED), None),
    "cancelled, and a reply since": (facts(jobs=[CANCELLED], replied=T - 52, **LIMITED), "usage"),
    "killed in a run": (facts(notes={"run": run()}, **KILLED), "lost"),
    "killed while driven": (facts(notes={"goal": goal(), "run": run(back=T - 99)}, **KILLED), "lost"),
    "killed after its resume's reply": (
        facts(jobs=[job(status="finished", cut_at=T - 900, closed=T - 9)], notes={"run": run()}, **KILLED),
        "lost",
    ),
    "reopened with no prompt": (facts(holder("idle", T - 5), turn="open", notes={"run": run()}), "lost"),
    "the person's own session": (facts(**KILLED), None),
    "a goal that is not driven": (facts(notes={"goal": goal(drive=False)}, **KILLED), None),
    "killed between turns": (facts(None, notes={"run": run()}), None),
    "ended on purpose": (facts(notes={"run": run(), "ended": {"how": "exit", "at": T}}, **KILLED), None),
    "fleet had stopped it": (facts(notes={"run": run(finished=T - 9), "goal": goal()}, **KILLED), None),
    "that loss had its resume": (facts(jobs=[CANCELLED | {"cut_at": T - 60}], notes={"run": run()}, **KILLED), None),
}


@pytest.mark.parametrize("name", RESUMES)
def test_which_sessions_call_for_a_resume(name):
    known, cause = RESUMES[name]
    wanted = resumes.wanted(known, 0, T - 9999, SETTINGS)
    assert (wanted and wanted["cause"]) == cause
    assert resumes.wanted(known, 0, None, SETTINGS) is None, "not before fleet-install"
    assert resumes.wanted(known, 0, T - 9999, SETTINGS | {"resume.auto": False}) is None
