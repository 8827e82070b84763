"""Which tasks start and land, and the morning's screen."""

import pytest

from fleet.backlog import demo
from fleet.model.rules import tasks as rules
from fleet.setup import config
from fleet.views import breakfast

NOW = 1_800_000_000
DONE = {"status": "done", "delivered": {"commit": "c"}}


def backlog(pauses=None, checked_out=(), settings=None, **given):
    plain = {"status": "queued", "after": [], "priority": 0, "due": 0, "batch": "b", "account": "a", "repository": "/"}
    plain |= dict.fromkeys(("onto", "closed", "starter", "session", "delivered", "apart", "removed", "to_remove"))
    tasks = {
        name: plain | {"task": name, "name": name, "number": number, "changed": number} | fields
        for number, (name, fields) in enumerate(given.items())
    }
    return rules.Backlog(tasks, pauses or {}, checked_out, config.defaults() | (settings or {}), NOW)


def starting(found):
    return [name for name, why in found.waits().items() if why == rules.NEXT]


def test_slots_go_to_repairs_and_then_by_priority_for_each_account():
    busy = {"a": {"status": "running"}, "b": {"starter": {"pid": 1}}}
    assert starting(backlog(**busy, c={}, d={"priority": 1}, e={"account": "other"})) == ["d", "e"]
    assert starting(backlog(**busy, c={"priority": 9}, d={"session": "s"})) == ["d"]


@pytest.mark.parametrize(
    ("before", "why"),
    [
        ({"status": "landed", "closed": 1}, rules.NEXT),
        (DONE, rules.NEXT),
        ({"status": "blocked", "delivered": {"commit": "c"}, "onto": "night"}, rules.NEXT),
        (DONE | {"onto": "night"}, "waits for a to land"),
        ({"status": "blocked"}, "waits for a, which is blocked"),
        ({"status": "failed"}, "waits for a, which has failed"),
        ({"status": "cancelled", "closed": 1}, "waits for a, which is cancelled"),
        (DONE | {"closed": 1, "removed": True}, "waits for a, which you dropped"),
    ],
)
def test_a_task_waits_for_what_it_comes_after(before, why):
    assert backlog(a=before, b={"after": ["a"]}).waits()["b"] == why


def test_unreviewed_tasks_stop_new_ones_but_no_repair():
    tasks = {
        "a": DONE,
        "b": {"status": "failed"},
        "c": {"status": "failed", "closed": 1},
        "d": {},
        "e": {"session": "s"},
    }
    assert starting(backlog(settings={"queue.max_unreviewed": 2}, **tasks)) == ["e"]
    assert starting(backlog(settings={"queue.max_unreviewed": 3}, **tasks)) == ["e", "d"]


def test_a_paused_batch_holds_no_slot():
    pauses = {"b": {"on": "reserve", "reason": "the week is used", "until": NOW + 1}}
    found = backlog(pauses, a={}, b={}, c={}, d={"batch": "other"})
    assert (starting(found), found.waits()["a"]) == (["d"], "waits, as the week is used")
    assert starting(backlog({"b": pauses["b"] | {"until": NOW}}, a={})) == ["a"]


def test_only_a_done_task_with_a_free_target_and_nothing_before_it_lands_by_itself():
    onto = DONE | {"onto": "night"}
    tasks = {"a": onto | {"status": "blocked"}, "b": onto | {"after": ["a"]}, "c": DONE, "d": onto, "e": onto}
    assert [task["name"] for task in backlog(checked_out=["d"], **tasks).to_land()] == ["e"]


def test_a_backlog_that_only_waits_costs_a_sweep_nothing_until_its_time_or_a_new_cap():
    settings, agenda = (
        config.defaults(),
        backlog(a={"due": NOW + 9}, b={"status": "failed"}, c={"after": ["b"]}).agenda(),
    )
    assert not rules.needs_look(agenda, settings, NOW)
    assert rules.needs_look(agenda, settings, NOW + 9)
    assert rules.needs_look(agenda, settings | {"queue.parallel": 4}, NOW)
    assert backlog(a=DONE).agenda() is None


@pytest.mark.parametrize("waiting", range(21))
def test_the_report_of_twenty_tasks_has_forty_lines_at_most_and_all_that_waits(waiting):
    landed, _, blocked, running, _ = demo.records(NOW)
    kinds = [blocked] * waiting + [landed, landed, running] * 7
    tasks = [
        kind | {"name": f"t{n}", "hint": f"fleet-land t{n}", "conflicts_with": ["x"], "checkout": f"/{n}"}
        for n, kind in enumerate(kinds[:20])
    ]
    lines = list(breakfast.page(tasks, [], [], 3600, 80, False))
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80
    assert sum("fleet-land t" in line for line in lines) == waiting
