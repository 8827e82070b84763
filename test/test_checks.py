"""How a check runs, and what of a project may reach the judge and the store."""

import os
import signal
import zlib

import psutil
import pytest
from judged import CHECK, FIX, GUTTED
from lab import alive, until

from fleet.goals import checks, sites

LINES = "python -c 'for n in range(%s): print(n)'"
PIPES = {
    "false | tee log": False,
    "sh -c 'echo 1 failed; exit 1' 2>&1 | tail -5": False,
    "(seq 3; sleep 0.2; seq 3; exit 1) | head -1": False,
    "true | false | true": False,
    "false |& cat": False,
    "false |\n  cat": False,
    "cd / && false 2>&1 | cat && true": False,
    "false | cat; true": False,
    "for n in 1; do false; done | cat": False,
    "if false | cat; then true; fi": False,
    "set -e; false | cat": False,
    "cat <<END | false | cat\nx\nEND": False,
    "! (echo FAILED; false) | grep -q FAILED": False,
    "! seq 300000 | grep -q 7": False,
    "seq 300000 | grep -q 7 && false": False,
    "seq 3 | grep -q 7": False,
    "seq 300000 | grep -q 7": True,
    "set -o pipefail; seq 300000 | head -1": True,
    "yes | head -1": True,
    "cat /dev/zero | head -c 1": True,
    f"{LINES % 50000} | head -1": True,
    f"{LINES % '10**9'} | head -1 | cat": True,
    "while :; do echo ready; sleep 0.1; done | grep -q ready": True,
    "false | cat || true": True,
    "! grep -r TODO /dev/null | grep -v ok": True,
    'test "$(grep TODO /dev/null | wc -l)" -eq 0': True,
    "until test -e x | cat; do :; done": True,
    "cd / && echo a 2>&1 | cat && test $PWD = /": True,
    "case a in b|a) echo 'é | false';; esac | grep -q é": True,
    "false | cat >log || true": True,
    "if grep -r TODO /dev/null | grep -v ok; then exit 1; fi": True,
    "grep TODO /dev/null | wc -l | grep -q 0": True,
    "grep PASSED /dev/null | tail -1": False,
    "false || true": True,
    "X=1 env | grep -q ^X=1 # a | b": True,
}


@pytest.mark.parametrize("check", PIPES)
def test_a_failure_in_a_pipe_is_one_and_a_reader_may_stop_early(bare, check):
    site = sites.Site(str(bare.project), str(bare.project), bare.env, {check: check}, {})
    result = checks.run(check, site, 60, lambda: True)
    assert (result["status"] == 0, result["status"] in (2, 124, 127)) == (PIPES[check], False), result


def test_the_environment_is_that_of_the_binding_less_its_secrets(calc):
    given = {"APP_MODE": "test", "API_TOKEN": "made-up-123456"}
    said = calc.commit().bind(check=f'test "$APP_MODE$API_TOKEN" = test && {CHECK}', env=given)
    assert "checks get no secrets, such as API_TOKEN" in said
    assert calc.verdict({"README": ""}, env={"PYTEST_ADDOPTS": "--collect-only"}) == "rejected"
    assert calc.verdict(FIX, env={"APP_MODE": "live", "API_TOKEN": "made-up-123456"}) == "done"
    assert b"made-up-123456" not in stored(calc.lab)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_all_that_a_check_started_ends_with_the_oracle(calc, number):
    daemon = 'python -c \'import os; os.setsid(); os.execlp("sleep", "sleep", "300")\''
    start = (
        f"({daemon} & echo $! >$TMPDIR/new); env -i sleep 300 & echo $! $$ >>$TMPDIR/new; mv $TMPDIR/new $TMPDIR/pids"
    )
    calc.commit().bind(check=f'case $PWD in "$TMPDIR"*) test -e go || exit 0; {start}; sleep 300;; esac')
    oracle = calc.turn({"go": "", "tests/test_more.py": GUTTED}).lab.popen(
        ["fleet-oracle", calc.id], start_new_session=True
    )
    until((calc.lab.tmp / "pids").exists)
    os.killpg(oracle.pid, number)
    until(lambda: oracle.poll() is not None)
    until(lambda: not any(alive(int(pid)) for pid in (calc.lab.tmp / "pids").read_text().split()))
    until(lambda: not list(calc.lab.tmp.glob("fleet-*")))


