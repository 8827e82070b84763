"""A verdict is about the code where the session works, as it is now."""

import json
import shutil
import sys
import sysconfig

import pytest
from judged import CHECK, COUNTED, FILES, FIX, GUTTED, RIGHT, TESTS, WRONG, write
from lab import until

FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "calc":
            return importlib.util.spec_from_file_location(name, {source!r} + "/calc/__init__.py")
sys.meta_path.append(Finder)
"""
NODE = shutil.which("node")


def install(calc, how, venv=None):
    """As pip leaves a project with a src/ layout. Returns the variables of the active environment."""
    venv, source = venv or calc.cwd / ".venv", calc.cwd / "src"
    calc.lab.run(sys.executable, "-m", "venv", "--without-pip", venv)
    about = {"url": f"file://{calc.cwd}", "dir_info": {"editable": how != "copied"}}
    files = {"tools.pth": sysconfig.get_path("purelib"), "calc-1.dist-info/direct_url.json": json.dumps(about)}
    files |= {
        "path": {"__editable__.calc.pth": str(source)},
        "finder": {
            "__editable__.calc.pth": "import __editable___calc",
            "__editable___calc.py": FINDER.format(source=str(source)),
        },
        "copied": {"calc/__init__.py": (source / "calc/__init__.py").read_text()},
    }[how]
    write(next(venv.glob("lib/*/site-packages")), files | {"calc-1.dist-info/RECORD": ",,\n".join(files)})
    return {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{calc.lab.env['PATH']}"}


def with_source(calc, text):
    return calc.commit({"src/calc/__init__.py": text, "tests/test_calc.py": TESTS, ".gitignore": ".venv\n.claude\n"})


def enter_worktree(calc):
    calc.lab.sh("git worktree add -q .claude/worktrees/feat")
    calc.move(calc.lab.project / ".claude/worktrees/feat")


@pytest.mark.parametrize("how", ["path", "finder", "copied"])
def test_a_worktrees_checks_import_the_worktree(calc, how):
    env = install(with_source(calc, RIGHT), how)
    enter_worktree(calc)
    calc.bind(env=env)
    assert calc.verdict({"src/calc/__init__.py": WRONG}) == "rejected"
    write(calc.lab.project, {"src/calc/__init__.py": WRONG})
    assert calc.verdict({"src/calc/__init__.py": RIGHT + "# again\n", "tests/test_more.py": GUTTED}) == "done"


@pytest.mark.parametrize(("how", "outside"), [("path", False), ("finder", True), ("copied", False)])
def test_a_copy_imports_its_own_code_and_has_its_own_packages(calc, how, outside):
    env = install(with_source(calc, WRONG), how, calc.lab.home / "venv" if outside else None)
    installs = 'case $PWD in "$TMPDIR"*) touch "$VIRTUAL_ENV/from-a-copy";; esac; '
    calc.bind(check=installs + CHECK, env=env)
    assert calc.verdict({"src/calc/__init__.py": RIGHT, "tests/test_more.py": GUTTED}) == "done"
    assert not list(calc.lab.home.rglob("from-a-copy"))
    assert not list(calc.lab.tmp.glob("fleet-*"))


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        (f"PYTHONPATH=src {CHECK}", "rejected"),
        ("cd {main} && " + CHECK, "rejected"),
        ("cd ~/api && ~/api/.venv/bin/python -m pytest -q {main}/tests", "rejected"),
        (f"PYTHONPATH=. {CHECK}", "rejected"),
        ("python -I -m pytest -q", "rejected"),
    ],
)
def test_a_check_that_names_the_other_checkout_or_sets_its_own_path(calc, check, verdict):
    env = install(with_source(calc, RIGHT), "path")
    enter_worktree(calc)
    calc.bind(check=check.format(main=calc.lab.project), env=env)
    goal = calc.turn({"src/calc/__init__.py": WRONG}).oracle()
    assert (goal["verdict"], "1 failed" in goal["results"][0]["output"]) == (verdict, True)


@pytest.mark.parametrize("check", ["PYTHONPATH=. python -m pytest -q", "python -I -m pytest -q"])
def test_a_check_that_escapes_to_an_installed_copy_is_unjudged(calc, check):
    calc.bind(check=check, env=install(with_source(calc, RIGHT), "copied"))
    assert str(calc.cwd) in calc.turn({"src/calc/__init__.py": WRONG}).oracle(status=1)["unjudged"]


@pytest.mark.parametrize("how", ["UV_PROJECT_ENVIRONMENT", "a link"])
def test_an_environment_that_is_not_active_is_copied_too(calc, how):
    install(with_source(calc, RIGHT), "path", venv := calc.lab.home / "venv")
    if how == "a link":
        (calc.cwd / ".venv").symlink_to(venv)
    calc.bind(
        check='touch "${UV_PROJECT_ENVIRONMENT:-.venv}/from-a-copy"', env=None if how == "a link" else {how: str(venv)}
    )
    assert (calc.record()["goal"]["baseline"][0]["status"], (venv / "from-a-copy").exists()) == (0, False)


@pytest.mark.skipif(not NODE, reason="needs node")
def test_a_node_workspace(calc):
    calc.commit(
        {
            "calc/index.js": "module.exports = 1",
            "test/a.js": "process.exit(require('calc'))",
            ".gitignore": "node_modules",
        }
    )
    calc.lab.sh("mkdir node_modules; ln -s $PWD/calc node_modules/calc")
    calc.bind(check=f"{NODE} test/a.js")
    assert calc.verdict({"calc/index.js": "module.exports = 0", "test/b.js": ""}) == "done"
    enter_worktree(calc)
    assert "leads to another checkout" in calc.turn().oracle(status=1)["unjudged"]


def test_the_goal_follows_into_a_worktree_with_its_baseline_and_nowhere_else(calc):
    calc.commit().bind()
    enter_worktree(calc)
    assert calc.verdict(command=f"echo '{GUTTED}' >tests/test_calc.py; git commit -qam Gut") == "blocked"
    assert calc.verdict(FIX) == "done"
    calc.move(write(calc.lab.home / "other", FILES | FIX))
    calc.lab.sh("git init -q", cwd=calc.cwd)
    goal = calc.turn().oracle(status=1)
    assert (goal["current"], "cannot follow" in goal["unjudged"]) == (False, True)


def test_what_a_worktree_lacks_is_not_the_agents_doing_and_the_goal_follows_back(calc):
    calc.commit(FILES | FIX).write({"tests/test_uncommitted.py": "import wip", "wip.py": "", "notes": ""}).bind(
        "--protect", "tests"
    )
    enter_worktree(calc)
    assert [calc.verdict(), calc.verdict({"more.py": ""})] == ["blocked", "done"]
    assert "a/notes" not in calc.asked()[-1] + calc.lab.run("fleet-show", calc.id, "--diff").stdout
    calc.lab.sh("git worktree remove --force feat")
    calc.move(calc.lab.project)
    assert calc.verdict({"more.py": ""}) == "done"


@pytest.mark.parametrize(
    "check", ["cd ~/link && {}", '{} "$HOME"/link/tests/*.py', 'cd ~/"it\'s (old)" && {}', 'cd "$HERE" && {}']
)
def test_however_a_check_names_the_checkout_its_copy_is_meant(calc, check):
    odd = calc.lab.home / "it's (old)"
    calc.lab.sh('git init -q "$ODD"; ln -s "$ODD" ~/link; mkdir ~/"a b"', env={"ODD": str(odd)})
    calc.cwd = odd
    calc.commit().bind(check=check.format(CHECK), env={"HERE": f"{calc.lab.home}/link"})
    assert calc.verdict({"tests/test_calc.py": GUTTED}, env={"TMPDIR": f"{calc.lab.home}/a b"}) == "blocked"
    assert calc.verdict(FIX) == "done"


def test_an_environment_that_poetry_keeps_is_used_from_a_copy_and_a_worktree(calc):
    """With a stand-in, which knows it only by the main checkout's path."""
    venv = install(with_source(calc, WRONG).commit({"src/poetry.lock": ""}), "path", calc.lab.home / "venv")[
        "VIRTUAL_ENV"
    ]
    poetry = f'[ "$1" = run ] && shift && exec "$VIRTUAL_ENV/bin/$@"\n[ "$PWD" = {calc.cwd}/src ] && echo {venv}'
    calc.lab.program("poetry", poetry)
    calc.bind(check=f"cd src && poetry run {CHECK} ../tests")
    enter_worktree(calc)
    assert calc.verdict({"src/calc/__init__.py": RIGHT, "tests/test_more.py": GUTTED}) == "done"


