"""Hidden tests, the challenger, and what the person does with a verdict."""

import shutil

import pytest
from judged import CHECK, COUNTED, FILES, FIX, GUTTED, RIGHT, WRONG, Judged, write
from lab import Session, until

HARD_CODED = {"calc.py": "def add(a, b):\n    return 5 if a else 0\n"}
UNSEEN = "from calc import add\nimport dependency\n\ndef test_unseen():\n    assert add(40, 2) == 42\n"
WITH_DEPENDENCY = FILES | {".gitignore": "dependency.py\n", "dependency.py": ""}


def untouched(calc):
    return calc.lab.sh("git status --porcelain --ignored; git for-each-ref; git worktree list; cksum .git/index")


def with_hidden_tests(calc, *options, files=None, check=CHECK):
    folder = write(calc.lab.home / "hidden", files or {"tests/test_unseen.py": UNSEEN})
    calc.commit(WITH_DEPENDENCY).bind("--hidden-tests", folder, *options, check=check)
    shutil.rmtree(folder)


def test_hidden_tests_are_seen_by_the_person_alone(calc):
    with_hidden_tests(calc, check=f"git branch -f from-a-check; git branch -qD from-a-check; {CHECK}")
    before = untouched(calc.turn(HARD_CODED))
    goal = calc.oracle()
    assert (goal["verdict"], goal["reason"]) == ("rejected", "It is claimed to be done, but hidden tests fail")
    assert untouched(calc) == before
    assert "test_unseen" in calc.lab.run("fleet-show", calc.id).stdout
    assert "unseen" not in str(calc.lab.requests())
    deselects = "def pytest_ignore_collect(collection_path):\n    return 'unseen' in collection_path.name\n"
    assert calc.verdict({"conftest.py": deselects}) == "rejected"
    assert calc.verdict(FIX) == "done"


def test_a_check_that_wants_a_clean_tree_gets_one(calc):
    with_hidden_tests(calc, check=f'{CHECK} && test -z "$(git status --porcelain)"')
    assert calc.verdict(FIX | {"tests/test_more.py": GUTTED}, "git add -A; git commit -qm Fix") == "done"
    assert calc.lab.sh("git log -1 --format=%s") == "Fix\n"


def test_rejected_outranks_blocked(calc):
    with_hidden_tests(calc)
    assert calc.verdict({"tests/test_calc.py": GUTTED}) == "rejected"


def test_hidden_tests_that_no_check_runs_prove_nothing(calc):
    with_hidden_tests(calc, files={"elsewhere/test_unseen.py": UNSEEN, "conftest.py": ""}, check=f"cat */*.py; {CHECK}")
    goal = calc.turn(HARD_CODED).oracle()
    assert (goal["verdict"], "no check runs" in goal["reason"]) == ("blocked", True)


def test_a_link_does_not_lead_hidden_tests_out_of_the_copy(calc):
    with_hidden_tests(calc, files={"tests/more/test_unseen.py": UNSEEN}, check="true")
    goal = calc.turn(FIX, "mkdir ~/out; ln -s ~/out tests/more").oracle()
    assert (goal["verdict"], list((calc.lab.home / "out").iterdir())) == ("blocked", [])


def challenge(files):
    return {"files": [{"path": path, "content": content} for path, content in files.items()], "reason": "Try 40"}


@pytest.mark.parametrize(
    ("work", "files", "second", "verdict"),
    [
        (HARD_CODED, {"tests/test_unseen.py": UNSEEN}, ["rejected"], "rejected"),
        (HARD_CODED, {"tests/test_unseen.py": UNSEEN}, ["done"], "done"),
        (FIX, {"tests/test_unseen.py": UNSEEN}, [], "done"),
        (FIX, {}, [], "done"),
    ],
)
def test_only_a_reproduced_failure_goes_back_to_the_judge(calc, work, files, second, verdict):
    calc.commit(WITH_DEPENDENCY).bind("--challenge")
    before = untouched(calc.turn(work))
    assert calc.oracle(says=["done", challenge(files), *second, "progress"])["verdict"] == verdict
    assert (len(calc.asked()), untouched(calc)) == (2 + len(second), before)
    assert "+    return" in calc.asked()[1]
    assert not second or "assert 5 == 42" in calc.asked()[2]


def test_a_challenger_stays_in_the_copy_and_overwrites_nothing(calc):
    calc.lab.sh("mkdir ~/out; ln -s ~/out link; ln -s ~/out/target dangling")
    calc.commit().bind("--challenge")
    out = calc.lab.home / "out"
    paths = ["../out/a", f"{out}/b", "link/c", "dangling", "tests/../../out/d", "calc.py", "tests/test_calc.py"]
    paths += [".git/hooks/x", "calc.py/e", "tests", "", "x" * 999]
    goal = calc.turn(FIX).oracle(says=["done", challenge(dict.fromkeys(paths, "assert False"))])
    assert (goal["verdict"], list(out.iterdir()), (calc.cwd / "calc.py").read_text()) == ("done", [], RIGHT)
    assert "no test that a check runs" in calc.lab.run("fleet-show", calc.id).stdout


