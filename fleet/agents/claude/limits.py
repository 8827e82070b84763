"""What kind of failure an API error is, and when a usage limit ends."""

import re

from fleet import Json
from fleet.system import times

NOT_USAGE = r"not your usage limit|context (limit|window)|limit unavailable|token limit|request limit"
USAGE = (
    r"(hit|reached|exceeded) (your|the|its) [^.·\n]{0,60}(?<!rate )(limit|cap|budget)"
    r"|(?<!rate )(limit|cap) (has been |was )?reached|out of (extra )?(usage|credits)|usage limit"
)
TRANSIENT = (
    r"overload|high (load|demand)|rate.?limit|temporar|timed? ?out|connect|network|socket|fetch failed"
    r"|internal server|server error|unavailable|bad gateway|mid-(response|stream)|terminated|stalled"
    r"|no response|went to sleep|try again|\bE(PIPE|NOTFOUND|AI_AGAIN)"
)
FATAL = r"/login|credit balance|certificate|usage policy"
FATAL_CODES = ("authentication_failed", "billing_error", "invalid_request", "oauth_org_not_allowed")


def kind_of(text: str, code: object = None, status: object = None) -> str:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.I))

    if (says(USAGE) or says(r"limit.*\bresets\b")) and not says(NOT_USAGE):
        return "usage"
    if not isinstance(status, int):
        quoted = re.search(r"(?:error|rejected|status)\W{1,4}([45]\d\d)\b", text, re.I)
        status = int(quoted[1]) if quoted else 0
    if status in (408, 409, 429) or status >= 500:
        return "transient"
    if status or code in FATAL_CODES or says(FATAL):
        return "fatal"
    return "transient" if code in ("server_error", "rate_limit", "overloaded") or says(TRANSIENT) else "fatal"


def error_from(text: str, at: float, quota: Json | None = None) -> Json:
    """An error as a transcript's digest has it, for one that came another way."""
    return {"text": text[:2000], "at": at, "code": None, "status": None, "usage": False, "quota": quota or {}}


def failure(error: Json) -> Json:
    """A session's `failure`, from the error that ended its turn."""
    text, quota, resets = " ".join(error["text"].split()), error["quota"], None
    usage = error["usage"] or quota.get("status") == "rejected"
    kind = "usage" if usage else kind_of(text, error["code"], error["status"])
    if kind == "usage":
        resets = quota.get("resetsAt")
        if not isinstance(resets, int | float) or not 0 < resets < 1e11:
            from fleet.agents.claude import resets as prose

            resets = prose.reset_time(text, error["at"])
    return {
        "kind": kind,
        "message": error["text"],
        "at": times.iso(error["at"]),
        "resets_at": times.iso(resets),
    }
