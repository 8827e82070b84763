"""Which files are tests, and which steer them."""

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

from fleet.system import files

Role = Literal["test", "steering", "manifest"]


class Layout(NamedTuple):
    """Each is a list of file names, with one `*` at most. `name/` is all in such a folder, and `{js}` a suffix."""

    tests: str
    steering: str  # files that say which tests run, and how
    manifests: str  # files of which only a part does, or is a test: see manifests.py


LAYOUTS = {
    "any": Layout(
        "test/ tests/ spec/ __tests__/ test.sh tests.sh test-*.sh test_*.sh *-test.sh *_test.sh",
        "Makefile makefile GNUmakefile *.mk justfile Justfile .justfile run-test* run_test* runtests*",
        "",
    ),
    "pytest": Layout(
        "test_*.py *_test.py",
        "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc"
        " sitecustomize.py usercustomize.py *.pth",
        "pyproject.toml setup.cfg",
    ),
    "unittest": Layout("tests.py", "", "test*.py"),
    "node": Layout(
        "*.test.{js} *-test.{js} *_test.{js} test-*.{js} test.{js}", ".npmrc node.config.json", "package.json"
    ),
    "jest": Layout(
        "*.spec.{js} __snapshots__/ *.snap",
        "jest.config.* jest.setup.* jest-setup.* setupTests.* __mocks__/ .mocharc.* .nycrc* .c8rc* ava.config.*",
        "",
    ),
    "vitest": Layout("*.test-d.ts", "vitest.*", "vite.config.*"),
    "go": Layout("*_test.go testdata/", "go.work", ""),
    "cargo": Layout("tests.rs", ".cargo/ nextest.toml", "Cargo.toml *.rs"),
    "bats": Layout("*.bats", "setup_suite.bash test_helper.bash test_helper/ .batsrc", ""),
}
JS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
RUNNERS = ("pytest", "_pytest", "unittest", "pluggy")  # which a new file of that name would replace for `python -m`
STEERS_OTHERS = r"\bdef pytest_|\bautouse\b|\bcollect_ignore|\bpytest_plugins\b"  # in a conftest.py


def patterns(column: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word.format(js=suffix) for word in " ".join(column).split() for suffix in JS))


TESTS, STEERING, MANIFESTS = map(patterns, zip(*LAYOUTS.values(), strict=True))


def fits(path: str, wanted: list[str]) -> bool:
    *folders, name = path.split("/")
    if any(f"{folder}/" in wanted for folder in folders):
        return True
    ends = (pattern.split("*") for pattern in wanted if "*" in pattern)
    return name in wanted or any(name.startswith(start) and name[len(start) :].endswith(end) for start, end in ends)


def role_of(path: str) -> Role | None:
    if files.is_generated(path):
        return None
    if fits(path, STEERING):
        return "steering"
    if fits(path, TESTS):
        return "test"
    return "manifest" if fits(path, MANIFESTS) else None


def is_test(path: str) -> bool:
    return fits(path, TESTS) and not files.is_generated(path)


def test_globs() -> list[str]:
    """The tests, as pathspecs for git."""
    return [f":(glob)**/{pattern}**" if pattern.endswith("/") else f":(glob)**/{pattern}" for pattern in TESTS]


def shadows_a_runner(path: str) -> bool:
    """Of a new file."""
    name = path.removesuffix("/__init__.py").removesuffix("/__main__.py").removesuffix(".py")
    return name != path and os.path.basename(name) in RUNNERS


def has_tests_below(path: str, paths: Iterable[str]) -> bool:
    """Whether there are any for this file to steer."""
    folder = os.path.join(os.path.dirname(path), "")
    return any(other.startswith(folder) and is_test(other) for other in paths)
