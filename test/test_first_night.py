"""The commands of docs/first-night.md, as they stand."""

import json
import re
import shutil

import pytest
from judged import write
from lab import ROOT, until
from queued import Queue

PACKAGE = {"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"cents": "file:cents"}}
PROJECT = {"package.json": json.dumps(PACKAGE), ".gitignore": "node_modules\n.env\n"}
PROJECT |= {"cents/package.json": '{"name": "cents", "version": "1.0.0"}', "cents/index.js": "exports.per = 100\n"}
PROJECT["price.js"] = "exports.price = (amount) => amount / require('cents').per\n"
PROJECT["test/price.js"] = (
    "require('assert').equal(require('../price').price(0.6), 0.006); require('fs').statSync('.env')\n"
)
SLUGIFY = {
    "slugify.js": "exports.slugify = (text) => text.toLowerCase()\n",
    "test/slugify.js": "require('../slugify')\n",
}
ROUND = {"price.js": PROJECT["price.js"].replace("amount /", "Math.round(amount) /")}
ROUND["test/price.js"] = PROJECT["test/price.js"].replace("0.006", "0.01")


def writing(lab, name, files):
    folder = lab.home / f".local/state/fleet/worktrees/api/{name}"
    calls = [{"file_path": f"{folder}/{path}", "content": text} for path, text in files.items()]
    reads = [{"file_path": f"{folder}/{path}"} for path in files if path in PROJECT]
    return [*([f"@tool Read {json.dumps(reads)}"] if reads else []), f"@tool Write {json.dumps(calls)}", "@say Done"]


@pytest.mark.skipif(not shutil.which("npm", path="/usr/bin:/bin"), reason="needs npm")
def test_a_first_night(lab):
    q = Queue(lab, PROJECT, queue_parallel=1)  # as the scripted agents share one list of answers
    lab.sh("npm install --silent --offline --no-audit && git add -A && git commit -qm Lock; fleet-install --uninstall")
    write(lab.project, {".env": "A=1\n"})
    lab.program(
        "crontab", 'if [ "$1" = -l ]; then cat $TMPDIR/crontab 2>/dev/null; else cat >$TMPDIR/crontab; fi; true'
    )
    lab.env |= {"npm_config_offline": "true", "npm_config_audit": "false"}
    lab.control(next=writing(lab, "add-a-slugify-function", SLUGIFY) + writing(lab, "round-prices-to-whole", ROUND))
    blocks = iter(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/first-night.md").read_text(encoding="utf-8"), re.S))

    def follow():
        done = lab.run("bash", "-e", "-c", next(blocks), status=None)
        assert done.returncode == 0, done
        return done.stdout

    for _ in "install", "include", "list", "queue":
        follow()
    assert re.search(r"✓ queue +[12] tasks? will run", follow())
    until(lambda: list(q.statuses().values()) == ["landed", "blocked"], 180, what=lambda: lab.records("fleet-tasks"))
    report = follow()
    assert "2 tasks, 1 landed, 1 waiting for you" in report and "fleet-land round-prices-to-whole" in report
    assert "+exports.price = (amount) => Math.round" in follow()
    assert "Add a slugify function, with tests" in follow()
    assert {name: (lab.project / name).read_text() for name in SLUGIFY | ROUND} == SLUGIFY | ROUND
    assert next(blocks, None) is None
