"""Each session's files boiled down to one summary: from the cache where possible, else on several cores."""

import os
import sys
import time

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import cache
from fleet.agents.claude.history import Files
from fleet.agents.claude.messages import cut

if TYPE_CHECKING:
    from collections.abc import Iterator

PARALLEL_FROM = 8 << 20
MAX_WORKERS = 4  # each is a Python process, and memory is a promise too

Task = tuple[str, str, Files]  # the account, the session and its files


def owner(account: str, path: str) -> str | None:
    entry = f"{cache.folder(account)}/{os.path.basename(path)[:-6]}"
    known: str | None = cache.load(entry)
    if known is None:
        from fleet.agents.claude import transcript

        try:
            known = transcript.owner(path)
        except OSError:
            return None
        cache.save(entry, known)
    return known


def summarise(task: Task) -> tuple[str, Json]:
    from fleet.agents.claude import lines, transcript

    account, session, files = task
    entry, main = f"{cache.folder(account)}/{session}", next(iter(files))
    old, digests, faults = cache.load(entry, part=1) or {}, {}, []
    for path, mark in files.items():
        try:
            if (digest := old.get(path)) is None or digest["mark"] != mark:
                digest = transcript.digest(path, session, path != main, digest) | {"mark": mark}
            digests[path] = digest
        except FileNotFoundError:
            continue
        except OSError as error:
            faults.append(f"cannot read {path}: {error.strerror}")
    readable = not faults
    tokens: dict[str, int] = {}
    agents = {}
    for path, digest in digests.items():
        facts = digest["facts"]
        facts.update({key: cut(facts[key]) for key in ("prompt", "reply") if key in facts})
        for key, used in digest["tokens"].items():
            known = tokens.get(key, 0)
            tokens[key] = transcript.COPIED if transcript.COPIED in (used, known) else max(used, known)
        if path != main and facts["turn"] == "open":
            agents[path] = {"active": facts["active"], "calls": facts["calls"]}
        if facts.get("oversized"):
            faults.append(f"{path}: left out a line past the limit of {lines.MAX_LINE >> 20} MiB")
    facts = digests[main]["facts"] if main in digests else {}
    summary = facts | {
        "transcript": main,
        "active": max((digest["facts"]["active"] for digest in digests.values()), default=0),
        "output_tokens": sum(used for used in tokens.values() if used > 0),
        "usage": transcript.context_tokens(facts),
        "agents": agents,
        "faults": faults,
    }
    if readable:
        cache.save(entry, (files, summary), digests)
    return session, summary


def size(task: Task) -> int:
    return sum(mark[1] for mark in task[2].values())


def work(tasks: list[Task], unread: int) -> "Iterator[tuple[str, Json]]":
    workers = min(len(tasks), os.cpu_count() or 1, MAX_WORKERS)
    if workers < 2 or unread < PARALLEL_FROM:
        yield from map(summarise, tasks)
        return
    import fleet.agents.claude.transcript  # noqa: F401 - loaded once, before the workers fork
    from fleet.system import cores

    shares: list[list[Task]] = [[] for _ in range(workers)]
    loads = [0] * workers
    for task in sorted(tasks, key=size, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(task)
        loads[lightest] += size(task)
    yield from cores.spread(summarise, shares)


def gather(tasks: list[Task]) -> dict[str, Json]:
    found, stale, unread = {}, [], 0
    folders = {account: cache.folder(account) for account in {task[0] for task in tasks}}
    for task in tasks:
        account, session, files = task
        known, summary = cache.load(f"{folders[account]}/{session}") or ({}, None)
        if summary and known == files:
            found[session] = summary
        else:
            stale.append(task)
            unread += max(0, size(task) - size((account, session, known)))
    start, shown = time.monotonic(), False
    for done, (session, summary) in enumerate(work(stale, unread), 1):
        found[session] = summary
        if time.monotonic() - start > 0.25 and sys.stderr.isatty():
            print(f"\rReading transcripts: {done} of {len(stale)}", end="", file=sys.stderr, flush=True)
            shown = True
    if shown:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    return found
