"""fleet-queue: add tasks, all or none, once all that can be known at bedtime has been tried."""

import os
import shutil
import time
from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from fleet.actions import spawn
from fleet.agents.claude import commands, launch, permissions
from fleet.agents.claude.commands import Command
from fleet.backlog import batches, dependencies, drafts, forecast, onto, scratch, trial
from fleet.git import commits
from fleet.goals import checks, hidden, wording
from fleet.goals.furnishing import Furnishing
from fleet.model.launch import Launch
from fleet.model.remote import QueueOrder
from fleet.model.rules import quota as quota_rules
from fleet.model.settings import Settings
from fleet.model.task import Batch, Task
from fleet.night import quota, wake
from fleet.store import database, events, tasks
from fleet.system import locks, secrets, times
from fleet.system.errors import FleetError

REHEARSAL_KEPT = 600  # seconds, for a script that queues one task after another


class Queued(NamedTuple):
    tasks: list[Task]
    said: list[str]


def grouped(found: list[Task], key: Callable[[Task], Hashable]) -> list[list[Task]]:
    groups: dict[Hashable, list[Task]] = {}
    for task in found:
        groups.setdefault(key(task), []).append(task)
    return list(groups.values())


class Intake:
    def __init__(self, order: QueueOrder, settings: Settings) -> None:
        self.order, self.settings = order, settings
        self.account = spawn.account_for(settings, order["account"])
        self.batches: dict[str, Batch] = {}
        self.warnings: list[str] = []
        self.updates: list[tuple[Task, onto.Update]] = []

    def command_in(self, cwd: str) -> tuple[Command, Launch]:
        env = launch.callers_environment(self.account)
        command, started = commands.new(self.settings["spawn.command"], env, cwd, self.order["arguments"], None)
        if started["unmatched"]:
            raise FleetError(f"a task starts later, from its stored launch, and {started['unmatched']}")
        return command, started

    def next_reset(self) -> float:
        reading = quota.read(self.account, self.command_in(os.getcwd())[1], self.settings)
        reset = quota_rules.next_reset(reading, time.time())
        return reset + self.settings["resume.buffer"] if reset else time.time()

    def drafts(self) -> list[Task]:
        now, file, next_reset, found = time.time(), self.order["file"], cache(self.next_reset), []
        for item in self.order["items"]:
            at = item.get("at", now)
            found.append(drafts.draft(item, file, self.account, next_reset() if at == "reset" else at, now))
            wording.first_prompt(found[-1]["terms"], None)  # which refuses one that cannot be typed
        found = drafts.only_new(found, file)
        return dependencies.resolved(drafts.with_names(found, tasks.unfinished()))

    def furnishing(self, alike: list[Task], path: str) -> Furnishing:
        task = alike[0]
        env = batches.environment(self.command_in(task["checkout"])[1]).variables
        lines = [check for one in alike for check in one["terms"].get("checks", [])]
        return Furnishing(task["checkout"], path, env, task["setup"], lines)

    def batch_for(self, task: Task, furnished: Furnishing) -> str:
        command, started = self.command_in(os.path.normpath(f"{task['checkout']}/{task['folder']}"))
        key = batches.key_for(started)
        batch = self.batches.get(key) or tasks.batch(key)
        if not batch or abs(time.time() - batch["rehearsed"]) > REHEARSAL_KEPT:
            default = trial.default_mode(command, started, furnished, task["folder"])
            started = permissions.for_task(started, default)
            batch = {"launch": started, "default_mode": default, "rehearsed": time.time(), "pause": None}
        self.batches[key] = batch
        return key

    def try_out(self, alike: list[Task], commit: str) -> None:
        """Tasks with one start, folder and set-up."""
        task, env = alike[0], self.furnishing(alike, alike[0]["checkout"]).env
        commits.check_identity(task["checkout"], env)
        if task["setup"] and (error := checks.syntax_error(task["setup"])):
            raise FleetError(f"the set-up {secrets.quoted(task['setup'])} is no shell command: {error}")
        with scratch.worktree(task["checkout"], commit, env) as path:
            furnished = self.furnishing(alike, path)
            furnished.apply(task["folder"], self.settings["oracle.check_timeout"])
            self.warnings += trial.warnings(task, furnished)
            trial.refuse_missing_programs(alike, furnished)
            key = self.batch_for(task, furnished)
        for one in alike:
            one["batch"] = key

    def try_target(self, onto_one: list[Task]) -> None:
        scratch.remove_abandoned(onto_one[0]["checkout"])
        groups = grouped(onto_one, lambda task: (task["folder"], task["setup"]))
        update = onto.plan(groups, self.furnishing, self.settings)
        self.updates.append((onto_one[0], update))
        for alike in groups:
            self.try_out(alike, update.new)

    def store(self, new: list[Task]) -> list[Task]:
        for task in new:
            if folder := task["terms"].get("hidden_tests"):
                task["hidden_copy"] = hidden.keep(task["task"], folder)
        for task, update in self.updates:
            onto.apply(task["checkout"], task["onto"], update)
        with database.Transaction():
            for key, batch in self.batches.items():
                tasks.put_batch(key, batch)
            new = list(map(tasks.add, drafts.in_round(new)))
            dependencies.take_over(new)
            events.log(None, "human", "queue", ", ".join(task["name"] for task in new))
        return new


def add(order: QueueOrder, settings: Settings) -> Queued:
    spawn.check(settings, order["arguments"])
    if not shutil.which("tmux"):
        raise FleetError("tasks run in tmux, which is not installed")
    intake = Intake(order, settings)
    with locks.held("queue", times.DAY):
        new = intake.drafts()
        known = len(order["items"]) - len(new)
        if not new:
            return Queued([], [forecast.nothing_new(known)])
        for onto_one in grouped(new, lambda task: (task["checkout"], task["onto"])):
            intake.try_target(onto_one)
        said = [update.said for _, update in intake.updates if update.said] + list(dict.fromkeys(intake.warnings))
        said = [
            forecast.count(new, known, settings),
            *said,
            *forecast.of(new, intake.batches, order["arguments"], settings),
        ]
        if order["dry_run"]:
            return Queued(new, ["nothing is queued, as this is a dry run. Otherwise:", *said])
        new = intake.store(new)
    wake.backlog()
    return Queued(new, said)
