"""A run's ledger: the agent's own account of it, and apart from that what fleet saw."""

import os
import re
import time
from contextlib import suppress

from fleet import Json
from fleet.store import database as store
from fleet.system import text

SECTIONS = ("Done", "Next", "Blocked")
HEADING = r"(?im)^ {0,3}(?:#{1,6} *|(?=\*\*))\**(done|next|blocked)(?: steps)?[:* ]*\r?$"
REMINDER = (
    "Nobody is watching this session. End your last message of the turn with the three sections "
    '"## Done", "## Next" and "## Blocked", each a short list or "Nothing". '
    "They are copied into the ledger that the user reads on coming back, so write no file for it."
)
MOST = 20_000  # characters of the agent's report, and a tenth of that in lines of each list


def sections(message: str) -> dict[str, str]:
    _, *parts = re.split(HEADING, message)
    return {name.capitalize(): body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}


def complete(message: str) -> bool:
    return len(sections(message)) == len(SECTIONS)


def path_of(session: str, run: Json) -> str:
    return f"{run['cwd']}/.fleet/HANDOFF-{session[:8]}.md"


def stamp(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at))


def listing(title: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - 50} more"] if len(items) > 50 else []
    return [f"- {title}:{'' if items else ' none'}", *(f"  - {text.line(item)[:300]}" for item in items[:50] + more)]


def render(session: str, run: Json, report: Json) -> str:
    # The agent's own headings are escaped, so that it cannot write fleet's part.
    said = {name: re.sub(r"(?m)^( {0,3})#", r"\1\\#", body) for name, body in sections(report.get("said", "")).items()}
    out = [f"# Handoff: {text.line(run['name'] or session[:8])}", ""]
    out += [f"- Status: {'finished' if run['finished'] else 'running'}", f"- Last update: {stamp(report['at'])}"]
    out += [f"- Session: {session}", "", "The three sections are the agent's own claims. Verify them."]
    for name in SECTIONS:
        out += ["", f"## {name}", "", said.get(name) or "(not reported)"]
    if report.get("said") and len(said) < len(SECTIONS):
        out += ["", "## Last reply", "", *(f"> {line}" for line in report["said"].splitlines())]
    out += ["", "## Recorded by fleet", "", *(f"- {stamp(at)}: {text.line(why)}" for at, why in run["starts"])]
    out += [f"- {stamp(run['finished'])}: ended: {text.line(run['why'])}"] if run["finished"] else []
    out += listing("Commits", report["commits"]) + listing("Changed files, uncommitted ones included", report["files"])
    return text.visible("\n".join(out + listing("Denied requests", run["denied"]))) + "\n"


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


def write(session: str, said: str | None = None) -> None:
    """Bring the ledger up to date. The store has it even where the file cannot be written."""
    from fleet.git import commands as git

    run = store.get(session, "run")
    commits, files = git.since(run["cwd"], run["head"])
    files = [name for name in files if touched(os.path.join(run["cwd"], name), run["since"])]
    with store.Transaction():
        report = (store.get(session, "report") or {}) | {"at": time.time(), "commits": commits, "files": files[:1000]}
        report |= {} if said is None else {"said": said[-MOST:]}
        store.put(session, "report", report)
        try:
            save(path_of(session, run), render(session, store.get(session, "run"), report))
        except OSError as error:
            store.log(session, "auto", "ledger", f"not written to {path_of(session, run)}: {error.strerror}", False)
