"""Is a person present? Every answer to that is here.

The agent records fleet's input as the person's. So fleet commits an intent first, and input that no
intent explains is the person's own. Any sign of a person ends an unattended run. What else it ends:

    kind       cancels a resume or a cycle    ends the driving
    typed      yes                            yes
    ended      yes                            yes
    sent       yes                            no
    attached   no                             yes
    present    no                             no
"""

from __future__ import annotations

from fleet import TYPE_CHECKING

if TYPE_CHECKING:
    from fleet.model.facts import Facts
    from fleet.model.presence import InputKind, Intent, Sign, SignKind

PROMPT_LIFETIME, KEY_LIFETIME = 600, 20  # seconds after which an intent that has not shown never will
# How far apart two readings of one input's time can be, in seconds.
HOOK_SLACK, TRANSCRIPT_SLACK = 0.5, 60
PROMPTED = "you sent a new prompt"


def cancels_jobs(kind: SignKind) -> bool:
    return kind not in ("attached", "present")


def ends_driving(kind: SignKind) -> bool:
    return kind not in ("sent", "present")


def is_prompt(kind: SignKind) -> bool:
    return kind in ("typed", "sent")


def why_driving_ended(sign: Sign) -> str:
    words: dict[SignKind, str] = {"typed": "you typed into it", "attached": "you attached to it"}
    return words.get(sign["kind"], sign["what"])


def intent_behind(
    intents: list[Intent], kind: InputKind, at: float, fingerprint: str | None = None, slack: float = HOOK_SLACK
) -> Intent | None:
    """The newest intent that explains some input. Once seen, an intent explains no other."""
    lifetime = PROMPT_LIFETIME if kind == "prompt" else KEY_LIFETIME
    for intent in reversed(intents):
        same = intent["kind"] == kind and fingerprint in (None, intent["fingerprint"])
        timely = intent["at"] - 0.01 <= at <= intent["at"] + lifetime
        unused = intent["seen"] is None or abs(intent["seen"] - at) < slack
        if same and timely and unused:
            return intent
    return None


def prompt_sign(intent: Intent | None, at: float, starts_session: bool) -> Sign | None:
    """What a prompt says of the person, given the intent behind it."""
    if intent and intent["actor"] == "auto":
        return None
    return {"kind": "sent" if intent or starts_session else "typed", "at": at, "what": PROMPTED}


def key_sign(intents: list[Intent], at: float, what: str) -> Sign | None:
    intent = intent_behind(intents, "key", at, slack=TRANSCRIPT_SLACK)
    if intent and intent["actor"] == "auto":
        return None
    return {"kind": "sent" if intent else "ended", "at": at, "what": what}


def last_prompt(facts: Facts, intents: list[Intent]) -> Sign | None:
    """The transcript's last prompt, if it was the person's."""
    transcript = facts["transcript"]
    if not (at := transcript["prompted"]):
        return None
    intent = intent_behind(intents, "prompt", at, transcript["prompt_fingerprint"], TRANSCRIPT_SLACK)
    return prompt_sign(intent, at, starts_session=at == transcript["first_prompted"])


def signs(facts: Facts, intents: list[Intent]) -> list[Sign]:
    """The newest sign of each sort, oldest first. Hooks see some, and only the transcript shows others."""
    transcript, noted = facts["transcript"], facts["notes"]["presence"]
    found = [last_prompt(facts, intents)]
    if noted:
        found.append(noted["sign"])
    if transcript["interrupted"]:
        found.append(key_sign(intents, transcript["interrupted"], "you stopped its turn"))
    auto_continue = transcript["auto_continue"]
    if auto_continue and auto_continue["event"] == "cancelled":
        found.append(key_sign(intents, auto_continue["at"], "you cancelled the auto-continue"))
    return sorted((sign for sign in found if sign), key=lambda sign: sign["at"])


def last_sign(facts: Facts, intents: list[Intent]) -> Sign | None:
    found = signs(facts, intents)
    return found[-1] if found else None


def prompted_at(facts: Facts, intents: list[Intent]) -> float:
    """When the person last sent a prompt."""
    noted, last = facts["notes"]["presence"], last_prompt(facts, intents)
    return max(noted["prompted"] if noted else 0, last["at"] if last else 0)


def last_answer(facts: Facts, intents: list[Intent]) -> Sign | None:
    """At a dialog in the session's own pane, unless that was fleet's Esc."""
    at = facts["transcript"]["answered"]
    sign = key_sign(intents, at, "you answered a request") if at else None
    return {**sign, "kind": "present"} if sign else None


def return_to_run(facts: Facts, intents: list[Intent]) -> Sign | None:
    """The sign that ends a run which still counts as unattended."""
    run = facts["notes"]["run"]
    if not run or run["back"]:
        return None
    found = last_sign(facts, intents), last_answer(facts, intents)
    return next((sign for sign in found if sign and sign["at"] > run["latest"]), None)


def take_over(facts: Facts, intents: list[Intent]) -> Sign | None:
    """The sign that ends the driving of a goal which still counts as driven."""
    goal = facts["notes"]["goal"]
    if not goal or not goal["drive"]:
        return None
    later = [sign for sign in signs(facts, intents) if sign["at"] > goal["drive_since"]]
    return next((sign for sign in later if ends_driving(sign["kind"])), None)
