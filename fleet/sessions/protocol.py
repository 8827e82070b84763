"""What crosses ssh.

A command on a host gets only `--request`. The first line on its stdin is `{"version", "request"}`, with the
fields of model/remote.py, and any records follow. So no text is ever part of a command line.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from fleet.system import records
from fleet.system.errors import Misuse

VERSION = 5
FLAG = "--request"
REMEDY = "install the same release on both machines"


def pack(request: Mapping[str, object]) -> dict[str, object]:
    return {"version": VERSION, "request": request}


def unpack(line: bytes, fields: Iterable[str]) -> Any:
    """The request in a line, if it is of this version and has exactly these fields."""
    try:
        message = records.decode(line)
    except ValueError as error:
        raise Misuse(f"the request is {error}") from None
    request = message.get("request")
    if message.get("version") != VERSION or not isinstance(request, dict) or request.keys() != set(fields):
        raise Misuse(f"this fleet takes requests of version {VERSION}; {REMEDY}")
    return request
