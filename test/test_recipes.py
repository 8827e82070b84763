"""The pipelines of docs/recipes.md, as they stand."""

import re

from lab import ROOT, Session, parse, until


def test_every_recipe(lab):
    recipes = iter(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/recipes.md").read_text(encoding="utf-8"), re.S))
    lab.env["FLEET_SPAWN_COMMAND"] = "claude --permission-mode manual"
    lab.install().program("make", "touch made")

    def follow():
        return lab.sh(next(recipes))

    sessions = [Session(lab, record["id"]) for record in parse(follow())]
    follow()
    assert [session.prompts() for session in sessions] == [["Read the README", "Rebase on main"]] * 3
    lab.sh("fleet-send api -m '@bash make test'; fleet-send web -m '@bash make clean'; fleet-wait api web --until gate")
    assert len(parse(follow())) == 1
    until((lab.project / "made").exists)
    assert follow() == "web: Waits for permission to use Bash: make clean\n"
    lab.env["FLEET_SPAWN_COMMAND"] += " --allowedTools Bash"
    lab.control(next=["@bash echo notes > NOTES.md"], verdicts=[{"verdict": "done", "reason": "It is there"}])
    assert parse(follow())[0]["state"] == "done"
    for status in "pending", "cancelled":
        follow()
        assert lab.one("fleet-jobs")["status"] == status
    sessions[0].kill()
    assert [result["id"] for result in parse(follow())] == [sessions[0].id]
    assert int(follow()) == 25 * len([request for request in lab.requests() if not request["structured"]])
    follow()
    assert [session["name"] for session in lab.states()] == ["web"]
    assert next(recipes, None) is None
