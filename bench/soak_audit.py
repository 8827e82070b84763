"""Judge a soak's night from the API's log, the transcripts and the process table, never from fleet's own word."""

import json
import re
from collections import Counter

from lab import alive, parse

from fleet.system import times

RESUME, CYCLE = "Continue the task", "An independent check"
READING = 15  # seconds from a quota reading to the request that it allowed, on a loaded machine


def story(session, reserve_end):
    """A transcript as a list of (kind, text): prompt, queued, reply, end, error."""
    steps, prompted = [], 0
    for record in session.transcript():
        message = record.get("message", {})
        if record.get("operation") == "enqueue":
            steps.append(("queued", record.get("content", "")))
        elif record["type"] == "user" and record.get("origin", {}).get("kind") == "human":
            step, at = ("prompt", message["content"]), times.epoch(record["timestamp"])
            # Paused before any output, a prompt leaves the conversation, and has to come again after the reserve.
            if not (steps[-1:] == [step] and prompted < reserve_end < at):
                steps.append(step)
            prompted = at
        elif record.get("isApiErrorMessage"):
            steps.append(("error", message["content"][0]["text"]))
        elif record["type"] == "assistant" and message["model"] != "<synthetic>":
            steps.append(("end" if message["stop_reason"] == "end_turn" else "reply", message["id"]))
        elif record["type"] == "user" and re.search("Stop hook feedback|auto-continuation", json.dumps(record)):
            steps.append(("reply", None))
    return steps


def prompts_and_jobs(night, stories):
    for name, token, *_ in night.scheduled:
        steps = stories[name]
        count = max(sum(token in text for kind, text in steps if kind == way) for way in ("prompt", "queued"))
        night.counts["scheduled prompts delivered"] += count == 1
        if count != 1:
            yield f"{token} arrived {count} times"
    for name, steps in stories.items():
        said = [text for kind, text in steps if kind in ("prompt", "queued")]
        yield from (
            f"{token} went to {name}"
            for token in re.findall(r"s\d\d(?=\.(?:job|typed))", " ".join(said))
            if token != name
        )
        yield from (f"{name} was sent a draft: {text}" for text in said if "unsent-" in text)
        if (order := re.findall(r"\.job(\d)$", "\n".join(said), re.M)) != sorted(order):
            yield f"{name} got its prompts in the order {order}"
        for (before, _), (kind, text) in zip(steps, steps[1:], strict=False):
            if kind in ("prompt", "queued") and text.startswith(RESUME):
                night.counts["resumes"] += 1
                if before == "end":
                    yield f"{name} was resumed though its turn had ended"
        if steps and steps[-1][0] == "error" and name not in night.exited:
            yield f"{name} was left at: {steps[-1][1]}"


def driven_goals(night, stories):
    """Each verdict of progress gets one cycle at most, and each goal is seen through."""
    judged = [request["prompt"] for request in night.lab.requests() if request["structured"]]
    for name in "s16", "s17", "s18", "s19":
        steps = stories[name]
        for (before, _), (kind, text) in zip(steps, steps[1:], strict=False):
            if kind in ("prompt", "queued") and text.startswith(CYCLE):
                night.counts["cycles"] += 1
                if before != "end":
                    yield f"{name} got a cycle though its turn had not ended"
        if steps[-1][0] != "end":
            yield f"{name} was left in the middle of a turn"
        if not any(f"goal-{name}" in prompt for prompt in judged):
            yield f"{name} was never judged"
        night.counts["driven turns paused"] += (
            "paused, as" in night.lab.run("fleet-log", night.sessions[name].id).stdout
        )
    met = "kills a driven turn", "driven denials", "driven turns paused"
    yield from (f"the night was too calm: no {what}" for what in met if not night.counts[what])


def approvals_and_reserve(night):
    done = {path.name for path in night.lab.project.glob("asked-*")}
    yield from (f"{name} was approved by no person" for name in done - night.approved)
    begin, end = night.reserve
    firsts = {}
    for request in night.lab.requests():
        firsts.setdefault((request["session"], request["prompt"]), request["at"])
    for (_, prompt), at in firsts.items():
        if begin + READING < at < end and re.search(rf"\.job|{RESUME}|{CYCLE}", prompt):
            yield f"a start inside the reserve: {prompt[:40]}"


def processes(night):
    yield from (f"two writers on {session}" for session in night.two_writers)
    yield from ["a draft was lost"] * night.counts["drafts lost"]
    for entry in night.lab.registry():
        if alive(entry["pid"]) and entry["name"] not in night.reopened:
            yield f"fleet's process for {entry['name']} is still there"
    for word in "fleet-hook", "--wake", "fleet-helper", "fleet.cmds.step", "fleet-reap", "240":
        yield from (f"left behind: {process.cmdline()}" for process in night.lab.processes(word))
    # Faults in the store are what the night is made of, and a hook has to log those.
    yield from (
        log[-600:]
        for log in night.lab.faults()
        if set(re.findall(r"(?m)^[\w.]+Error", log)) - {"fleet.store.database.StoreError"}
    )


def report(night, stories):
    page = {session["id"]: session for session in parse(night.lab.run("fleet-report", "--json").stdout)}
    for name, session in night.sessions.items():
        told = page[session.id]
        replies = {text for kind, text in stories[name] if kind in ("reply", "end") and text}
        cut_short = {r["message"]["id"] for r in session.transcript() if r.get("isAbortedMidStream")}  # one token
        denials = sum(
            "Nobody is here" in json.dumps(r.get("message")) for r in session.transcript() if "toolUseResult" in r
        )
        night.counts["denials"] += denials
        night.counts["driven denials"] += denials if told["goal"] else 0
        if told["goal"] and told["state"] not in ("done", "drift", "halted"):
            yield f"the goal of {name} was left {told['state']}: {told['report']['why']}"
        night.counts[f"goals {told['state']}"] += bool(told["goal"])
        claims = {
            "tokens": (told["output_tokens"], 25 * len(replies - cut_short) + len(cut_short)),
            "process": (bool(told["process"]), any(alive(entry["pid"]) for entry in session.entries())),
            "denials": (len(told["report"]["denied"]), denials),
            "done": (
                told["state"] == "done" and (name == "s19" or not (night.lab.project / f"goal-{name}").exists()),
                False,
            ),
        }
        yield from (
            f"the report has {what} {ours} for {name}, not {real}"
            for what, (ours, real) in claims.items()
            if ours != real
        )


def audit(night):
    stories = {name: story(session, night.reserve[1]) for name, session in night.sessions.items()}
    night.counts["API requests"] = len(night.lab.requests())
    faults = [
        *prompts_and_jobs(night, stories),
        *approvals_and_reserve(night),
        *processes(night),
        *report(night, stories),
        *driven_goals(night, stories),
    ]
    night.counts = +Counter(night.counts)
    for name in sorted({name for fault in faults for name in re.findall(r"\bs\d\d\b", fault)}):
        print(name, [(kind, text if kind in ("prompt", "queued") else "") for kind, text in stories[name]])
        print(night.lab.sh(f"fleet-log {night.sessions[name].id} | jq -r '[.at[11:], .action, .detail[:130]] | @tsv'"))
    return faults