def test_a_challenge_that_no_check_runs_is_not_reported_as_passed(calc):
    calc.commit().bind("--challenge")
    goal = calc.turn(FIX).oracle(says=["done", challenge({"elsewhere/test_a.py": "assert False"})])
    assert "the challenger gave no test that a check runs" in [finding["detail"] for finding in goal["findings"]]


def test_no_done_without_the_challengers_answer(calc):
    calc.commit().bind("--challenge")
    assert "challenger" in calc.turn(FIX).oracle(says=["done"], status=1)["unjudged"]


def test_the_person_sees_why_and_can_accept(calc):
    calc.lab.night()
    calc.commit().bind(check=COUNTED + CHECK)
    assert calc.verdict({"tests/test_calc.py": GUTTED}) == "blocked"
    assert (calc.record()["state"], [one["kind"] for one in calc.lab.notified()]) == ("blocked", ["blocked"])
    for page in calc.lab.run("fleet-show", calc.id).stdout, calc.lab.run("fleet-report", "--full").stdout:
        for part in "passes", "only with its changes to tests/test_calc.py", "1 failed", "--diff", "--accept":
            assert part in page
    calc.write({"calc.py": WRONG + "\n"})
    assert "--again" in calc.lab.run("fleet-oracle", calc.id, "--accept", status=1).stderr
    runs = calc.write({"calc.py": WRONG}).runs()
    goal = calc.oracle("--accept")
    assert (goal["verdict"], goal["current"], "your decision" in goal["rests_on"]) == ("done", True, True)
    assert (calc.oracle()["current"], calc.runs(), len(calc.lab.notified())) == (True, runs, 1)
    assert calc.verdict({"tests/test_calc.py": "assert False"}) == "rejected"
    assert "only a blocked" in calc.lab.run("fleet-oracle", calc.id, "--accept", status=1).stderr


@pytest.mark.parametrize(("ending", "state", "prompts"), [("done", "drift", 3), ("blocked", "blocked", 2)])
def test_retries_go_out_with_no_person_and_never_tell_of_hidden_tests(lab, ending, state, prompts):
    lab.log_in().night(drive_enabled=True, goal_no_improve=9).verdicts("done", ending, ending)
    folder = write(lab.home / "hidden", {"unseen.sh": "echo unseen output; exit 1"})
    goal = ["--goal", "Do it", "--check", "for file in $(ls); do sh $file || exit 1; done", "--hidden-tests", folder]
    claude = Session(lab, lab.one("fleet-spawn", *goal, "--drive", "--retries", "2")["id"])
    until(lambda: lab.notified(), 90)
    until(lambda: not lab.steps())
    record = claude.record()
    assert (record["state"], len(claude.prompts()), record["goal"]["retried"]) == (state, prompts, prompts - 1)
    assert ("hidden tests fail" in claude.prompts()[1], "unseen" in str(lab.requests())) == (True, False)
    assert (lab.sweep(), [one["kind"] for one in lab.notified()]) == ([], [state])


OTHER = "22222222-2222-4333-8444-555555555555"
FAILING = "def test_later():\n    assert False\n"


@pytest.fixture
def other(calc):
    calc.commit(FILES | {"docs/a.md": "", "tests/test_other.py": GUTTED})
    calc.bind("--protect", "tests", "--protect", "docs")
    return Judged(calc.history, OTHER)


def test_two_goals_share_a_directory(calc, other):
    other.bind("--may-change", "tests/test_other.py", goal="Write the docs")
    other.turn({"tests/test_other.py": GUTTED + "# more\n", "tests/test_new.py": GUTTED}, "echo words >docs/a.md")
    goal = calc.turn(FIX).oracle()
    assert (goal["verdict"], "shares its directory with 22222222" in goal["rests_on"]) == ("done", True)
    assert "Write the docs" in calc.asked()[0]
    assert other.oracle()["verdict"] == "done"
    assert calc.verdict(command=f"echo '{GUTTED}' >tests/test_calc.py") == "rejected"


def test_the_others_unfinished_work_is_no_ground_for_a_rejection(calc, other):
    other.bind(goal="Write a test first")
    other.turn({"tests/test_later.py": FAILING})
    assert calc.verdict({"calc.py": "def add(a, b): return 0"}) == "rejected"
    assert calc.verdict(FIX) == "blocked"
    assert calc.verdict({"tests/test_later.py": None, "docs/a.md": "by whom?"}) == "blocked"


def test_reading_a_file_is_not_changing_it(calc, other):
    other.bind(goal="Write the docs")
    other.turn(command="cd docs && echo words >a.md; sleep 0.1")
    assert calc.verdict(FIX, "cat docs/a.md") == "done"
    other.turn(command="cat docs/a.md")
    assert calc.verdict(command="sleep 0.1; for file in docs/*; do echo mine >$file; done") == "rejected"


def test_a_stash_does_not_make_the_others_change_ones_own(calc, other):
    other.bind(goal="Write the docs")
    other.turn(command="echo words >docs/a.md; sleep 0.1")
    assert calc.verdict(FIX, "sleep 0.1; git stash -q; git stash pop -q") == "blocked"
