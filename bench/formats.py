"""fleet-fmt on 10,000 records of each kind, beside `jq -c .` on the same file."""

import json
import random
import time
import uuid

from lab import Lab
from measure import medians, ratio, timed

from fleet.system.times import iso

COUNT = 10_000
SENTENCE = "the test fails because `parse` drops a line so I changed its loop and ran all checks"
ENGLISH = [*SENTENCE.split(), "again.\n\n"]
LEFT_OUT = ("demo", "backlog", "state", "reason", "since")
WORLD = ["テスト", "が失敗", "修正しました。", "naïve", "größer", "проверка", "—", "✅", "`parse`", "and", "\n\n"]


def prose(rng, words, length):
    """Of any length up to that one, at which a scan cuts it."""
    return " ".join(rng.choices(words, k=rng.randint(5, length // 4)))[:length]


def sessions(lab, words, live):
    """The demo's sessions, each with an id, a name, texts and times of its own."""
    rng, now = random.Random(1), time.time()
    kinds = [one for one in lab.records("fleet-demo") if bool(one["process"]) == live]
    for number in range(COUNT):
        one, session = rng.choice(kinds), str(uuid.UUID(int=rng.getrandbits(128)))
        active, project = iso(now - rng.uniform(0, 86400)), f"project{rng.randrange(40)}"
        yield {key: value for key, value in one.items() if key not in LEFT_OUT} | {
            "id": session,
            "name": f"{project}-{number:x}",
            "title": prose(rng, words, 60),
            "cwd": f"/home/dev/src/{project}",
            "branch": f"topic-{rng.randrange(500)}",
            "account": "/home/dev/.claude",
            "transcript": f"/home/dev/.claude/projects/-home-dev-src-{project}/{session}.jsonl",
            "last_prompt": prose(rng, words, 300),
            "last_reply": prose(rng, words, 500),
            "last_activity": active,
            "output_tokens": rng.randrange(900_000),
            "process": one["process"] and one["process"] | {"pid": number + 2, "since": active},
            "tmux": one["tmux"] and {"session": project, "window": "claude", "index": rng.randrange(20)},
        }


def other_kinds(lab):
    rng, now = random.Random(2), time.time()
    tasks = [task for one in lab.records("fleet-demo") for task in one.get("backlog", [])]

    def common():
        session, action = str(uuid.UUID(int=rng.getrandbits(128))), rng.choice(["send", "approve", "resume"])
        return {"id": session, "action": action, "ok": rng.random() < 0.9, "detail": prose(rng, ENGLISH, 160)}

    yield "events", [{"at": iso(now - 9 * number), "actor": "auto"} | common() for number in range(COUNT)]
    yield "results", [common() | {"via": "tmux", "hint": None} for _ in range(COUNT)]
    yield "tasks", [rng.choice(tasks) | {"name": f"task-{n}", "reason": prose(rng, ENGLISH, 160)} for n in range(COUNT)]


def cases(lab):
    """A name, the records, and fleet-fmt's options."""
    for language, words in ("", ENGLISH), (", not ASCII", WORLD):
        live, dead = (lab.records("fleet-state", stdin=list(sessions(lab, words, lives))) for lives in (True, False))
        yield f"live sessions{language}", live, ""
        yield f"dead sessions{language}", dead, ""
        yield f"dead sessions with --all{language}", dead, "--all"
    yield from ((name, records, "") for name, records in other_kinds(lab))


def main():
    with Lab() as lab:
        path = lab.tmp / "records"
        for name, records, options in cases(lab):
            path.write_text("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records), encoding="utf-8")
            ours, peer = timed(lab, f"fleet-fmt {options} < {path}"), timed(lab, f"jq -c . < {path}")
            ratio(f"fleet-fmt on {name}, against jq", *medians(7, ours, peer), 1)