def test_so_does_the_first_run_once_an_oracle_waits_for_it(calc):
    calc.commit().turn().lab.run("fleet-goal", calc.id, "--goal", "x", "--check", "echo $$ >$TMPDIR/pid; sleep 300")
    pid = int(until(lambda: (calc.lab.tmp / "pid").exists() and (calc.lab.tmp / "pid").read_text()))
    oracle = calc.turn().lab.popen(["fleet-oracle", calc.id])
    until(psutil.Process(oracle.pid).children)
    oracle.terminate()
    until(lambda: not alive(pid))


@pytest.mark.parametrize(("check", "at_once"), [("no-such-program -q", True), ("python -m no_such_module", False)])
def test_a_check_that_cannot_start_is_reported_before_any_turn(calc, check, at_once):
    calc.lab.night()
    assert ("cannot start" in calc.commit().bind(check=check)) == at_once
    assert ["cannot start" in one["detail"] for one in calc.lab.notified()] == [True]
    assert "cannot start" in calc.lab.run("fleet-show", calc.id).stdout


def test_binding_does_not_wait_and_a_new_check_ends_the_old_ones_run(calc):
    calc.commit().turn().lab.run("fleet-goal", calc.id, "--goal", "x", "--check", "echo $$ >$TMPDIR/pid; sleep 300")
    pid = int(until(lambda: (calc.lab.tmp / "pid").exists() and (calc.lab.tmp / "pid").read_text()))
    calc.lab.run("fleet-goal", calc.id, "--check", "true")
    assert [one["command"] for one in until(lambda: calc.record()["goal"]["baseline"])] == ["true"]
    assert not alive(pid)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--check", "echo 'a"], "no shell command"),
        (["--check", "true", "--hidden-tests", "/nowhere"], "takes a folder"),
        (["--challenge"], "there is none"),
        (["--may-change", "!"], ".gitignore"),
    ],
)
def test_a_binding_that_fails_leaves_the_old_goal(calc, options, word):
    calc.commit().bind()
    before = calc.record()["goal"]
    assert word in calc.lab.refusal("fleet-goal", calc.id, "--goal", "Another", *options)["detail"]
    assert calc.record()["goal"] == before


def stored(lab):
    """All that fleet keeps, with its git objects unpacked."""
    kept = [path for folder in (".local", ".cache") for path in (lab.home / folder).rglob("*") if path.is_file()]
    return b"".join(
        zlib.decompress(path.read_bytes()) if len(path.name) == 38 and len(path.parent.name) == 2 else path.read_bytes()
        for path in kept
    )


KEY = "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----\n" % ("madeup123456" * 5)
SECRETS = dict.fromkeys((".env", "app/.env.local", "prod.env", "config/secrets.yml", "a.tfvars"), "X=madeup123456\n")
SECRETS |= {
    "secrets.py": 'API_KEY = "madeup123456"',
    "env.sh": "export DB_PASSWORD=madeup123456",
    ".env.sh": "X=madeup123456",
}
SECRETS |= {"env/prod": "API_KEY=madeup123456", "local_settings.py": "SECRET_KEY = 'madeup123456'"}
SECRETS |= {"deploy": KEY, "notes.txt": "ghp_madeup123456madeup123456\n"}


def test_secret_large_and_binary_files_are_named_and_hashed(calc):
    calc.commit().commit({"old.env": "X=madeup123456-old\n"}).write({".env": "X=madeup123456-before"})
    calc.bind(check=f"echo API_KEY=madeup$((123000+456)); {CHECK}")
    plain = {
        "new.py": "password = given  # plain",
        ".env.example": "X=plain too",
        "app/secrets.py": "def plain(): pass",
    }
    calc.turn(
        FIX | SECRETS | plain | {"old.env": "X=madeup123456-new"},
        "head -c 9000000 /dev/urandom >big; printf 'a\\0b' >small.bin",
    )
    goal, (asked,) = calc.oracle(), calc.asked()
    assert goal["verdict"] == "done"
    assert [name for name in [*SECRETS, "old.env", "big", "small.bin"] if f"\n{name} was " not in asked] == []
    assert [text for text in plain.values() if f"+{text}" not in asked] == []
    shown = calc.lab.run("fleet-show", calc.id, "--diff").stdout
    assert ("+    return a + b" in shown, "Not shown: big was added" in shown) == (True, True)
    assert b"madeup123456" not in stored(calc.lab) + (asked + shown).encode()
    assert len(stored(calc.lab)) < 1_000_000
    assert calc.lab.sh("git add -A && git write-tree").strip() == goal["tree"]
    calc.write({".env": "X=other"})
    assert calc.oracle()["current"] is False
