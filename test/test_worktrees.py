"""Worktrees in which real projects work, and that leave the person's checkout alone."""

import json
import os
import shutil
import sys

import pytest
from judged import RIGHT, WRONG, write
from lab import Session
from queued import ALLOW, Queue

# The least that pip needs for an editable install, with no index.
BACKEND = """
import os, zipfile
def build_editable(folder, *_, **__):
    files = {"calc.pth": os.path.abspath("src")}
    files |= {"calc-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: calc\\nVersion: 1"}
    files |= {"calc-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true", "calc-1.dist-info/RECORD": ""}
    with zipfile.ZipFile(f"{folder}/calc-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text and text + "\\n")
    return "calc-1-py3-none-any.whl"
"""
PYTHON = {"backend.py": BACKEND, "src/calc.py": WRONG, ".gitignore": ".venv\n__pycache__\n"}
PYTHON["pyproject.toml"] = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
PYTHON["tests/test_calc.py"] = "from calc import add\nassert add(2, 3) == 5\n"
INSTALL = "pip install -q --no-index --disable-pip-version-check -e ."


def test_a_python_projects_set_up_does_not_install_into_the_persons_environment(lab):
    q = Queue(lab, PYTHON)
    lab.sh(f"{sys.executable} -m venv .venv && .venv/bin/{INSTALL}")
    active = {"VIRTUAL_ENV": f"{lab.project}/.venv", "PATH": f"{lab.project}/.venv/bin:{lab.env['PATH']}"}
    script = f"printf '{RIGHT}' > src/calc.py; python tests/test_calc.py; touch tried"
    q.add("a", script, check="python tests/test_calc.py", options=f"--setup '{INSTALL}' --onto night", env=active)
    q.becomes("a", "landed")
    assert q.git("diff --name-only main night").split() == ["src/calc.py", "tried"]
    q.commit({"Makefile": f"setup:\n\t{INSTALL}\n"})
    for setup, env in (f"~/api/.venv/bin/{INSTALL}", {}), ("make setup", {"PATH": active["PATH"]}):
        q.queue("--goal", "g", "--setup", setup, "--dry-run", env=env)
    assert lab.sh(".venv/bin/python -c 'import calc; print(calc.__file__)'").strip() == f"{lab.project}/src/calc.py"


def test_nor_into_a_python_that_is_no_virtual_environment(lab):
    python = os.path.realpath(sys.executable)
    if lab.run(python, "-m", "pip", "--version", status=None).returncode:
        pytest.skip("needs pip outside a virtual environment")
    setup = f"{python} -m {INSTALL} --dry-run"
    assert "virtualenv (required)" in Queue(lab, PYTHON).queue("--goal", "g", "--setup", setup, status=1)[1]


@pytest.mark.skipif(not shutil.which("npm", path="/usr/bin:/bin"), reason="needs npm")
def test_a_node_project_in_a_subfolder_gets_its_packages_for_the_task_and_the_landing(lab):
    package = {"name": "web", "scripts": {"test": "node test.js"}, "dependencies": {"five": "file:../five"}}
    files = {"web/package.json": json.dumps(package), "web/add.js": "module.exports = (a, b) => a - b\n"}
    files["web/test.js"] = "require('assert').equal(require('./add')(2, 3), require('five'))\n"
    files |= {"five/package.json": '{"name": "five", "version": "1.0.0"}', "five/index.js": "module.exports = 5\n"}
    q = Queue(lab, files)
    options = "--dir web --setup 'npm install --offline --no-audit' --onto night"
    q.add("a", "echo 'module.exports = (a, b) => a + b' > add.js", check="npm test", options=options)
    q.becomes("a", "landed")
    assert (q.git("diff --name-only main night"), q.git("status --porcelain --ignored")) == ("web/add.js", "")


def test_spawn_makes_the_same_kind_of_worktree(lab):
    q = Queue(lab)
    lab.sh("git clone -q . $TMPDIR/origin && git remote add origin $TMPDIR/origin && git fetch -q")
    q.commit({"unpushed": "", ".worktreeinclude": "env.local\n"})
    write(lab.project, {"env.local": ""})
    refused = lab.refusal("fleet-spawn", "--worktree", "--setup", "echo no network; false")
    assert "no network" in refused["detail"]
    assert (len(q.git("worktree list").splitlines()), q.git("branch")) == (1, "* main")
    (lab.account / "settings.json").write_text("{}")
    goal = ["--goal", q.goal("w", "cat unpushed env.local deps/d; touch w"), "--check", "test -e w"]
    options = ["--name", "w", "--worktree", "--setup", "mkdir deps; touch deps/d", *goal]
    session = Session(lab, lab.one("fleet-spawn", *options, *ALLOW, "--permission-mode", "manual")["id"])
    session.becomes("idle", turn="ended")
    assert lab.one("fleet-oracle", "w")["state"] == "done"
    assert "api:fleet/w" in lab.run("fleet").stdout
    assert "locked" not in q.git("worktree list") and q.git("status --porcelain") == ""
    assert "diff --git a/w b/w" in lab.run("fleet-diff", "w").stdout
