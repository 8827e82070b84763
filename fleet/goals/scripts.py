"""The files that a goal's checks are made of, beyond those that any project has: their scripts and settings."""

import os
import re
from collections.abc import Iterator

from fleet.system import files

WORD = r"[\w./@+-]+"
NAMED_AS_A_CHECK = r"(?i)(^|[/._-])(tests?|checks?|verify|lint|ci)([/._-]|$)"
SHELL_SCRIPT = r"(^|/)[^./]+(\.(ba)?sh)?$"
# A command, unless what it prints is searched: then it is what the check is about.
COMMAND = rf"""(?m)(?:^|&&|;|": *")[ \t@]*(?:\w+=\S* +)*(?:(?:ba|z|da)?sh +(?:-\w+ +)*|source +|\. +)?({WORD})"""
COMMAND += r"(?![\w./@+-]|[^\n;&]*\| *(?:e?grep|diff|cmp)\b)"
INTERPRETED = rf"\b(?:python[\d.]*|node|ruby|perl|(?:ba|z|da)?sh) +(?:-\w+ +)*({WORD})"
OPTION = r"(?:--(?:config(?:-file)?|rcfile|require|import)[ =]|\bmake +-f +"
OPTION += r"|(?m:^-?include +)|\s-c +(?=\S+\.(?:ini|cfg|toml|[jt]s)))"
OPTION += f"({WORD})"
SETTING = r"""\b(?:setupFiles\w*|globalSetup|testEnvironment|testRunner)["']? *: *(\[[^\]]*\]|\S+)"""
# Files that a runner reads by itself, and which may name others.
READ_BY = {
    "make": "Makefile makefile GNUmakefile",
    "just": "justfile Justfile",
    "tox": "tox.ini",
    "npm|npx|yarn|pnpm|bun|jest|vitest": "package.json "
    + " ".join(
        f"{name}.config.{suffix}"
        for name in ("jest", "vitest", "vite")
        for suffix in ("js", "cjs", "mjs", "ts", "mts", "json")
    ),
}


def named_in(text: str, is_check: bool) -> Iterator[str]:
    """In a check, each shell script that it runs. In a file, which may do other things too, those named as checks."""
    for word in re.findall(COMMAND, text):
        if re.search(NAMED_AS_A_CHECK, word) or (is_check and re.search(SHELL_SCRIPT, word)):
            yield word
    yield from (word for word in re.findall(INTERPRETED, text) if re.search(NAMED_AS_A_CHECK, word))
    yield from re.findall(OPTION, text)
    for value in re.findall(SETTING, text):
        yield from re.findall(WORD, value.replace("<rootDir>/", ""))


def read_by(text: str) -> Iterator[str]:
    for programs, names in READ_BY.items():
        if re.search(rf"\b({programs})\b", text):
            yield from names.split()


def folders_of(text: str, cwd: str) -> list[str]:
    """Those that commands may run in."""
    entered = re.findall(rf"(?:\bcd|\s-C) +({WORD})", text)
    return [cwd, *(os.path.normpath(os.path.join(cwd, folder)) for folder in entered)]


def of(checks: list[str], cwd: str, old_texts: dict[str, str]) -> set[str]:
    """Their paths. `old_texts` has those that have changed since the goal began, as they were."""
    found: set[str] = set()
    seen: set[str] = set()
    texts = [(check, True) for check in checks]
    while texts:
        text, is_check = texts.pop()
        folders = folders_of(text, cwd)
        named = {
            os.path.normpath(os.path.join(folder, word)) for folder in folders for word in named_in(text, is_check)
        }
        found |= named
        for path in {
            *named,
            *(os.path.normpath(f"{folder}/{name}") for folder in folders for name in read_by(text)),
        } - seen:
            seen.add(path)
            if path in old_texts:
                texts.append((old_texts[path], False))
            elif os.path.isfile(path) and os.path.getsize(path) < files.LARGE:
                texts.append((files.read(path), False))
    return found