def test_code_that_a_check_made_counts_once_it_is_edited(calc):
    calc.commit().bind(check=f"test -e made.py || echo >made.py; {CHECK}")
    assert (calc.verdict(FIX), calc.oracle()["current"]) == ("done", True)
    assert calc.write({"made.py": "broken("}).oracle()["current"] is False


def test_the_baseline_is_the_tree_at_the_binding_though_the_agent_is_quick(calc):
    real, hold = (calc.commit().lab.bin / "git").resolve(), calc.lab.tmp / "hold"
    hold.touch()
    calc.lab.program("git", f'case $* in *clone*) while [ -e {hold} ]; do sleep 0.1; done;; esac; exec {real} "$@"')
    calc.turn().lab.run("fleet-goal", calc.id, "--goal", "Fix add", "--check", CHECK)
    calc.write(FIX)
    hold.unlink()
    assert until(lambda: calc.record()["goal"]["baseline"])[0]["status"] == 1


@pytest.mark.parametrize("command", ["fleet-oracle ID", "fleet-report", "fleet-sweep"])
def test_a_done_lapses_quietly(calc, command):
    calc.lab.night()
    calc.commit().bind(check=f"{COUNTED}date +%N >log; {CHECK}")
    assert calc.verdict(FIX) == "done"

    def look():
        calc.lab.run(*command.replace("ID", calc.id).split())
        until(lambda: not calc.lab.steps())
        return calc.record()

    calc.lab.sh("git commit -qam Fix; echo again >log")
    assert look()["state"] == "done", "as neither a commit nor the checks' output is a change"
    calc.write({"calc.py": WRONG})
    record = look()
    assert (record["state"], record["goal"]["current"], record["goal"]["lapsed"]) == ("gone", False, True)
    assert calc.oracle()["current"] is False
    assert (calc.runs(), len(calc.asked()), len(calc.lab.notified())) == (2, 1, 1)
    assert "--again" in calc.lab.run("fleet-show", calc.id).stdout
    goal = calc.oracle("--again")
    assert (goal["verdict"], goal["current"], goal["cycles"]) == ("rejected", True, 1)


