"""JSON lines in and out: the one reader and the one writer."""

from __future__ import annotations

import io
import json
import re
import sys

from fleet import TYPE_CHECKING, Json
from fleet.system.errors import MALFORMED, Misuse, complain

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
    from typing import TypeVar

    T = TypeVar("T")

MAX_LINE, BLOCK = 16 << 20, 1 << 16
PER_WRITE = 32  # records: a reader can begin on those while the next are encoded
FEW = 300  # lines, which are read sooner than a faster parser is imported
# Legal in JSON, but a terminal obeys them or a line reader splits at them.
AWKWARD = "[\x7f-\x9f\u2028\u2029]"
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def encode(record: Mapping[str, object]) -> bytes:
    text = to_json(record)
    if not text.isprintable():
        text = re.sub(AWKWARD, lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode(errors="replace") + b"\n"


def write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def emit(record: Mapping[str, object]) -> None:
    """One write, which Python's buffer keeps whole between threads."""
    write(encode(record))


def emit_all(records: Iterable[Mapping[str, object]]) -> None:
    for record in records:
        emit(record)


def emit_at_once(records: Sequence[Mapping[str, object]]) -> None:
    """For records that are all at hand."""
    for start in range(0, len(records), PER_WRITE):
        write(b"".join(map(encode, records[start : start + PER_WRITE])))


def show(lines: Iterable[str]) -> None:
    for line in lines:
        write(line.encode(errors="replace") + b"\n")


def show_at_once(lines: Iterable[str]) -> None:
    """For lines that are all at hand."""
    if listed := list(lines):
        show(["\n".join(listed)])


def decode(line: bytes) -> Json:
    try:
        record = json.loads(line.decode().removeprefix("\ufeff"))
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    except ValueError:
        raise ValueError("not JSON; records are one object a line, as from jq -c") from None
    if not isinstance(record, dict):
        raise ValueError("not a JSON object")
    return record


def arrivals() -> Iterator[list[bytes]]:
    """The whole lines that each read of stdin brings. Of one that is too long, only enough to tell so is kept."""
    if sys.stdin.isatty():
        raise Misuse("reads records on stdin", "fleet-scan | fleet-state | fleet-fmt")
    stdin, begun = sys.stdin.buffer, bytearray()
    assert isinstance(stdin, io.BufferedIOBase)
    while data := stdin.read1(BLOCK):
        lines = data.split(b"\n")
        rest = lines.pop()
        if lines:
            lines[0], begun = bytes(begun) + lines[0], bytearray()
            yield lines
        if len(begun) <= MAX_LINE:
            begun += rest
    yield [bytes(begun)]


def take_each(
    take: Callable[[Json], T], lines: list[bytes], first: int, parse: Callable[[bytes], Json] = decode
) -> Iterator[T]:
    """A line that cannot be taken is reported by its number, and the rest go on."""
    for number, line in enumerate(lines, first):
        if len(line) > MAX_LINE:
            complain(f"line {number}: longer than the limit of {MAX_LINE >> 20} MiB")
        elif line.strip(b"\xef\xbb\xbf \t\r"):
            try:
                taken = take(parse(line))
            except ValueError as error:
                complain(f"line {number}: {error}")
            except MALFORMED as error:
                complain(f"line {number}: a field is missing or of the wrong type ({error})")
            else:
                yield taken


def read(take: Callable[[Json], T]) -> Iterator[T]:
    """Each record on stdin, through `take`."""
    number = 1
    for lines in arrivals():
        yield from take_each(take, lines, number)
        number += len(lines)


def fast_decoder() -> Callable[[bytes], Json]:
    from orjson import loads  # noqa: PLC0415 - 8 ms

    def fast_decode(line: bytes) -> Json:
        try:
            record = loads(line)
        except ValueError:  # such as for half a surrogate pair, which `decode` accepts
            return decode(line)
        return record if type(record) is dict else decode(line)

    return fast_decode


def read_in_bulk(take: Callable[[Json], T]) -> Iterator[list[T]]:
    """As `read`, with all together that arrived together."""
    number = 1
    for lines in arrivals():
        yield list(take_each(take, lines, number, fast_decoder() if number > FEW else decode))
        number += len(lines)
