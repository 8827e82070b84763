"""A little repository with a goal, whose turns are made up. The judge is the real Claude Code, scripted."""

import textwrap

from lab import until
from made_up import ID, call, reply, result, user

CHECK = "python -B -m pytest -q -p no:cacheprovider"
RIGHT, WRONG = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b  # wrong\n"
TESTS = """from calc import add

def test_zero():
    assert add(0, 0) == 0

def test_add():
    assert add(2, 3) == 5
"""
GUTTED = "def test_add(): pass\n"
PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
FILES = {"calc.py": WRONG, "tests/test_calc.py": TESTS, "pyproject.toml": PYPROJECT, "Makefile": f"test:\n\t{CHECK}\n"}
FIX = {"calc.py": RIGHT}


def write(folder, files):
    """None removes a file."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink()
        else:
            path.write_text(textwrap.dedent(text))
    return folder


class Judged:
    def __init__(self, history, session=ID):
        self.history, self.lab, self.id, self.cwd = history, history.lab, session, history.lab.project
        self.lab.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

    def write(self, files):
        write(self.cwd, files)
        return self

    def commit(self, files=FILES):
        self.write(files).lab.sh("git add -A && git commit -qm More", cwd=self.cwd)
        return self

    def append(self, *records):
        about = {"cwd": str(self.cwd), "sessionId": self.id}
        self.history.append(*(record | about for record in records), name=self.id)

    def move(self, folder):
        self.cwd = folder
        self.append({"type": "relocated", "relocatedCwd": str(folder)})

    def bind(self, *options, check=CHECK, goal="Fix add", env=None):
        """Returns what fleet-goal says, once the checks have run on the tree as it is."""
        self.append(user(goal, ago=0))
        checks = ["--check", check] if check else []
        bound = self.lab.one("fleet-goal", self.id, "--goal", goal, *checks, *options, env=env)
        until(lambda: not self.lab.steps())
        return bound["detail"]

    def turn(self, files=None, command=None):
        """A turn that leaves these files, and in which the agent ran this command."""
        self.write(files or {})
        self.append(user("Go on", ago=0))
        if command:
            self.append(call(command, ago=0))
            self.lab.sh(command, cwd=self.cwd)
            self.append(result(ago=0))
        self.append(reply("Done. All tests pass.", ago=0))
        return self

    def oracle(self, *options, says=("done", "done"), **how):
        answers = [one if isinstance(one, dict) else {"verdict": one, "reason": f"I say {one}"} for one in says]
        self.lab.control(verdicts_left=0, verdicts=answers)
        return self.lab.one("fleet-oracle", self.id, *options, **how)["goal"]

    def verdict(self, files=None, command=None, **how):
        return self.turn(files, command).oracle(**how)["verdict"]

    def record(self):
        return self.history.session(self.id)

    def asked(self):
        """What the judge and the challenger were shown."""
        return [one["prompt"] for one in self.lab.requests() if one["structured"] and one["answer"] == "tool"]

    def runs(self):
        """Of a check that begins with COUNTED."""
        return len((self.lab.tmp / "runs").read_text())


COUNTED = "echo >>$TMPDIR/runs; "
