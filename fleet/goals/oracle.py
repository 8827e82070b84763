"""Judge a session's newest finished turn, once."""

import os
import time
import zlib

from fleet import Json, goals
from fleet.actions import notify
from fleet.agents.claude import conversation, launch, oneshot
from fleet.goals import checks, evidence, protected, rules, tree
from fleet.model.rules import state
from fleet.sessions import scan
from fleet.store import database as store
from fleet.system import errors, locks
from fleet.system.errors import FleetError

LONGEST_WAIT = 3600  # for another oracle in the same directory


def finished_turn(seen: scan.Sighting) -> float | None:
    session = seen.record
    quiet = (session["process"] or {"status": "idle"})["status"] in ("idle", "shell") and not session["subagents"]
    return seen.summary["replied"] if quiet and session["turn"] == "ended" and "replied" in seen.summary else None


def due(seen: scan.Sighting, settings: Json) -> bool:
    goal, turn = seen.notes.get("goal"), finished_turn(seen)
    if not goal or not turn or goal["halted"] or (goal["verdict"] or {}).get("turn") == turn:
        return False
    unjudged = goal["unjudged"]
    return not unjudged or unjudged["turn"] != turn or rules.may_retry(unjudged, settings, time.time())


class Hearing:
    """One turn's evidence. `by_checks` has the digest of each file that the checks wrote, which does not count."""

    def __init__(self, seen: scan.Sighting, settings: Json) -> None:
        self.seen, self.settings, self.goal = seen, settings, seen.notes["goal"]
        self.cwd, self.by_checks = self.goal["cwd"], dict(self.goal["by_checks"])
        if not os.path.isdir(self.cwd):
            raise FleetError(f"its directory is missing: {self.cwd}")
        self.tree = tree.of(seen.id, self.cwd) if self.goal["tree"] else None
        if self.goal["tree"] and not self.tree:
            raise FleetError(f"{self.cwd} is no longer a git repository")

    def snapshot(self) -> str | None:
        if not self.tree:
            return None
        same = [path for path, was in self.by_checks.items() if protected.digest(path) == was]
        return self.tree.snapshot([os.path.relpath(path, self.tree.top) for path in same])

    def tampering(self) -> str | None:
        names = protected.changes(self.cwd, self.goal["protect"], self.goal["protected"], self.by_checks)
        return f"It changed protected paths: {', '.join(names[:10])}" if names else None

    def run_checks(self) -> tuple[str | None, list[Json]]:
        """The tree that held still while the checks ran, and their results."""
        for _ in range(rules.TRIES):
            before, results = self.snapshot(), []
            guarded = protected.survey(self.cwd, self.goal["protect"])["files"]
            for command in self.goal["checks"]:
                results.append(checks.run(command, self.cwd, self.goal["env"], self.settings["oracle.check_timeout"]))
                if results[-1]["status"] in (126, 127):
                    raise FleetError(f"the check {command!r} could not start: {state.brief(results[-1]['output'])}")
            appeared = protected.survey(self.cwd, self.goal["protect"])["files"].keys() - guarded.keys()
            written, moved = [os.path.join(self.cwd, name) for name in appeared], set()
            if self.tree and before and results:
                changed = set(self.tree.changed(before, self.snapshot() or before))
                moved = changed & self.tree.tracked()
                written += [os.path.join(self.tree.top, name) for name in changed - moved]
            self.by_checks |= {os.path.realpath(path): protected.digest(path) for path in written}
            if not moved or self.tampering():
                return before, results
        raise FleetError(f"tracked files changed each time the checks ran: {', '.join(sorted(moved)[:5])}")

    def verdict(self) -> Json:
        session = self.seen.record
        payer = launch.paying(session["account"], self.seen.notes.get("launch"), self.settings)
        # The checks run the agent's code, so a tree that was tampered with gets none.
        now, results = (self.snapshot(), []) if (fault := self.tampering()) else self.run_checks()
        diff = self.tree.diff(self.goal["tree"], now) if self.tree and now else None
        flagged = list(evidence.warnings(diff or ""))[:30]
        if fault := fault or self.tampering():
            word, reason, basis = "rejected", fault, "the protected paths"
        else:
            shown = evidence.for_judge(
                self.goal, conversation.whole(session)["last_reply"] or "", results, diff, flagged
            )
            word, reason = rules.final(oneshot.judge(payer, self.settings["oracle.model"], shown), results)
            basis = f"{len(results) or 'no'} check{'s' * (len(results) != 1)}, and a judge who saw "
            basis += "the change" if self.tree else "no change, as this is not a git repository"
        last = (self.goal["verdict"] or self.goal)["tree"]
        found = {"verdict": word, "reason": reason, "tree": now, "results": results, "warnings": flagged}
        return found | {"rests_on": basis, "unchanged": now is not None and now == last, "at": time.time()}


def hear(seen: scan.Sighting, settings: Json) -> None:
    goal, turn, hearing = seen.notes["goal"], finished_turn(seen), None
    try:
        hearing = Hearing(seen, settings)
        verdict = hearing.verdict() | {"turn": turn}
    except (FleetError, OSError) as error:
        tries = goal["unjudged"]["tries"] if goal["unjudged"] and goal["unjudged"]["turn"] == turn else 0
        note = {"turn": turn, "tries": tries + 1, "at": time.time(), "reason": str(error)}
        note["limited"] = isinstance(error, oneshot.Limited)
        goals.update(seen.id, unjudged=note, by_checks=hearing.by_checks if hearing else goal["by_checks"])
        store.log(seen.id, "auto", "oracle", f"unjudged: {error}", False)
        errors.complain(f"{seen.record['name'] or seen.id[:8]} is unjudged: {error}")
        if not rules.may_retry(note, settings, float("inf")):
            notify.once(settings, seen.record, "unjudged", turn, f"Its turn stays unjudged: {error}.")
        return
    after = scan.sighting(settings, seen.id)
    with store.Transaction():
        now = store.get(seen.id, "goal")
        if now and now["revision"] == goal["revision"]:
            now |= {"by_checks": hearing.by_checks}
            if after and finished_turn(after) == turn:  # else the checks may have seen the next turn's work
                now = rules.counted(now, verdict, seen.record["goal"]["spent"], settings)
                store.log(seen.id, "auto", "oracle", f"{verdict['verdict']}: {verdict['reason']}")
            store.put(seen.id, "goal", now)


def judge(record: Json, settings: Json) -> Json:
    """The record, brought up to date after its newest turn has been judged if that was due."""

    def look() -> scan.Sighting | None:
        return scan.sighting(settings, record["id"])

    if (seen := look()) and due(seen, settings):
        # By directory: the checks of two sessions that share one would trip over each other.
        with locks.held(f"oracle-{zlib.crc32(os.fsencode(seen.notes['goal']['cwd'])):08x}", LONGEST_WAIT):
            if (seen := look()) and due(seen, settings):
                hear(seen, settings)
                seen = look()
    if not seen:
        return record
    notify.about(settings, seen.record)
    return state.add(({} if "action" in record else record) | seen.record, settings, time.time())
