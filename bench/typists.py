"""1,000 sends, a third of them while a simulated person types in the same pane through a tmux client."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from lab import Lab, until
from measure import report
from sends import TEXTS, recorded

from fleet.agents.claude import prompts

SENDS, SESSIONS = 1000, 8
WORDS = [
    "do",
    "not",
    "drop",
    "the",
    "staging",
    "tables",
    "and",
    "keep",
    "2",
    "of",
    "their",
    "backups",
    "as",
    "they",
    "are",
]


def type_words(press, words, rate, delay):
    time.sleep(delay)
    for key in words:
        press(key)
        time.sleep(1 / rate)


def beside_a_person(lab, session, press, rng, text):
    """They start before the send or during it. Returns its result, and whether their keys were spared."""
    words = " ".join(rng.choices(WORDS, k=rng.choice([1, 2, 3, 12] if rng.random() < 0.3 else [1, 2]))) + "."
    lead = rng.choice([rng.uniform(0, 0.4), -rng.uniform(0, 0.35), -rng.uniform(0, 0.8)])
    person = threading.Thread(target=type_words, args=(press, words, rng.uniform(5, 15), max(0, -lead)))
    person.start()
    time.sleep(max(0, lead))
    result = lab.one("fleet-send", session.id, f"--message={text}", status=None)
    person.join()
    try:
        spared = until(lambda: session.box().split()[1:] == words.split(), 5)
    except AssertionError:
        spared = False
        print(f"Typed {words!r} beside {result}:\n{session.screen()}", flush=True)
    session.keys("C-e", *["BSpace"] * (len(words) + 2))
    until(lambda: "." not in session.box(), what=session.screen)
    return result, spared


def one_session(lab, number, session):
    """Half of the sessions get their keys past the client, as in a terminal that does not tell fleet of keys."""
    rng, sends = random.Random(number), []
    with session.attach() as keys:
        press = (lambda key: keys.write(key.encode())) if number % 2 else (lambda key: session.keys("-l", key))
        for count in range(SENDS // SESSIONS):
            text = rng.choice(TEXTS).format(f"<{number}:{count}>")
            if count % 3 == 0:
                result, spared = beside_a_person(lab, session, press, rng, text)
            else:
                result, spared = lab.one("fleet-send", session.id, f"--message={text}", status=None), None
            if not result["ok"] and "typing" not in result["detail"]:
                print(f"{result}:\n{session.screen()}", flush=True)
            sends.append((session, prompts.prepare(text), f"<{number}:{count}>", result, spared))
    session.status("idle")
    return sends


def main():
    with Lab() as lab, ThreadPoolExecutor(SESSIONS) as pool:
        lab.boot().install()
        sessions = [lab.start(f"s{number}") for number in range(SESSIONS)]
        done = pool.map(lambda pair: one_session(lab, *pair), enumerate(sessions))
        sends = [send for some in done for send in some]
        arrived = [(session, text) for session in sessions for text in recorded(session)]
        asked = [(request["session"], request["prompt"]) for request in lab.requests()]

    wrong = altered = doubled = astray = 0
    for session, text, mark, result, _ in sends:
        places = [(where, got) for where, got in arrived if mark in got]
        wrong += result["ok"] != bool(places)
        altered += any(got != text for _, got in places)
        doubled += len(places) > 1
        astray += any(where is not session for where, _ in places)
        astray += any(mark in prompt and where != session.id for where, prompt in asked)
    beside = [result["ok"] for *_, result, spared in sends if spared is not None]
    refused = {result["detail"] for *_, result, _ in sends if not result["ok"]}
    print(
        f"{len(sends)} sends: {sum(result['ok'] for *_, result, _ in sends)} delivered. Refusals: {refused or 'none'}"
    )
    print(f"{len(beside)} of them beside a person who types: {sum(beside)} delivered.")
    report("Drafts with a key lost or misplaced", sum(spared is False for *_, spared in sends), 0, "")
    report("Prompts altered", altered, 0, "")
    report("Prompts doubled", doubled, 0, "")
    report("Prompts astray, or made of a person's keys", astray + sum("<" not in text for _, text in arrived), 0, "")
    report("Wrong reports", wrong, 0, "")
