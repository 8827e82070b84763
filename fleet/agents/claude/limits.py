"""What kind of failure an API error is, and when a usage limit ends."""

from __future__ import annotations

import re

from fleet import TYPE_CHECKING, Json

if TYPE_CHECKING:
    from fleet.model.failure import Failure, FailureKind

AUTO_CONTINUE = 100  # it fires within this many seconds of the reset
NOT_USAGE = r"not your usage limit|context (limit|window)|limit unavailable|token limit|request limit"
USAGE = (
    r"(hit|reached|exceeded) (your|the|its) [^.·\n]{0,60}(?<!rate )(limit|cap|budget)"
    r"|(?<!rate )(limit|cap) (has been |was )?reached|out of (extra )?(usage|credits)|usage limit"
)
TRANSIENT = (
    r"overload|high (load|demand)|rate.?limit|temporar|timed? ?out|connect|network|socket|fetch failed"
    r"|internal server|server error|unavailable|bad gateway|mid-(response|stream)|terminated|stalled"
    r"|no response|stopped arriving|upstreams failed|went to sleep|try again|\bE(PIPE|NOTFOUND|AI_AGAIN)"
)
FATAL = r"/login|credit balance|certificate|usage policy"
# Whatever their status, and though they end in "try again".
LASTING = r"(conversation|prompt|input)( is| was)? too long|too large|unable to resize|usage credits required"
FATAL_CODES = ("model_not_found", "authentication_failed", "billing_error", "invalid_request", "oauth_org_not_allowed")


def kind_of(text: str, code: object = None, status: object = None) -> FailureKind:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.I))

    if (says(USAGE) or says(r"limit.*\bresets\b")) and not says(NOT_USAGE):
        return "usage"
    if says(LASTING):
        return "fatal"
    if not isinstance(status, int):
        quoted = re.search(r"(?:error|rejected|status)\W{1,4}([45]\d\d)\b", text, re.I)
        status = int(quoted[1]) if quoted else 0
    if status in (408, 409, 429) or status >= 500:
        return "transient"
    if status or code in FATAL_CODES or says(FATAL):
        return "fatal"
    return "transient" if code in ("server_error", "rate_limit", "overloaded") or says(TRANSIENT) else "fatal"


def reset_of(text: str, at: float, quota: Json) -> float | None:
    stated = quota.get("resetsAt")
    if isinstance(stated, int | float) and 0 < stated < 1e11:
        return int(stated)
    from fleet.agents.claude import resets  # noqa: PLC0415 - 21 ms, for dateutil

    return resets.reset_time(text, at)


def failure(error: Json) -> Failure:
    """From the error that ended a turn, as a transcript's digest has it."""
    text, quota = " ".join(error["text"].split()), error["quota"]
    usage = error["usage"] or quota.get("status") == "rejected"
    kind = "usage" if usage else kind_of(text, error["code"], error["status"])
    window = str(quota.get("rateLimitType"))
    return {
        "kind": kind,
        "message": error["text"],
        "at": error["at"],
        "resets_at": reset_of(text, error["at"], quota) if kind == "usage" else None,
        "scripted": error["scripted"],
        "one_model": any(model in window for model in ("opus", "sonnet", "fable")),
    }


def failure_in(text: str, at: float, quota: Json | None = None) -> Failure:
    """From what a model call of fleet's own printed."""
    error = {"text": text[:2000], "at": at, "code": None, "status": None, "usage": False, "scripted": False}
    return failure(error | {"quota": quota or {}})


def lacks_login(text: str) -> bool:
    return "Not logged in" in text
