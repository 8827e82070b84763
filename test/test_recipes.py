"""docs/recipes.md, as it stands."""

import json
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from lab import QUESTION, ROOT, Lab, Session, parse, until
from sshd import serve

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.S)[1]


def test_every_recipe(lab):
    recipes = iter(re.findall(r"```sh\n(.*?)```", PAGE, re.S))
    lab.env["FLEET_SPAWN_COMMAND"] = "claude --permission-mode manual"
    lab.install().program("make", "touch made")

    def follow():
        return lab.sh(next(recipes))

    started = sorted(parse(follow()), key=lambda record: record["name"])  # each is printed as it gets there
    sessions = [Session(lab, record["id"]) for record in started]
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
    drafting = lab.start("drafting")
    drafting.draft("half a thought")
    lab.sh(next(recipes), status=1)
    assert sorted(session["name"] for session in lab.states()) == ["drafting", "web"]
    assert "half a thought" in drafting.box()
    assert next(recipes, None) is None


def test_a_stashed_draft_is_spared_too(lab, claude):
    claude.draft("half a thought")
    claude.keys("C-s")
    claude.sees("stashed")
    assert "has a draft" in lab.refusal("fleet-kill", "one", "--unless-draft")["detail"]


def test_a_makefile_is_said_to_have_lost_its_tabs(lab):
    (lab.project / "Makefile").write_text("all:\n\ttouch x\n")
    started = lab.one("fleet-spawn", "--name", "one", "--file", "Makefile")
    lab.run("fleet-wait", "one", "--until", "idle")
    for result in started, lab.one("fleet-send", "one", "--file", "Makefile"):
        assert "changed (each tab became four spaces)" in result["detail"]


@pytest.fixture
def ntfy():
    """A server on loopback that keeps what is posted to it."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", posts
        server.shutdown()


def test_two_requests_in_a_row_are_answered_from_a_phone(lab, ntfy):
    address, posts = ntfy
    settings = block("toml").replace("https://ntfy.sh/", address).replace("YOUR TOPIC", "0f3a")
    assert re.findall(r"\w+://\S+", settings) == [address]
    lab.night()
    (lab.home / ".config/fleet/config.toml").write_text(settings)
    (lab.home / ".profile").write_text(f"PATH={shlex.quote(lab.env['PATH'])}\n")
    claude = lab.start("api")
    lab.run("fleet-schedule", "api", "--at", "now", "-m", f"@bash TOKEN=hunter22 touch x;; {QUESTION}")
    lab.popen(["fleet-sweep"])

    def command_in_post(number):
        until(lambda: len(posts) > number, what=claude.screen)
        path, post = posts[number]
        assert (path, post["topic"], post["title"], post["priority"]) == ("/", "0f3a", "fleet: api", 4)
        assert post.keys() == {"topic", "title", "priority", "message"}
        assert len(post["message"].encode()) <= 4096
        return re.search("Run: (.*)\nOr: fleet-deny ", post["message"])[1]

    with Lab() as phone:
        serve(phone, {"laptop": lab})

        def over_ssh(command, status=0):
            return parse(phone.sh(re.sub('fleet-approve[^"]*', command, block("console")), status=status))[0]

        first = command_in_post(0)
        assert "TOKEN=*** touch x" in posts[0][1]["message"]
        over_ssh(first)
        second = command_in_post(1)
        assert "Which db? 1) pg 2) sqlite" in posts[1][1]["message"]
        assert "has gone" in over_ssh(first, status=1)["detail"]
        assert "answered 'pg'" in over_ssh(second)["detail"]
    assert (lab.project / "x").exists()
