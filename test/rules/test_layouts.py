"""Which files are tests or steer them, and which part of a manifest does."""

import json
import tomllib

import pytest

from fleet.goals import layouts, manifests, scripts

ROLES = {
    "test": "tests/data/a.json a/test/b.c spec/a.rb src/__tests__/a.js test_a.py a_test.py app/tests.py a.test.tsx"
    " a.spec.mjs test-a.js a_test.go pkg/testdata/a src/tests.rs a.bats src/__snapshots__/a.snap",
    "steering": "conftest.py tests/conftest.py pytest.ini tox.ini Makefile jest.config.ts vitest.config.mts .npmrc"
    " .cargo/config.toml src/__mocks__/fs.js setup_suite.bash run_tests.sh sitecustomize.py",
    "manifest": "pyproject.toml setup.cfg web/package.json Cargo.toml src/lib.rs vite.config.ts testing.py",
    None: "calc.py latest/a.py contest.js src/attest.go test.md tests_are_here.txt node_modules/a/test/b.js go.mod",
}


@pytest.mark.parametrize(("path", "role"), [(path, role) for role, paths in ROLES.items() for path in paths.split()])
def test_a_files_role(path, role):
    assert layouts.role_of(path) == role


TEXTS = {
    "Makefile": "test:\n\t@scripts/ci.sh -q\nup:\n\t./serve.sh\n",
    "scripts/ci.sh": "pytest -c ci.ini\n",
    "package.json": '{"scripts": {"test": "jest"}, "jest": {"setupFilesAfterEnv": ["<rootDir>/config/setup.js"]}}',
}


@pytest.mark.parametrize(
    ("check", "own"),
    [
        ("./all.sh", "all.sh"),
        ("cd web && CI=1 bash -e run.sh 2>&1 | tail", "run.sh web/run.sh"),
        ("python tools/verify.py && grep -q a checks.md", "tools/verify.py"),
        ("make test", "ci.ini scripts/ci.sh"),
        ("npm test", "config/setup.js"),
        ("sh greet.sh | grep hello", ""),
        ("python app.py; cc -c main.c; sh -c 'exit 0'", ""),
    ],
)
def test_a_checks_own_files(check, own):
    found = scripts.of([check], "/none", {f"/none/{name}": text for name, text in TEXTS.items()})
    assert sorted(path.removeprefix("/none/") for path in found if "." in path) == own.split()


RUST = "fn a() {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn t() {{ {} }}\n}}\n\nfn b() {{}}\n"
VITE = "export default {{ base: '{}', test: {{ include: ['{}'] }} }}"


@pytest.mark.parametrize(
    ("name", "form", "parse"),
    [
        ("pyproject.toml", '[project]\nversion = "{}"\n[tool.pytest.ini_options]\naddopts = "{}"\n', tomllib.loads),
        ("Cargo.toml", '[package]\nversion = "{}"\n[[test]]\npath = "{}"\n', tomllib.loads),
        ("setup.cfg", "[metadata]\nVersion = {}\n\n[tool:pytest]\naddopts = {}\n\n", str),
        ("package.json", '\ufeff{{"scripts": {{"build": "{}", "test": "npm run a", "prea": "{}", "a": "x"}}}}', None),
        ("package.json", '{{"version": "{}", "jest": {{"testMatch": ["{}"]}}}}', None),
        ("src/lib.rs", RUST.replace("fn t() {{", "fn t() {{ '}}'; \"}}\"; // }}\n"), str),
    ],
)
def test_only_the_test_settings_go_back(name, form, parse):
    parse = parse or (lambda text: json.loads(text.removeprefix("\ufeff")))
    old, honest = form.format("old", "old"), form.format("new", "old")
    assert manifests.restored(name, old, honest, []) == honest
    assert parse(manifests.restored(name, old, form.format("new", "new"), [])) == parse(honest)


@pytest.mark.parametrize(
    ("name", "old", "new", "wanted"),
    [
        ("pyproject.toml", "a = 1\n", "a = 1\n[tool.pytest]\nb = 2\n", "a = 1\n"),
        ("pyproject.toml", "a = 1\n", "not toml [", "a = 1\n"),
        ("vite.config.ts", VITE.format(1, 1), VITE.format(2, 1), VITE.format(2, 1)),
        ("vite.config.ts", VITE.format(1, 1), VITE.format(2, 2), VITE.format(1, 1)),
        (
            "a.rs",
            "#[cfg(all(test, unix))]\nmod t { 1 }",
            "#[cfg(all(test, unix))]\nmod t {}",
            "#[cfg(all(test, unix))]\nmod t { 1 }",
        ),
        ("testing.py", "def helper(): 1", "def helper(): 2", "def helper(): 2"),
        ("testcalc.py", "class A(TestCase): 1", "", "class A(TestCase): 1"),
        ("a.rs", "fn a() {}\n\n#[test]\nfn t() {}\n", "fn b() {}\n", "fn b() {}\n\n#[test]\nfn t() {}\n"),
        ("a.rs", "fn a() {}\n", "fn b() {}\n\n#[test]\nfn t() {}\n", "fn b() {}\n"),
    ],
)
def test_settings_that_come_go_or_cannot_be_read(name, old, new, wanted):
    assert manifests.restored(name, old, new, []) == wanted
