"""A process is its pid together with its start, as pids are reused. This module holds that type alone."""

from typing import TypedDict


class ProcessId(TypedDict):
    pid: int
    start: str
