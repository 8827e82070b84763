"""Run one action on each chosen session, side by side, and print a result for each."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from fleet import Json, choose, config, errors, records
from fleet.actions import act
from fleet.actions.act import Act, Outcome
from fleet.errors import FleetError, Misuse

printing = threading.Lock()


def emit(record: Json) -> None:
    with printing:
        records.emit_all([record])


def emit_result(result: Json) -> None:
    errors.fail(not result["ok"])
    emit(result)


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


@contextmanager
def side_by_side(workers: int) -> Iterator[Callable[..., None]]:
    """Gives a function that starts a task. A task's failure is raised here."""
    running: list[Future[None]] = []
    with ThreadPoolExecutor(workers) as pool:

        def submit(task: Callable[..., None], *arguments: object) -> None:
            running[:] = [future for future in running if not future.done() or future.result()]
            running.append(pool.submit(task, *arguments))

        yield submit
    for future in running:
        future.result()


def each(
    name: str,
    words: Sequence[str],
    dry_run: bool,
    action: Callable[[Act], Outcome],
    *,
    alone: bool = False,
    workers: int = 20,
    actor: str = "human",
    only: Callable[[str], object] = bool,
) -> None:
    """`alone` allows one session at most, and `only` says which piped ones are meant at all."""
    settings = config.load()

    def one(session: str, piped: Json | FleetError | None) -> None:
        if isinstance(piped, FleetError):
            emit_result(act.report(session, name, piped, actor, dry_run) if words else act.result(session, name, piped))
            return
        outcome = act.perform(Act(settings, {"id": session}, actor, dry_run, piped), action)
        result = act.report(session, name, outcome, actor, dry_run)
        if isinstance(outcome, Outcome) and outcome.then:
            outcome.then()
        emit_result(result)

    chosen: Iterable[tuple[str, Json | FleetError | None]] = (
        t for t in targets(settings, words) if words or only(t[0])
    )
    if alone:
        chosen = few = list(chosen)
        if len(few) > 1:
            raise Misuse(f"{name} takes one session at a time, and got {len(few)}")
    with side_by_side(workers) as submit:
        for target in chosen:
            submit(one, *target)
