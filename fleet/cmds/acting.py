"""Run one action on each chosen session, side by side, and print a result for each."""

import signal
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from fleet.actions.act import Act, perform
from fleet.actions.results import Outcome, report, result
from fleet.agents.claude import prompts
from fleet.model.event import Action, Actor, Result
from fleet.model.remote import Order
from fleet.model.settings import Settings
from fleet.sessions import choose, hosts
from fleet.sessions.choose import Piped
from fleet.setup import config
from fleet.store import database
from fleet.system import errors, records, signals, tasks
from fleet.system.errors import FleetError, Misuse


class Target(NamedTuple):
    id: str
    host: str | None = None
    piped: Piped | None = None
    refusal: FleetError | None = None  # why nothing can be done to it


def emit(found: Result) -> None:
    if not found["ok"]:
        errors.fail()
    records.emit(found)


def prompt(text: str | None, slash: bool = False) -> str | None:
    """An option's text, as it will be sent."""
    try:
        return None if text is None else prompts.prepare(text, slash)
    except FleetError as error:
        raise Misuse(str(error)) from None


def target_for(settings: Settings, word: str) -> Target:
    try:
        session = choose.find(settings, word)
    except FleetError as error:
        return Target(word, refusal=error)
    return Target(session["id"], session["host"])


def at_gate(target: Target, gate: str) -> Target:
    """As if a record that shows this request had been piped in."""
    piped = None if target.refusal else choose.take({"id": target.id, "gate": {"id": gate}})
    return target._replace(piped=piped)


def targets(settings: Settings, words: list[str]) -> Iterator[Target]:
    """Each session once."""
    seen, demo = set(), FleetError("it is a demo session, and nothing acts on those")
    found: Iterable[Target]
    if words:
        found = (target_for(settings, word) for word in words)
    else:
        found = (Target(one.id, one.host, one, demo if one.demo else None) for one in choose.from_stdin(settings))
    for target in found:
        if target.id not in seen or (target.piped and target.piped.streamed):
            seen.add(target.id)
            yield target


def on_host(host: str, session: str | None, action: Action, ask: Callable[[], list[Result]]) -> None:
    """Print the results from a host, or why there are none."""
    try:
        results = ask()
    except hosts.NoAnswer as error:
        results = [result(session, action, FleetError(f"{error}; it may have been done all the same"))]
    except FleetError as error:
        results = [result(session, action, error)]
    for found in results:
        emit({**found, "host": host})


def forward(verb: str, order: Order, host: str, target: Target) -> list[Result]:
    if target.piped:
        return hosts.ask(host, verb, {**order, "sessions": []}, [target.piped.record])
    return hosts.ask(host, verb, {**order, "sessions": [target.id]})


def each(
    action: Action,
    order: Order,
    deed: Callable[[Act], Outcome],
    *,
    alone: bool = False,
    gate: str | None = None,
    needs_store: bool = True,
    workers: int = 20,
    actor: Actor = "human",
    only: Callable[[Piped], bool] = lambda _: True,
    remotely: Callable[[str, Target], list[Result]] | None = None,
) -> None:
    """`alone` allows one session at most, and `only` says which piped ones are meant at all.

    `gate` is the id of the request that is meant, of the one session that is named.

    A session on a host goes to the command of the action's name there, unless `remotely` has another way.
    """
    settings, dry_run = config.load(), order["dry_run"]
    database.dispensable = not needs_store
    signals.watch(signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    remotely = remotely or partial(forward, action, order)

    def handle(target: Target) -> None:
        if target.refusal and target.piped:
            emit(result(target.id, action, target.refusal))
        elif target.refusal:
            emit(report(target.id, action, target.refusal, actor, dry_run))
        elif target.host:
            on_host(target.host, target.id, action, partial(remotely, target.host, target))
        else:
            outcome = perform(Act(settings, target.id, actor, dry_run, target.piped), deed)
            found = report(target.id, action, outcome, actor, dry_run)
            if isinstance(outcome, Outcome) and outcome.then:
                outcome.then()
            emit(found)

    chosen: Iterable[Target] = targets(settings, order["sessions"])
    chosen = (target for target in chosen if target.refusal or not target.piped or only(target.piped))
    if gate is not None:
        if len(order["sessions"]) != 1 or not gate.strip():
            raise Misuse("--gate takes a request's id, and goes with exactly one named session")
        chosen = [at_gate(target, gate) for target in chosen]
    if alone:
        chosen = list(chosen)
        if len(chosen) > 1:
            raise Misuse(f"{action} takes one session at a time, and got {len(chosen)}")
    with tasks.side_by_side(workers) as submit:
        for target in chosen:
            submit(partial(handle, target))
