"""A run's ledger: the agent's own account of it, and apart from that what fleet saw."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

from fleet import TYPE_CHECKING
from fleet.store import database, events, runs
from fleet.system import paths, secrets, text

if TYPE_CHECKING:
    from fleet.model.run import Ledger, Run

SECTIONS = ("Done", "Next", "Blocked")
HEADING = r"(?im)^ {0,3}(?:#{1,6} *|(?=\*\*))\**(done|next|blocked)(?: steps)?[:* ]*\r?$"
REMINDER = (
    "Nobody is watching this session. End your last message of the turn with the three sections "
    '"## Done", "## Next" and "## Blocked", each a short list or "Nothing". '
    "They are copied into the ledger that the user reads on coming back, so write no file for it."
)
KEPT_WORDS, KEPT_FILES, SHOWN_ITEMS = 20_000, 1000, 50


def sections(message: str) -> dict[str, str]:
    _, *parts = re.split(HEADING, message)
    return {name.capitalize(): body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}


def complete(message: str) -> bool:
    return len(sections(message)) == len(SECTIONS)


def stamp(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at))


def listing(title: str, items: list[str]) -> list[str]:
    if not items:
        return [f"- {title}: none"]
    lines = [f"- {title}:", *(f"  - {text.line(item)[:300]}" for item in items[:SHOWN_ITEMS])]
    if len(items) > SHOWN_ITEMS:
        lines.append(f"  - and {len(items) - SHOWN_ITEMS} more")
    return lines


def claims(said: str) -> list[str]:
    """The agent's own headings are escaped, so that it cannot write fleet's part."""
    found, lines = sections(said), []
    for name in SECTIONS:
        body = re.sub(r"(?m)^( {0,3})#", r"\1\\#", found.get(name, ""))
        lines += ["", f"## {name}", "", body or "(not reported)"]
    if said and not complete(said):
        lines += ["", "## Last reply", "", *(f"> {line}" for line in said.splitlines())]
    return lines


def render(session: str, run: Run, ledger: Ledger) -> str:
    lines = [
        f"# Handoff: {text.line(run['name'] or session[:8])}",
        "",
        f"- Status: {'finished' if run['finished'] else 'running'}",
        f"- Last update: {stamp(ledger['at'])}",
        f"- Session: {session}",
        "",
        "The three sections are the agent's own claims. Verify them.",
        *claims(text.uncoloured(ledger["said"] or "")),
        "",
        "## Recorded by fleet",
        "",
        *(f"- {stamp(start['at'])}: {text.line(start['why'])}" for start in run["starts"]),
    ]
    if run["finished"]:
        lines.append(f"- {stamp(run['finished'])}: ended: {text.line(run['why'] or '')}")
    lines += listing("Commits", ledger["commits"])
    lines += listing("Changed files, uncommitted ones included", ledger["files"])
    lines += listing("Denied requests", run["denied"])
    return text.visible(secrets.mask("\n".join(lines))) + "\n"


def save(path: str, content: str) -> None:
    """Write inside `.fleet` itself: a repository may have planted a link as the folder or as a file."""
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path), 0o700)
    folder = os.open(os.path.dirname(path), os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for name, data in (".gitignore", "*\n"), (os.path.basename(path), content):
            draft = f".{os.urandom(6).hex()}.tmp"
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                file.write(data.encode(errors="replace"))
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        os.close(folder)


def touched(path: str, since: float) -> bool:
    """What was already uncommitted when the run began is not its work."""
    return not os.path.lexists(path) or os.lstat(path).st_ctime >= since


def head(cwd: str) -> str | None:
    from fleet.git import commands as git  # noqa: PLC0415 - 8 ms, for subprocess

    return git.head(cwd)


def write(session: str, said: str | None = None) -> None:
    """Bring the ledger up to date. The store has it even where the file cannot be written."""
    from fleet.git import commands as git  # noqa: PLC0415 - 8 ms, for subprocess

    run = runs.get(session)
    if not run:
        return
    commits, changed = git.since(run["cwd"], run["head"])
    files = [name for name in changed if touched(os.path.join(run["cwd"], name), run["since"])]
    with database.Transaction():
        before, run = runs.ledger(session), runs.get(session) or run
        if said is None and before:
            said = before["said"]
        ledger: Ledger = {
            "at": time.time(),
            "said": said and secrets.mask(said)[-KEPT_WORDS:],
            "commits": list(map(secrets.mask, commits)),
            "files": files[:KEPT_FILES],
        }
        runs.put_ledger(session, ledger)
        path = paths.ledger_file(run["cwd"], session)
        try:
            save(path, render(session, run, ledger))
        except OSError as error:
            events.log(session, "auto", "ledger", f"not written to {path}: {error.strerror}", ok=False)
