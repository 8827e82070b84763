"""fleet --help, the suggestions for a mistaken verb, and the man pages."""

import re
import sys

import pytest
from lab import BIN, ROOT
from test_package import COMMANDS

from fleet.setup import completion, verbs


def words(text):
    return " ".join(text.replace("`", "").split())


def test_every_command_is_a_verb_with_one_job():
    assert sorted([*completion.commands(), "fleet-helper"]) == sorted(COMMANDS)


def test_each_verb_has_one_line_which_begins_its_own_help(bare):
    overview = bare.run("fleet", "--help").stdout
    assert [line for line in overview.splitlines() if len(line) > 80] == []
    lines = dict(re.findall(r"(?m)^  ([a-z-]+)  +(.*)$", overview))
    assert list(lines) == verbs.ALL
    for verb, line in lines.items():
        own = bare.run("fleet", "help", verb).stdout
        assert own.startswith(f"Usage: fleet-{verb}")
        assert words(own.partition("\n\n")[2]).startswith(words(line) + "."), "its first sentence must fit one line"


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("sned", ["fleet send"]),
        ("aprove", ["fleet approve"]),
        ("shedule", ["fleet schedule"]),
        ("hlep", ["fleet help"]),
        ("Send", ["fleet send"]),
        ("fleet-kill", ["fleet kill"]),
        ("st", ["fleet state", "fleet stop"]),
        *((word, ["fleet"]) for word in ("ls", "list", "status")),
        ("resume", ["fleet attach", "fleet schedule"]),
        ("grep", ["fleet scan --grep"]),
        ("xyzzy", []),
    ],
)
def test_what_a_word_may_mean(word, meant):
    assert verbs.meant_by(word) == meant


def test_each_suggestion_can_be_typed():
    for line, others in verbs.OTHER_WORDS.items():
        assert not set(others.split()) & set(verbs.ALL)
        if line and not line.startswith("-"):
            verb, *options = line.split()
            assert verb in verbs.ALL
            assert all(option in completion.offers(["fleet", verb, "-"]) for option in options)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("fleet he", ["help"]),
        ("fleet help uni", ["uninstall"]),
        ("fleet sel", ["selftest"]),
        ("fleet --sin", ["--since"]),
        ("fleet uninstall --d", ["--dry-run"]),
        ("fleet-selftest tm", ["tmux"]),
        ("fleet sweep x", []),
    ],
)
def test_completions_of_verbs(typed, offered):
    assert completion.offers(typed.split()) == offered


@pytest.fixture
def man(bare):
    """Shows a page as the real man does."""
    folder = bare.tmp / "man/man1"
    folder.mkdir(parents=True)
    bare.run(BIN / "python", ROOT / "scripts/man_pages.py", folder, "1.2.3")
    strict = ["--warnings=w"] if sys.platform == "linux" else []  # which bare.run then finds on stderr
    return lambda name: re.sub(".\b", "", bare.run("man", *strict, name, env={"MANPATH": str(folder.parent)}).stdout)


def test_each_man_page_has_its_commands_options_and_examples_as_typed(bare, man):
    for name in "fleet", "fleet-queue", "fleet-watch", "fleet-pick", "fleet-hook":
        own, page = bare.run(name, "--help").stdout, man(name)
        assert re.search(rf"NAME\n +{name} [-−–] \w", page)
        assert set(re.findall(r"(?<!\S)--[a-z-]+\w", own)) <= set(re.findall(r"--[a-z-]+\w", page))
        for examples in re.findall(r"Example:\n((?: .*\n)+)", own):
            assert all(line.strip() in page for line in examples.splitlines())
    assert re.search(r"Steer\n.*\n? +spawn +Start a new session", man("fleet"))
    assert sorted(page.stem for page in bare.tmp.glob("man/man1/*.1")) == sorted(completion.commands())
