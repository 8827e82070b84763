"""Put the test settings of a file back as they were, and keep the rest of the agent's edit."""

import configparser
import io
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator

from fleet import Json
from fleet.system.errors import MALFORMED

PYPROJECT = "tool/pytest tool/coverage tool/tox tool/poe tool/taskipy tool/pdm/scripts tool/hatch/envs tool/pixi/tasks"
PYPROJECT += " project/entry-points/pytest11"
CARGO = "test package/autotests lib/test lib/doctest lib/harness profile/test workspace/default-members"
PACKAGE = "jest mocha ava tap c8 nyc vitest"
SETUP_SECTIONS = r"tool:pytest|pytest|coverage:.*|tox:.*|testenv.*|nosetests"
RUST_TEST = r"(?m)^#\[(cfg\((all\(.*)?(?<!not\()\btest\b.*\)|(\w+::)?test\b.*)\]"
VITE_TEST = r"""(?<![\w.])["']?test["']? *:"""
# What can hold a bracket that does not count: comments, strings and characters.
OPAQUE = r"""//[^\n]*|/\*(?s:.*?)\*/|r(#+)"(?s:.*?)"\1|"(?:\\(?s:.)|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'"""


def put_back(old: Json, new: Json, keys: list[str]) -> None:
    key, *deeper = keys
    if not deeper and key not in old:
        new.pop(key, None)
    elif not deeper:
        new[key] = old[key]
    elif key in old or key in new:
        put_back(old.get(key, {}), new.setdefault(key, {}), deeper)
        if not new[key] and key not in old:
            del new[key]


def toml(settings: str) -> Callable[[str, str], str]:
    def restore(old: str, new: str) -> str:
        before, after = tomllib.loads(old), tomllib.loads(new)
        for keys in settings.split():
            put_back(before, after, keys.split("/"))
        if after == tomllib.loads(new):
            return new
        if after == before:
            return old
        import tomli_w  # noqa: PLC0415 - 3 ms

        return tomli_w.dumps(after)

    return restore


def test_scripts(scripts: dict[str, str], checks: str) -> set[str]:
    """Those that are named as tests or by a check, with all that they run."""
    found = {name for name in scripts if re.match(r"(pre|post)?(test|spec|coverage)", name)}
    while True:
        words = set(re.findall(r"[\w:.-]+", " ".join([checks, *(scripts[name] for name in found)])))
        more = {name for name in scripts if {name, re.sub("^(pre|post)", "", name)} & words} - found
        if not more:
            return found
        found |= more


def package(old: str, new: str, checks: str) -> str:
    before, after = json.loads(old or "{}"), json.loads(new)
    scripts = test_scripts(after.get("scripts", {}) | before.get("scripts", {}), checks)
    for keys in [*([key] for key in PACKAGE.split()), *(["scripts", name] for name in scripts)]:
        put_back(before, after, keys)
    if after == json.loads(new):
        return new
    return old if old and after == before else json.dumps(after, indent=2, ensure_ascii=False) + "\n"


class Ini(configparser.RawConfigParser):
    def __init__(self, text: str = "") -> None:
        super().__init__(strict=False, default_section="")
        self.read_string(text)

    def optionxform(self, optionstr: str) -> str:
        return optionstr

    def as_dict(self) -> Json:
        return {name: dict(self[name]) for name in self.sections()}


def setup_cfg(old: str, new: str) -> str:
    before, after = Ini(old).as_dict(), Ini(new).as_dict()
    for name in {*before, *after}:
        if re.fullmatch(SETUP_SECTIONS, name):
            put_back(before, after, [name])
    if after == Ini(new).as_dict():
        return new
    merged, out = Ini(), io.StringIO()
    merged.read_dict(after)
    merged.write(out)
    return out.getvalue()


def blocks(text: str, opening: str) -> Iterator[str]:
    """Each from a match of `opening` to the brace that closes it, or to a semicolon."""
    end = 0
    while start := re.compile(opening).search(text, end):
        depth, end = 0, len(text)
        for token in re.compile(f"{OPAQUE}|[{{}};]").finditer(text, start.end()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth <= 0 and token[0] in ("}", ";"):
                end = token.end()
                break
        yield text[start.start() : end]


def rust(old: str, new: str) -> str:
    """Its unit tests stand beside the code."""
    before, after = list(blocks(old, RUST_TEST)), list(blocks(new, RUST_TEST))
    for block, original in zip(after, before, strict=False):
        new = new.replace(block, original, 1)
    for block in after[len(before) :]:
        new = re.sub(rf"\n*{re.escape(block)}", "", new, count=1)
    return "".join([new, *(f"\n{block}\n" for block in before[len(after) :])])


def vite(old: str, new: str) -> str:
    """It is a program, so it goes back whole."""
    return new if list(blocks(old, VITE_TEST)) == list(blocks(new, VITE_TEST)) else old


def maybe_unittest(old: str, new: str) -> str:
    """unittest loads every test*.py, which testing.py or testimonials.py need not be meant for."""
    return old if re.search(r"(?m)^class .*TestCase\b|^def (test|load_tests)", old or new) else new


def restored(path: str, old: str, new: str, checks: list[str]) -> str:
    """`new` itself if its test settings are those of `old`, and `old` if either cannot be read."""
    name = os.path.basename(path)
    by_name = {"pyproject.toml": toml(PYPROJECT), "Cargo.toml": toml(CARGO), "setup.cfg": setup_cfg}
    by_suffix = {".rs": rust, ".py": maybe_unittest}
    plain_old, plain_new = old.removeprefix("\ufeff"), new.removeprefix("\ufeff")
    try:
        if name == "package.json":
            result = package(plain_old, plain_new, " ".join(checks))
        else:
            result = (by_name.get(name) or by_suffix.get(os.path.splitext(name)[1], vite))(plain_old, plain_new)
    except (*MALFORMED, configparser.Error):
        return old
    return new if result == plain_new else result
