"""Each session's files boiled down to one summary: from the cache where possible, else on several cores."""

from __future__ import annotations

import os
import sys
import time
from functools import partial

from fleet import TYPE_CHECKING, Json
from fleet.agents.claude import cache, messages
from fleet.system import cores

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypedDict

    from fleet.agents.claude.history import Files
    from fleet.model.facts import Transcript
    from fleet.model.gate import Call
    from fleet.model.session import Turn

    class Subagent(TypedDict):
        """One whose turn is open."""

        active: float
        calls: list[Call]
        meta_file: str

    class Summary(Transcript):
        path: str | None
        name: str | None
        title: str | None
        cwd: str | None
        branch: str | None
        version: str | None
        model: str | None
        mode: str | None
        mode_at: float | None  # None: at some time after its last activity
        continued_in: str | None  # the id that the conversation has moved to
        continued_at: float
        turn: Turn | None
        prompt: str | None
        reply: str | None
        error: Json | None  # that ended the last turn. What it means depends on the time zone, so that is not kept
        output_tokens: int
        context_tokens: int
        calls: list[Call]
        subagents: list[Subagent]
        faults: list[str]

    class Source(TypedDict):
        account: str
        session: str
        files: Files


PARALLEL_FROM = 8 << 20


def calls_in(facts: Json, subagent: str | None) -> list[Call]:
    calls = facts.get("calls", {}).values()
    return [{"tool": tool, "input": given, "agent": subagent, "at": at} for tool, given, at in calls]


def of(facts: Json) -> Summary:
    """From the main transcript's digest alone."""
    moved_to, continued = facts.get("moved_to"), facts.get("continued")
    return {
        "path": None,
        "name": facts.get("custom-title") or facts.get("agent-name") or facts.get("ai-title"),
        "title": messages.as_title(facts.get("ai-title", "")) or facts.get("first_prompt"),
        "cwd": moved_to["value"] if moved_to else facts.get("cwd"),
        "branch": facts.get("branch"),
        "version": facts.get("version"),
        "model": facts.get("model"),
        "mode": facts.get("mode"),
        "mode_at": facts.get("mode_at"),
        "continued_in": continued["value"] if continued and continued["at"] >= facts.get("prompted", 0) else None,
        "continued_at": continued["at"] if continued else 0,
        "turn": facts.get("turn"),
        "prompt": facts.get("prompt"),
        "reply": facts.get("reply"),
        "error": facts["error"] if facts.get("turn") == "failed" else None,
        "output_tokens": 0,
        "context_tokens": 0,
        "calls": calls_in(facts, None),
        "subagents": [],
        "faults": [],
        "active": facts.get("active", 0),
        "prompted": facts.get("prompted", 0),
        "prompt_fingerprint": messages.fingerprint(facts.get("prompt", "")),
        "first_prompted": facts.get("first_prompted", 0),
        "replied": facts.get("replied", 0),
        "interrupted": facts.get("interrupted", 0),
        "answered": facts.get("answered", 0),
        "model_chosen": facts.get("model_chosen"),
        "effort": facts.get("effort"),
        "moved_to": moved_to,
        "auto_continue": facts.get("auto_continue"),
        "forked_from": facts.get("forked_from"),
    }


def blank() -> Summary:
    """Of a session that has no file yet."""
    return of({})


def owner(account: str, path: str) -> str | None:
    entry = f"{cache.folder(account)}/{os.path.basename(path).removesuffix('.jsonl')}"
    known: str | None = cache.load(entry)
    if known is None:
        from fleet.agents.claude import transcript  # noqa: PLC0415 - 1 ms

        try:
            known = transcript.owner(path)
        except OSError:
            return None
        cache.save(entry, known)
    return known


def summarise(source: Source, skimming: bool = False) -> tuple[str, Summary]:
    from fleet.agents.claude import lines, transcript  # noqa: PLC0415 - 1 ms

    session, files = source["session"], source["files"]
    entry, main = f"{cache.folder(source['account'])}/{session}", next(iter(files))
    old, digests, unreadable = cache.load(entry, part=1) or {}, {}, []
    for path, stamp in files.items():
        try:
            digest = old.get(path)
            if digest is None or digest["stamp"] != stamp:
                digest = transcript.digest(path, session, path != main, digest, skimming) | {"stamp": stamp}
            digests[path] = digest
        except FileNotFoundError:
            continue
        except OSError as error:
            unreadable.append(f"cannot read {path}: {error.strerror}")
    for digest in digests.values():
        facts = digest["facts"]
        facts.update({key: messages.cut(facts[key]) for key in ("prompt", "reply") if key in facts})
    main_facts = digests[main]["facts"] if main in digests else {}
    summary: Summary = {**of(main_facts), "path": main, "faults": list(unreadable)}
    summary["output_tokens"] = transcript.output_tokens(digest["tokens"] for digest in digests.values())
    summary["context_tokens"] = transcript.context_tokens(main_facts)
    for path, digest in digests.items():
        facts, stem = digest["facts"], path.removesuffix(".jsonl")
        summary["active"] = max(summary["active"], facts["active"])
        if path != main and facts["turn"] == "open":
            calls = calls_in(facts, os.path.basename(stem).removeprefix("agent-"))
            summary["subagents"].append({"active": facts["active"], "calls": calls, "meta_file": stem + ".meta.json"})
        if facts.get("oversized"):
            summary["faults"].append(f"{path}: left out a line past the limit of {lines.MAX_LINE >> 20} MiB")
    if not unreadable:
        cache.save(entry, (files, summary), digests)
    return session, summary


def size(files: Files) -> int:
    return sum(stamp[1] for stamp in files.values())


def summarise_all(sources: list[Source], unread: int) -> Iterator[tuple[str, Summary]]:
    if not sources:
        return iter(())
    from fleet.agents.claude import transcript  # noqa: PLC0415 - 1 ms

    work = partial(summarise, skimming=unread >= transcript.SKIM_FROM)
    if unread < PARALLEL_FROM:
        return map(work, sources)
    import fleet.agents.claude.skim  # noqa: F401, PLC0415 - 25 ms, spent once before the workers fork

    return cores.spread(work, sources, lambda source: size(source["files"]))


def gather(sources: list[Source]) -> dict[str, Summary]:
    found: dict[str, Summary] = {}
    stale, unread = [], 0
    folders = {account: cache.folder(account) for account in {source["account"] for source in sources}}
    for source in sources:
        known, summary = cache.load(f"{folders[source['account']]}/{source['session']}") or ({}, None)
        if summary and known == source["files"]:
            found[source["session"]] = summary
        else:
            stale.append(source)
            unread += max(0, size(source["files"]) - size(known))
    start, shown = time.monotonic(), False
    for done, (session, summary) in enumerate(summarise_all(stale, unread), 1):
        found[session] = summary
        if time.monotonic() - start > 0.25 and sys.stderr.isatty():
            print(f"\rReading transcripts: {done} of {len(stale)}", end="", file=sys.stderr, flush=True)
            shown = True
    if shown:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    return found
