"""Run one action on each chosen session, side by side, and print a result for each."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

import click

from fleet import Json
from fleet.actions import act
from fleet.actions.act import Act, Outcome
from fleet.cmds import common
from fleet.sessions import choose, hosts
from fleet.setup import config
from fleet.system import errors, programs, records
from fleet.system.errors import FleetError, Misuse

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
            found = choose.find(settings, word)
        except FleetError as error:
            yield word, error
            continue
        if found["id"] not in seen:
            seen.add(found["id"])
            yield found["id"], {"id": found["id"], "host": found["host"], "named": True} if found["host"] else None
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

        try:
            yield submit
            wait(running)
        except KeyboardInterrupt:  # what has begun is finished, so that no text is left half typed
            pool.shutdown(cancel_futures=True)
            raise
    for future in running:
        future.result()


def forward(verb: str, name: str, record: Json, options: Json) -> None:
    """Send a record back to its host, and print the result from there."""
    host, session, named = str(record["host"]), record.get("id"), record.get("named")
    try:
        if verb == "attach" and not (options["background"] or options["dry_run"]):
            if not programs.terminal():
                raise FleetError("there is no terminal here to attach", f"fleet-attach {host}:{session}")
            hosts.attach(host, record["id"], options["watch"])
            results = [act.result(session, name, Outcome("ssh", "attached"))]
        else:
            results = hosts.ask(host, verb, options | {"words": [session] if named else []}, [] if named else [record])
    except FleetError as error:
        unsure = "; it may have been done all the same" * ("did not answer" in str(error))
        results = [act.result(session, name, FleetError(f"{error}{unsure}", error.hint))]
    for result in results:
        emit_result(result | {"host": host})


def each(
    name: str,
    words: Sequence[str],
    dry_run: bool,
    action: Callable[[Act], Outcome],
    *,
    alone: bool = False,
    workers: int = 20,
    actor: str = "human",
    only: Callable[[Json], object] = bool,
    **changes: object,
) -> None:
    """`alone` allows one session at most, and `only` says which piped ones are meant at all.

    `changes` are to the options that a host gets.
    """
    settings, options = config.load(), common.passed(**changes)
    verb = click.get_current_context().command.callback.__module__.rpartition(".")[2]

    def one(session: str, piped: Json | FleetError | None) -> None:
        if isinstance(piped, FleetError):
            emit_result(act.report(session, name, piped, actor, dry_run) if words else act.result(session, name, piped))
            return
        if piped and piped.get("host"):
            forward(verb, name, piped, options)
            return
        outcome = act.perform(Act(settings, {"id": session}, actor, dry_run, piped), action)
        result = act.report(session, name, outcome, actor, dry_run)
        if isinstance(outcome, Outcome) and outcome.then:
            outcome.then()
        emit_result(result)

    chosen: Iterable[tuple[str, Json | FleetError | None]] = (
        t for t in targets(settings, words) if words or not isinstance(t[1], dict) or only(t[1])
    )
    if alone:
        chosen = few = list(chosen)
        if len(few) > 1:
            raise Misuse(f"{name} takes one session at a time, and got {len(few)}")
    with side_by_side(workers) as submit:
        for target in chosen:
            submit(one, *target)
