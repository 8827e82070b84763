"""Run one action on each chosen session, side by side, and print a result for each."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from fleet import Json, choose, config, errors, records
from fleet.actions import act
from fleet.actions.act import Act, Outcome
from fleet.errors import FleetError, Misuse

printing = threading.Lock()


def emit(result: Json) -> None:
    with printing:
        if not result["ok"]:
            errors.fail()
        records.emit_all([result])


def targets(settings: Json, words: Sequence[str]) -> Iterator[tuple[str, Json | FleetError | None]]:
    """Each session's id, with its piped record or with why it cannot be acted on."""
    seen = set()
    for word in words:
        try:
            session = choose.find(settings, word)["id"]
        except FleetError as error:
            yield word, error
            continue
        if session not in seen:
            seen.add(session)
            yield session, None
    for record in [] if words else choose.piped(settings):
        if record.get("demo"):
            yield record["id"], FleetError("it is a demo session, and nothing acts on those")
        # Only a stream from fleet-watch means it when it names a session again.
        elif record["id"] not in seen or "previous" in record:
            seen.add(record["id"])
            yield record["id"], record


def each(
    name: str,
    words: Sequence[str],
    dry_run: bool,
    action: Callable[[Act], Outcome],
    alone: bool = False,
    workers: int = 20,
) -> None:
    settings = config.load()

    def one(session: str, piped: Json | FleetError | None) -> None:
        if isinstance(piped, FleetError):
            emit(act.report(session, name, piped, "human", dry_run) if words else act.result(session, name, piped))
            return
        outcome = act.perform(Act(settings, {"id": session}, dry_run=dry_run, piped=piped), action)
        result = act.report(session, name, outcome, "human", dry_run)
        if isinstance(outcome, Outcome) and outcome.then:
            outcome.then()
        emit(result)

    if alone:
        if len(chosen := list(targets(settings, words))) > 1:
            raise Misuse(f"{name} takes one session at a time, and got {len(chosen)}")
        for target in chosen:
            one(*target)
        return
    running: list[Future[None]] = []
    with ThreadPoolExecutor(workers) as pool:
        for target in targets(settings, words):
            running = [future for future in running if not future.done() or future.result()]
            running.append(pool.submit(one, *target))
    for future in running:
        future.result()
