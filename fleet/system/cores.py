"""Spread work over cores. Loading and starting `multiprocessing` costs a tenth of a first scan."""

from __future__ import annotations

import gc
import marshal
import os
import select
import time

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")
    R = TypeVar("R", bound=Any)  # of types that `marshal` knows

FLUSH_EVERY = 0.05  # seconds
MAX_WORKERS = 4  # each is a Python process, and memory is a promise too


def fork(work: Callable[[T], R], share: Sequence[T]) -> tuple[int, int]:
    """Start a worker that writes each result to a pipe, behind its length. Returns the pipe and the pid."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            gc.disable()  # parsed records have no cycles
            os.close(reading)
            with open(writing, "wb") as out:
                flushed = time.monotonic()
                for task in share:
                    data = marshal.dumps(work(task))
                    out.write(len(data).to_bytes(4) + data)
                    if time.monotonic() > flushed + FLUSH_EVERY:
                        out.flush()
                        flushed = time.monotonic()
        finally:
            os._exit(0)
    os.close(writing)
    return reading, pid


def divide(tasks: Sequence[T], weight: Callable[[T], int], parts: int) -> list[list[T]]:
    shares: list[list[T]] = [[] for _ in range(parts)]
    loads = [0] * parts
    for task in sorted(tasks, key=weight, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(task)
        loads[lightest] += weight(task)
    return shares


def spread(work: Callable[[T], R], tasks: Sequence[T], weight: Callable[[T], int]) -> Iterator[R]:
    """Give each core an equal share of the tasks, and yield the results, of plain types, as they come."""
    shares = divide(tasks, weight, min(len(tasks), os.cpu_count() or 1, MAX_WORKERS) or 1)
    if len(shares) == 1:
        yield from map(work, tasks)
        return
    workers = {}
    for share in shares:
        pipe, pid = fork(work, share)
        workers[pipe] = pid, list(share), bytearray()
    while workers:
        for pipe in select.select(workers, [], [])[0]:
            pid, left, data = workers[pipe]
            chunk = os.read(pipe, 1 << 16)
            data += chunk
            while len(data) >= (end := 4 + int.from_bytes(data[:4])):
                yield marshal.loads(data[4:end])
                del data[:end], left[0]
            if not chunk:
                os.close(pipe)
                os.waitpid(pid, 0)
                del workers[pipe]
                yield from map(work, left)  # what a worker that died left undone
