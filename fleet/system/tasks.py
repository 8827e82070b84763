"""Run tasks side by side."""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from fleet.system import signals

Task = Callable[[], None]


@contextmanager
def side_by_side(workers: int) -> Iterator[Callable[[Task], None]]:
    """Gives a function that starts a task. A task's failure is raised here."""
    running: list[Future[None]] = []
    with ThreadPoolExecutor(workers) as pool:

        def submit(task: Task) -> None:
            for future in [future for future in running if future.done()]:
                running.remove(future)
                future.result()
            running.append(pool.submit(task))

        try:
            yield submit
            wait(running)
        except KeyboardInterrupt:  # what has begun is finished, so that no text is left half typed
            signals.watch(signal.SIGINT)
            pool.shutdown(cancel_futures=True)
            raise
    for future in running:
        future.result()
