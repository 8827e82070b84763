"""An account's quota, as a line."""

from __future__ import annotations

from fleet import TYPE_CHECKING
from fleet.agents.claude import accounts
from fleet.system import text, times

if TYPE_CHECKING:
    from fleet.model.quota import QuotaRecord, WindowRecord


def window_text(name: str, window: WindowRecord, now: float) -> str:
    reset = times.epoch(window["resets_at"])
    return f"{name} {window['used']:.0f}% until {times.clock(reset, now)}" if reset > now else f"{name} reset"


def line(reading: QuotaRecord, named: bool, now: float) -> str:
    whose = ["Quota"]
    if host := reading.get("host"):
        whose.append(host)
    if named:
        whose.append(accounts.label(reading["account"]))
    windows = {"5h": reading["five_hour"], "week": reading["seven_day"]}
    figures = ", ".join(window_text(name, window, now) for name, window in windows.items() if window)
    age = times.span(now - times.epoch(reading["at"]))
    return text.line(f"{' '.join(whose)}: {figures or 'no figures'} ({age} ago)")
