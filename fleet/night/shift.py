"""One pass over the sessions whose jobs need something. An account's first resume is a trial for the rest."""

import time
from collections.abc import Iterator

from fleet import Json
from fleet.actions import act as acts
from fleet.actions import notify, resume, send
from fleet.actions.act import Act, Outcome
from fleet.agents.claude import prompts
from fleet.night import jobs, machine, queue, runs, situation
from fleet.store import database as store
from fleet.system import times
from fleet.system.errors import FleetError

ANSWER = 60  # seconds that a trial may take to answer before the rest wait for the next sweep
TRIAL = 300  # an unanswered one holds the rest back no longer than this
STARTING_FOR = 200  # no start after this many seconds of a pass: the next one takes over


class Shift:
    def __init__(self, settings: Json, last_sweep: Json | None, this_sweep: Json, dry_run: bool) -> None:
        self.settings, self.dry_run = settings, dry_run
        self.last_sweep, self.why_late = (last_sweep or {"at": 0})["at"], machine.late_because(last_sweep, this_sweep)
        self.began = time.monotonic()
        self.answered: set[str] = set()  # accounts
        self.blocked: dict[str, Json] = {}  # account: {reason, due, model}
        self.last_start = -float("inf")
        self.sent: dict[str, str] = {}  # session: account
        self.results: list[Json] = []

    def run(self, ids: list[str]) -> Iterator[Json]:
        for session in ids:
            yield from self.visit(session, may_send=True)
            if session != ids[-1] and self.sent.get(session) not in (None, *self.answered):
                yield from self.follow([session], ANSWER)
        yield from self.follow(list(self.sent), ANSWER / 4)

    def follow(self, ids: list[str], seconds: float) -> Iterator[Json]:
        """Wait for answers, and leave each session's lock free between two looks."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (left := [j["id"] for j in queue.of(ids) if j["status"] == "running"]):
            time.sleep(0.1)
            for session in left:
                yield from self.visit(session, may_send=False)

    def visit(self, session: str, may_send: bool) -> list[Json]:
        self.results = []
        act = Act(self.settings, {"id": session}, "auto", self.dry_run)
        outcome = acts.perform(act, lambda _: self.work(act, may_send), patience=20)
        if isinstance(outcome, acts.NoSuchSession):
            why = "its transcript is gone, or its account is not in scan.config_dirs"
            for job in queue.in_line(queue.of([session])):
                self.save(act, job, jobs.close(job, "failed", why, time.time()))
        elif isinstance(outcome, FleetError):
            self.tell(act, outcome)
        return self.results

    def tell(self, act: Act, outcome: Outcome | FleetError) -> None:
        self.results.append(acts.result(act.id, "resume", outcome) | ({"dry_run": True} if self.dry_run else {}))

    def save(self, act: Act, old: Json, new: Json) -> bool:
        """Store a job's change, and act on what it means."""
        if self.dry_run or not queue.change(old, new):
            return self.dry_run
        if new["held"] and not old["held"]:
            resume.disarm(act)
            self.refuse(act, new, new["reason"], act.command("schedule", "--at", "now"))
        elif new["status"] == "failed":
            self.refuse(act, new, f"failed: {new['reason']}", act.command("attach"))
        elif new["status"] != old["status"] and new["status"] != "running":
            if new["status"] == "cancelled" and (act.session["goal"] or {}).get("halted"):
                resume.disarm(act)
            self.tell(act, Outcome(None, f"{new['status']}: {new['reason']}"))
        return True

    def refuse(self, act: Act, job: Json, why: str, hint: str | None) -> None:
        self.tell(act, FleetError(why, hint))
        key = f"{job['n']}:{job['due']}:{why[:60]}"
        notify.once(self.settings, act.session, "resume", key, f"{job['kind'].capitalize()} {why}.", hint)

    def step(self, act: Act, job: Json, waits: str | None = None) -> tuple[Json, bool]:
        now_is: Json = situation.of(act.seen, queue.of([act.id])) | {"late_because": self.why_late}
        now_is["waits"] = now_is["waits"] or waits
        if job["status"] == "running":
            receipt = prompts.receipt(act.session, job["offset"], job["said"])
            at, failure = receipt[1] if receipt else float("inf"), now_is["failure"] or {"at": 0}
            # The receipt was read after the rest, so one that is newer than the rest has to wait its turn.
            now_is["busy"] = now_is["busy"] or (receipt and at > act.seen.summary.get("active", 0))
            now_is |= {
                "received": bool(receipt),
                "answered": now_is["replied"] >= at,
                "failed_since": failure["at"] >= at,
            }
        new, go = jobs.advance(job, now_is, self.settings, time.time())
        if job["status"] == "running":
            self.learn(act, new, now_is["failure"] if now_is["failed_since"] else None)
        return new, self.save(act, job, new) and go

    def learn(self, act: Act, job: Json, failure: Json | None) -> None:
        """What a sent job's fate says about its account."""
        account = act.session["account"]
        self.blocked.pop(account, None)
        if job["status"] == "finished":
            self.answered.add(account)
        elif job["status"] == "running" and account not in self.answered and time.time() - job["sent"] < TRIAL:
            self.blocked[account] = {"reason": f"waits for {act.id[:8]} to get an answer first"}
        elif failure and failure["kind"] != "fatal":
            due, reason = jobs.due_after(failure, self.settings, retry=True)
            model = failure["one_model"] and act.session["model"]
            self.blocked[account] = {"reason": f"{reason}, as {act.id[:8]} found", "due": due, "model": model}

    def work(self, act: Act, may_send: bool) -> Outcome:
        if not self.dry_run:
            runs.catch_up(act.seen)
        first: Json | None = None
        for _ in range(2):  # a job that ends may uncover a newer failure, which needs a resume of its own
            ahead = None
            for job in queue.in_line(queue.of([act.id])):
                job, go = self.step(act, job, f"waits for the {ahead['kind']} before it" if ahead else None)
                first = job if go and not ahead else first
                ahead = ahead or (job if job["status"] in jobs.ACTIVE else None)
            if self.dry_run or not situation.queue_resume(act.seen, self.settings):
                break
            first = None
        if first and may_send and time.monotonic() - self.began < STARTING_FOR:
            self.start(act, first)
        return Outcome(None, "")

    def start(self, act: Act, job: Json) -> None:
        account = act.session["account"]
        block = self.blocked.get(account)
        if block and block.get("model") in (None, False, act.session["model"]):
            moved = {"reason": block["reason"], "due": block.get("due", job["due"]), "waited": time.time()}
            self.save(act, job, job | moved)
            return
        if self.dry_run:
            self.tell(act, Outcome(None, f"would send its {job['kind']}"))
            return
        if (pause := self.last_start + self.settings["resume.spacing"] - time.monotonic()) > 0:
            time.sleep(pause)
            act.look()
            if not (again := self.step(act, job))[1]:
                return
            job = again[0]
        late = time.time() - job["due"]
        missed = late > self.settings["sweep.every"] + 60 and self.last_sweep < job["due"]
        try:
            outcome = resume.deliver(act, job, f", {times.span(late)} late as {self.why_late}" * missed)
        except store.StoreError:
            raise
        except FleetError as error:
            self.undelivered(act, job, error)
            return
        self.last_start = time.monotonic()
        self.sent[act.id] = account
        self.tell(act, outcome)

    def undelivered(self, act: Act, before: Json, error: FleetError) -> None:
        job, now = queue.select("n = ?", before["n"])[0], time.time()
        if job["status"] not in jobs.ACTIVE:
            return
        if isinstance(error, resume.StillFailing):
            tried = job | {"attempts": job["attempts"] + 1}
            new = jobs.retry(tried, error.failure, self.settings, now, delivered=False)
            self.learn(act, new, error.failure)
            self.save(act, job, new)
        elif isinstance(error, resume.HOPELESS):
            self.save(act, job, jobs.close(job, "failed", str(error), now))
        elif isinstance(error, resume.NotYet):
            if job["status"] == "pending":
                queue.change(job, job | {"reason": str(error), "waited": max(now - now % 600, error.until)})
            if error.until and job["reason"] != str(error):
                store.log(act.id, "auto", "resume", str(error), False)
                self.tell(act, error)
        elif isinstance(error, send.Unconfirmed):  # it stays running, and the transcript will tell
            self.tell(act, error)
        else:  # nothing was sent: the next sweep looks again, at no cost
            queue.change(job, before | {"reason": f"held: {error}"})
            if before["reason"] != f"held: {error}":
                store.log(act.id, "auto", "resume", str(error), False)
                self.refuse(act, before, f"held: {error}", error.hint)
