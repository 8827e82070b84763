"""Each place where a person types a time or an amount has the one reader."""

import json
import time

import pytest
from judged import write

from fleet.backlog import lists
from fleet.setup import config
from fleet.system import times
from fleet.system.errors import Misuse


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["fleet-scan", "--since", "1M"], "minutes or months"),
        (["fleet-log", "--since", "05.01.2020"], "write 2020-01-05 or 2020-05-01"),
        (["fleet-wait", "x", "--timeout", "30"], "30 has no unit"),
        (["fleet-schedule", "x", "--at", "3am IST"], "IST is ambiguous"),
        (["fleet-schedule", "x", "--priority", "9" * 30], "is more than"),
        (["fleet-queue", "--goal", "g", "--at", "tomorrow at 9 sharp"], "'sharp' is not understood"),
        (["fleet-goal", "x", "--budget", "2.000"], "is ambiguous"),
    ],
)
def test_an_option_is_refused_with_its_cause(bare, argv, cause):
    assert cause in " ".join(bare.run(*argv, status=2).stderr.split())


def test_options(lab, claude):
    session = claude.id
    lab.run("fleet-goal", session, "--goal", "g", "--budget", "1.5M")
    lab.run("fleet-schedule", session, "--at", "Jan 5 2099 3am pst", "-m", "hello", "--priority", "-1k")
    job, budget = lab.one("fleet-jobs"), lab.one("fleet-scan", session)["goal"]["budget"]
    assert (budget, job["due"], job["priority"]) == (
        1_500_000,
        "2099-01-05T11:00:00Z",
        -1000,
    )
    assert lab.records("fleet-log", "--since", "yesterday") == lab.records("fleet-log") != []


def test_settings(bare, monkeypatch):
    toml = '[goal]\nbudget = "1.5M"\n[quota]\nmorning = 08:30:00\nreserve_weekly = "20%"\n[resume]\nfallback = "1M"\n'
    write(bare.home, {".config/fleet/config.toml": toml})
    monkeypatch.setenv("FLEET_RESUME_COMPACT_OVER", "150,000")
    settings, (fault,) = config.read()
    names = "goal.budget", "quota.morning", "quota.reserve_weekly", "resume.compact_over"
    assert [settings[name] for name in names] == [1_500_000, "08:30", 20, 150_000]
    assert "resume.fallback: '1M' is ambiguous" in fault


def test_a_list():
    (item,) = lists.read(json.dumps({"goal": "g", "budget": "2M", "max_cycles": 3.0, "at": "in an hour"}), "list")
    assert (item["terms"]["budget"], item["terms"]["max_cycles"]) == (2_000_000, 3)
    assert item["at"] == pytest.approx(time.time() + times.UNITS["h"], abs=60)
    with pytest.raises(Misuse, match="line 1: .*IST is ambiguous"):
        lists.read(json.dumps({"goal": "g", "at": "3am IST"}), "list")
