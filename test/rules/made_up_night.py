"""A night on a made-up clock: an agent, a person and an API that act at random, and fleet's flows around its rules.

`Truth` is what really happened, and the rules never see it. They see a transcript, a process and a store.
"""

import random
from collections import Counter
from dataclasses import dataclass, field

import made
from made import LIMIT, OUTAGE, T

from fleet.model.rules import attention, changes, goals, jobs, line, presence, quota, resumes, runs, state

SETTINGS = made.SETTINGS | {"resume.max_attempts": 4}


@dataclass
class Truth:
    arrived: Counter = field(default_factory=Counter)  # how often each text has entered the conversation
    scheduled: list = field(default_factory=list)
    cancelled_all: int = 0  # how many of those the person has taken back
    cut_off: bool = False  # work waits to be continued, and the person has not stepped in since
    owed: bool = False  # the newest turn is fleet's to see through
    driven: bool = False


class Night:
    def __init__(self, seed):
        self.rng, self.now, self.counts = random.Random(seed), float(T), Counter()
        self.truth = Truth(driven=self.rng.random() < 0.6)
        self.holder, self.unsure = made.holder("idle"), False
        self.transcript = {"prompted": T - 8000, "turn": "ended", "replied": T - 60, "active": T - 60, "error": None}
        self.records = []  # receipts, each with its text
        self.api, self.resets_at, self.quota, self.blocks = "up", 0, "fine", False
        self.notes = {"started": T - 9000, "run": None, "presence": None, "ended": None}
        self.notes["goal"] = made.goal(budget=10**9, max_cycles=30) if self.truth.driven else None
        self.jobs, self.intents = [], []
        self.latest, self.person_at = T, T - 100  # the latest time that the clock has shown, and the person's last deed

    def tick(self):
        self.now += self.rng.uniform(0.02, 0.2)
        return self.now

    def status(self):
        return self.holder and self.holder["process"]["status"]

    def facts(self):
        holder = made.holder("unknown") if self.unsure else self.holder
        return made.facts(holder, self.jobs, self.notes, **self.transcript)

    # The agent

    def becomes(self, status):
        self.holder = made.holder(status, self.holder["started"], self.now)

    def record(self, **fields):
        self.transcript |= fields | {"active": max(self.transcript["active"], self.now)}

    def reopen(self):
        assert not self.holder, "rule 3: a second writer"
        self.holder, self.notes["started"] = made.holder("idle", self.tick(), self.now), self.now

    def take_prompt(self, text):
        self.records.append((text, {"how": "delivered", "at": self.tick(), "answer": None}))
        self.record(turn="open", error=None, prompted=self.now, prompt_fingerprint=text)
        self.truth.arrived[text] += 1
        self.truth.cut_off = False
        self.becomes("busy")

    def agent_works(self):
        if self.status() != "busy":
            return
        self.tick()
        for _, receipt in self.records:
            if receipt["answer"] != "reply":
                receipt["answer"] = "reply" if self.api == "up" else "failure"
        if self.api != "up":
            limited = self.api == "limited"
            error = made.error(LIMIT, self.now, self.resets_at) if limited else made.error(OUTAGE, self.now)
            self.record(turn="failed", error=error)
            self.truth.cut_off = True
            self.becomes("idle")
        elif self.rng.random() < 0.5:
            self.record(replied=self.now)
        else:
            self.record(replied=self.now, turn="ended")
            self.truth.owed = False
            self.becomes("idle")

    def killed(self):
        if self.status() == "busy":
            self.truth.cut_off = True
        self.holder = None

    # The world

    def time_passes(self):
        self.now += self.rng.choice([1, 5, 20, 300, 300, 3600])
        if self.api == "limited" and self.now > self.resets_at:
            self.api = "up"

    def clock_jumps(self):
        """Only the clock tells whether the person or fleet acted first, so it never goes back across their doings."""
        self.latest = max(self.latest, self.now)
        self.now = max(self.now + self.rng.choice([-2, -30, -3600, 6 * 3600, 20 * 3600]), self.person_at + 1)

    def api_changes(self):
        self.api = self.rng.choice(["up", "up", "limited", "down"])
        self.resets_at = self.now + self.rng.choice([30, 900, 7200])

    def conditions_change(self):
        self.quota = self.rng.choice(["fine", "fine", "fine", "reserve", "unreadable"])
        self.unsure, self.blocks = self.rng.random() < 0.15, self.rng.random() < 0.1

    # The person, as the hooks and the commands see them

    def note(self, kind):
        sign = made.sign(kind, self.tick())
        prompted = self.now if presence.is_prompt(kind) else (self.notes["presence"] or {"prompted": 0})["prompted"]
        self.notes["presence"] = {"sign": sign, "prompted": prompted}
        self.cancel(sign["what"], line.gives_way)
        self.take_in(sign, ends_driving=presence.ends_driving(kind))

    def take_in(self, sign, ends_driving):
        if self.notes["run"]:
            self.notes["run"] |= {"back": sign["at"], "finished": self.notes["run"]["finished"] or self.now}
        if ends_driving and self.notes["goal"]:
            self.notes["goal"] |= {"drive": False, "taken_over": sign["what"]}

    def cancel(self, why, which):
        for job in line.in_line(self.jobs):
            if which(job):
                self.save(changes.close(job, "cancelled", why, self.now))

    def steps_in(self, ends_driving=True):
        self.person_at = self.now
        self.truth.driven = self.truth.driven and not ends_driving
        self.truth.cut_off, self.truth.owed = False, self.truth.driven

    def person_prompts(self):
        if self.status() != "idle":
            return
        text, kind = f"by hand {len(self.records)}", self.rng.choice(["typed", "sent", "sent"])
        if kind == "sent":
            self.intents.append(made.intent(at=self.tick(), actor="human", fingerprint=text))
        self.take_prompt(text)
        self.note(kind)
        self.steps_in(ends_driving=kind == "typed")

    def person_presses_escape(self):
        """Which no hook sees."""
        if self.status() == "busy":
            self.record(turn="interrupted", interrupted=self.tick())
            self.becomes("idle")
            self.steps_in()

    def person_ends_it(self):
        if not self.holder:
            return
        if self.rng.random() < 0.5:  # fleet-kill, and else /exit
            self.cancel("you killed it", bool)
            self.truth.cancelled_all = len(self.truth.scheduled)
        self.note("ended")
        self.holder, self.notes["ended"] = None, {"how": "exit", "at": self.now}
        self.steps_in()

    def person_schedules(self):
        text, due = f"scheduled {len(self.truth.scheduled)}", self.now + self.rng.choice([0, 60, 7200])
        self.truth.scheduled.append(text)
        self.add(changes.ask_for(changes.new("session", "prompt", due, self.tick(), ""), due, "main", self.now), text)

    def person_releases(self):
        for job in line.in_line(self.jobs):
            if job["hold"]:
                self.save(changes.ask_for(job, self.tick(), "main", self.now))

    # fleet

    def add(self, job, text):
        self.jobs.append(job | {"number": len(self.jobs) + 1, "text": text})

    def save(self, job):
        self.jobs[job["number"] - 1] = job

    def situation(self, job, sweep, **fields):
        facts, sent = self.facts(), job["sent"]
        past = self.records[sent["offset"] :] if job["status"] == "running" else []
        receipt = next((receipt for text, receipt in past if text == sent["text"]), None)
        person = presence.last_sign(facts, self.intents)
        return made.situation(facts, person=person, receipt=receipt, sweep=sweep, **fields)

    def obstacle(self, has_login):
        if not has_login:
            return {"kind": "login", "reason": "no login"}
        failure = made.failure("fatal") if self.quota == "unreadable" else None
        if self.api == "limited" and self.rng.random() < 0.5:  # else the limit is on another model than the reading's
            failure = failure or made.failure("usage", self.now, self.resets_at)
        week = {"used": 95 if self.quota == "reserve" else 10, "resets_at": self.now + 900}
        reading = {"at": self.now, "five_hour": None, "seven_day": week, "failure": failure}
        return quota.obstacle(reading, None, SETTINGS, self.now, self.now)

    def judge(self):
        facts = self.facts()
        if goals.due_for_verdict(facts, SETTINGS, self.now):
            verdict = made.verdict(self.rng.choice(["progress"] * 3 + ["done"]), facts["transcript"]["replied"])
            self.notes["goal"] = goals.after_verdict(self.notes["goal"], verdict | {"at": self.tick()}, 0, SETTINGS)

    def catch_up(self):
        facts = self.facts()
        take_over = presence.take_over(facts, self.intents)
        if sign := take_over or presence.return_to_run(facts, self.intents):
            self.take_in(sign, ends_driving=bool(take_over))

    def wanted(self):
        facts = self.facts()
        resume = resumes.wanted(facts, presence.prompted_at(facts, self.intents), T - 99_999, SETTINGS)
        return resume or goals.wanted_cycle(facts, SETTINGS)

    def settle(self, sweep):
        first = None
        for job in line.in_line(self.jobs):
            decision = jobs.decide(job, self.situation(job, sweep, checked=False), SETTINGS, self.now)
            assert decision["step"] != "go", "rule 7: nothing goes unchecked"
            self.save(decision["job"])
            first = first or (decision if decision["step"] != "end" else None)
        return first

    def dispatch(self, sweep=True, has_login=True, may_crash=False):
        self.tick()
        self.catch_up()
        first = self.settle(sweep)
        if job := self.wanted():
            self.add(job, f"cycle {job['turn']}" if job["kind"] == "cycle" else None)
            first = self.settle(sweep)
        if first and first["step"] == "check":
            before = first["job"]
            situation = self.situation(before, sweep, obstacle=self.obstacle(has_login))
            decision = jobs.decide(before, situation, SETTINGS, self.now)
            self.save(decision["job"])
            assert has_login or decision["job"]["tries"] == before["tries"], "a step without the login uses no try"
            if decision["step"] == "go":
                assert has_login, "rule 7"
                self.send(decision["job"], may_crash)
        if not self.wanted() and (why := runs.ending(self.facts(), SETTINGS, self.now)):
            self.notes["run"] |= {"finished": self.now, "why": why}

    def send(self, job, may_crash):
        truth, text = self.truth, job["text"] or changes.CONTINUE
        assert not self.unsure, "rules 3 and 7: its process is not known"
        assert self.quota == "fine", "rule 7: the reserve"
        assert self.status() != "busy"
        assert job["text"] or truth.cut_off, "rule 8, and exactly once: a resume with nothing to continue"
        assert job["kind"] != "cycle" or not job["text"] or truth.driven, "rule 8: a cycle after a take-over"
        attempt = {"at": self.tick(), "account": "/account", "offset": len(self.records), "text": text, "woken": False}
        self.save(changes.start(job, attempt))
        run = runs.unattended(self.facts()) or made.run(since=self.now)
        self.notes["run"] = run | {"latest": self.now, "finished": None, "why": None}
        self.intents.append(made.intent(at=self.tick(), fingerprint=text))
        if may_crash and self.rng.random() < 0.2:
            self.counts["crashes"] += 1
            return
        if not self.holder:
            self.reopen()
        if self.blocks:
            self.records.append((text, {"how": "blocked", "at": self.tick(), "answer": None}))
            return
        self.counts[job["kind"] if job["text"] else job["cause"] or "resume"] += 1
        self.take_prompt(text)
        self.intents[-1]["seen"], truth.owed = self.now, True
        assert text == changes.CONTINUE or truth.arrived[text] == 1, "exactly once"

    def fleet_acts(self):
        has_login = self.rng.random() < 0.8
        if has_login:
            self.judge()
        self.dispatch(sweep=self.rng.random() < 0.5, has_login=has_login, may_crash=True)

    # The night

    def storm(self):
        weights = {self.fleet_acts: 30, self.agent_works: 25, self.time_passes: 15, self.api_changes: 6, self.killed: 5}
        weights |= {self.conditions_change: 4, self.person_schedules: 4, self.clock_jumps: 2, self.person_releases: 1}
        weights |= {self.person_prompts: 1.5, self.person_presses_escape: 1, self.person_ends_it: 0.7}
        for event in self.rng.choices(list(weights), list(weights.values()), k=60):
            if event.__name__.startswith("person"):
                self.now = max(self.now, self.latest)
            event()

    def calm(self):
        """All is well from now on, and fleet goes on until it has nothing to do."""
        self.api, self.quota, self.unsure, self.blocks = "up", "fine", False, False
        for _ in range(300):
            while self.status() == "busy":
                self.agent_works()
            self.judge()
            self.dispatch()
            waiting = line.in_line(self.jobs)
            if self.status() != "busy" and (not waiting or waiting[0]["hold"]):
                return
            self.now = max(self.now + 20, waiting[0]["due"] if waiting else 0)
        raise AssertionError("rule 9: the night never settles")

    def morning(self):
        """Rule 9: whatever fleet took on is finished, cancelled by the person, or on their list."""
        facts, truth = self.facts(), self.truth
        dropped = attention.dropped(facts, presence.last_sign(facts, self.intents), SETTINGS)
        if dropped or state.of(facts["session"], SETTINGS, self.now)["state"] in state.NEED_A_PERSON:
            self.counts["listed"] += 1
            return
        failed = [job["text"] for job in self.jobs if job["status"] == "failed"]  # which the person has seen since
        for text in truth.scheduled[truth.cancelled_all :]:
            assert truth.arrived[text] == 1 or text in failed, f"rule 9: {text} was dropped"
        assert not (truth.owed and truth.cut_off), "rule 9: a turn was left cut off"
        assert not truth.driven or facts["session"]["goal"]["verdict"] == "done", "rule 9: a driven goal was dropped"
        self.counts["finished"] += 1