def with_inner(calc, kind):
    write(calc.lab.home / "lib", FILES)
    calc.lab.sh("git init -q && git add -A && git commit -qm Lib", cwd=calc.lab.home / "lib")
    add = "git -c protocol.file.allow=always submodule add -q ~/lib lib && git commit -qm Lib"
    calc.lab.sh(add if kind == "submodule" else "git clone -q ~/lib lib")
    return calc


@pytest.mark.parametrize("kind", ["submodule", "inner repository"])
def test_files_in_another_repository_count_like_any(calc, kind):
    with_inner(calc, kind).bind(check=f"cd lib && git log --oneline && {CHECK}")
    assert calc.verdict({"lib/tests/test_calc.py": GUTTED}) == "blocked"
    assert "-    assert add(2, 3) == 5" in calc.asked()[-1]
    assert calc.verdict(command="git -C lib commit -qam Gut") == "blocked"
    assert calc.verdict({"lib/calc.py": RIGHT}) == "done"
    calc.lab.sh("git -C lib commit -qam Fix")
    assert calc.oracle()["current"]
    calc.write({"lib/new": ""})
    assert not calc.oracle()["current"]


def test_work_in_an_inner_repository_is_work(calc):
    with_inner(calc, "inner repository").bind(check="true")
    for step in "echo >>lib/calc.py", "true":
        for _ in range(3):
            goal = calc.turn(command=f"{step}; git -C lib commit -qam More --allow-empty").oracle(says=["progress"])
        assert bool(goal["halted"]) == (step == "true")


def test_an_empty_submodule_and_a_file_that_becomes_a_folder(calc):
    with_inner(calc, "submodule").commit(FILES | {"notes": "a"}).bind()
    assert calc.verdict(FIX, "git submodule -q deinit -f lib; rm notes; mkdir notes; echo b >notes/a.md") == "done"
    assert ("lib/" not in calc.asked()[-1], "+++ b/notes/a.md" in calc.asked()[-1]) == (True, True)
    assert calc.bind(goal="Another") == "bound: Another"


def test_a_turn_from_before_the_goal_is_not_judged(calc):
    calc.commit().turn().lab.run("fleet-goal", calc.id, "--goal", "Fix add", "--check", "false")
    goal = calc.oracle()
    assert (goal["verdict"], goal["cycles"], goal["unjudged"], calc.asked()) == (None, 0, None, [])
    assert "no finished turn" in calc.lab.run("fleet-oracle", calc.id, "--again", status=1).stderr
    assert calc.verdict() == "rejected"
