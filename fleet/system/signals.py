"""Let a signal end fleet only between two steps, never with half of some input given."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

under_way: list[int] = []  # the threads that are in such a step
received: list[int] = []


def end_when_free(number: int, _frame: object = None) -> None:
    received.append(number)
    if not under_way:
        os._exit(128 + received[0])


def watch(*numbers: int) -> None:
    """From the main thread. One that the caller has set to be ignored, as nohup does, stays so."""
    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end_when_free)


@contextmanager
def put_off() -> Iterator[None]:
    under_way.append(threading.get_ident())
    try:
        yield
    finally:
        under_way.remove(threading.get_ident())
        if received:
            end_when_free(received[0])
