"""200 sends to real sessions in every condition, the time to a receipt, and the prompt hook."""

import json
import random
import statistics
import sys
import time

from lab import Lab, parse, until
from measure import medians, ratio, report, timed

TEXTS = [
    "plain {}",
    "!bang {}",
    "/clear {}",
    "-dash {}",
    "two\nlines {}",
    "é 漢字 {} \\",
    "{} " + "long " * 400,
    "1 {}",
]


def recorded(session):
    """Each text that Claude Code took as a prompt, once, whether at once or through its queue."""
    queued = [record["content"] for record in session.transcript() if record.get("operation") == "enqueue"]
    typed = [r["message"]["content"] for r in session.transcript() if r.get("promptSource") == "typed"]
    return queued + typed


def mixed(lab):
    rng = random.Random(1)
    sessions = {name: lab.start(name) for name in ("idle", "busy", "gated", "drafting", "racing")}
    sessions["busy"].ask("@slow 900", "run")
    gate = sessions["gated"].ask("@bash touch x", "gate")["gate"]
    sessions["drafting"].draft("half typed")
    reports = []
    for round_ in range(40):
        if sessions["racing"].record()["gate"]:
            lab.run("fleet-deny", "racing")
        sessions["racing"].status("idle")
        lab.run("fleet-send", "racing", "-m", f"@bash sleep {rng.uniform(0.1, 1.2):.2f};; @bash touch x")
        texts = {name: rng.choice(TEXTS).format(f"<{name}:{round_}>") for name in sessions}
        sends = {name: lab.popen(["fleet-send", name, f"--message={text}"]) for name, text in texts.items()}
        reports += [(name, texts[name], parse(send.communicate()[0])[0]["ok"]) for name, send in sends.items()]
        sessions["racing"].status("idle", "waiting")
    arrived = [(name, text) for name, session in sessions.items() for text in recorded(session)]
    found = [[(where, got) for where, got in arrived if text.strip() in got] for _, text, _ in reports]
    print(f"{len(reports)} sends: {sum(ok for *_, ok in reports)} delivered, the rest refused at a dialog.")
    pairs = list(zip(reports, found, strict=True))
    report("Wrong reports", sum(ok != bool(places) for (*_, ok), places in pairs), 0, "")
    report("Doubles", sum(len(places) > 1 for places in found), 0, "")
    report("Astray", sum(where != name for (name, *_), places in pairs for where, _ in places), 0, "")
    report(
        "Dialogs answered",
        (lab.project / "x").exists() + (sessions["gated"].record()["gate"]["id"] != gate["id"]),
        0,
        "",
    )
    report("Drafts lost", sessions["drafting"].box().split() != ["❯", "half", "typed"], 0, "")
    lab.run("fleet-kill", "busy", "gated", "drafting", "racing")
    return sessions["idle"]


def prompt_hook(lab, session="some-session"):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(lab.project), "prompt": "hi"}
    return timed(lab, "fleet-hook", json.dumps(payload))


def main():
    with Lab() as lab:
        idle = mixed(lab.boot().install())
        waits = []
        for _ in range(15):
            until(lambda: time.time() > idle.entries()[0]["statusUpdatedAt"] / 1000 + 0.3)
            waits.append(timed(lab, "fleet-send idle -m hi")())
            idle.status("idle")
        report("A send to an idle session, start to receipt", statistics.median(waits), 0.5, " s")
        python = timed(lab, f"'{sys.executable}' -c 'import sqlite3, json'")
        ratio("fleet-hook on a prompt, against importing sqlite3, json", *medians(60, prompt_hook(lab), python), 1.5)
