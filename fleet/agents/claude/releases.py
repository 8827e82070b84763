"""Which releases of Claude Code fleet acts on."""

from fleet.agents.claude import NAME
from fleet.agents.claude.messages import version
from fleet.system.errors import FleetError

# The oldest that passes the tests. In 2.1.257, a draft is sent with the prompt, and a new dialog takes its keys.
OLDEST, NEWEST_TESTED = "2.1.286", "2.1.358"
UPDATE = "claude update"


def is_too_old(release: str | None) -> bool:
    return () < version(release) < version(OLDEST)


def is_untested(release: str) -> bool:
    return version(release) > version(NEWEST_TESTED)


def hides_answers(release: str | None) -> bool:
    """Whether its transcript does not say that a request was answered at its dialog."""
    return () < version(release) < (2, 1, 299)


def hides_drafts(release: str | None) -> bool:
    """Whether its dialogs cover a draft, where later ones stand above it."""
    return () < version(release) < (2, 1, 345)


def check(release: str | None) -> None:
    if is_too_old(release):
        raise FleetError(f"it runs {NAME} {release}, and fleet cannot type safely before {OLDEST}", UPDATE)
