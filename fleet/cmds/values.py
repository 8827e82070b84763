"""The options whose value is a time or an amount. docs/times.md has their forms."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fleet.cmds import common
from fleet.cmds.common import Callback
from fleet.system import amounts, times


def moment(text: str) -> object:
    from fleet.system import wallclock  # noqa: PLC0415 - 30 ms, for dateutil

    return wallclock.moment(text, time.time())


def seconds_back(text: str) -> float:
    with suppress(ValueError):
        return times.duration(text)
    from fleet.system import wallclock  # noqa: PLC0415 - 30 ms, for dateutil

    return wallclock.since(text, time.time())


def at(help: str) -> Callable[[Callback], Callback]:
    return common.parsed("--at", moment, "WHEN", help)


def since(help: str, default: str | None = None) -> Callable[[Callback], Callback]:
    """In seconds before now."""
    return common.parsed("--since", seconds_back, "WHEN", help, default)


def amount(name: str, help: str, least: int = -amounts.LARGEST) -> Callable[[Callback], Callback]:
    return common.parsed(name, partial(amounts.whole, least=least), "N", help)
