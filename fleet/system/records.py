"""JSON lines in and out: the one reader and the one writer."""

from __future__ import annotations

import json
import re
import sys

from fleet import TYPE_CHECKING, Json
from fleet.system.errors import MALFORMED, Misuse, complain

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from typing import TypeVar

    T = TypeVar("T")

MAX_LINE = 16 << 20
# Legal in JSON, but a terminal obeys them or a line reader splits at them.
AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029]")


def encode(record: Mapping[str, object]) -> bytes:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return AWKWARD.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode(errors="replace") + b"\n"


def write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def emit(record: Mapping[str, object]) -> None:
    """One write, which Python's buffer keeps whole between threads."""
    write(encode(record))


def emit_all(records: Iterable[Mapping[str, object]]) -> None:
    for record in records:
        emit(record)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        write(line.encode(errors="replace") + b"\n")


def decode(line: bytes) -> Json:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    except ValueError:
        raise ValueError("not JSON; records are one object a line, as from jq -c") from None
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def read(take: Callable[[Json], T]) -> Iterator[T]:
    """Each record on stdin, through `take`. A line that cannot be taken is reported, and the rest go on."""
    if sys.stdin.isatty():
        raise Misuse("reads records on stdin", "fleet-scan | fleet-state | fleet-fmt")
    for number, line in enumerate(iter(lambda: sys.stdin.buffer.readline(MAX_LINE + 1), b""), 1):
        if len(line) > MAX_LINE:
            complain(f"line {number}: longer than the limit of {MAX_LINE >> 20} MiB")
            while line and not line.endswith(b"\n"):
                line = sys.stdin.buffer.readline(1 << 20)
        elif line.strip(b"\xef\xbb\xbf \t\r\n"):
            try:
                taken = take(decode(line))
            except ValueError as error:
                complain(f"line {number}: {error}")
            except MALFORMED as error:
                complain(f"line {number}: a field is missing or of the wrong type ({error})")
            else:
                yield taken
