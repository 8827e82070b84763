"""A resume is the same session, and fleet's own calls are paid as the session is."""

import json
import sqlite3
import time

import psutil
import pytest
from lab import Session, until

KEY = "sk-ant-api03-made-up-0123456789abcdefghij"
SHOW_ENV = "@bash env > ~/env"


def resumed(lab, session, prompt="@say back", **options):
    """The API's view of the first turn after a kill."""
    session.kill()
    before = len(session.requests())
    assert lab.one("fleet-send", session.id, "-m", prompt, **options)["via"] == "resume"
    until(lambda: len(session.requests()) > before)
    session.status("idle", "waiting")
    return session.requests()[before]


def environment(lab):
    return dict(line.partition("=")[::2] for line in (lab.home / "env").read_text().splitlines())


@pytest.mark.parametrize("flag", ["--safe-mode", "--setting-sources=project", "--restricted"])
def test_with_no_hook_a_launch_is_learned_or_else_the_resume_is_refused(lab, flag):
    learned = lab.night().start("learned", flag, "--disallowedTools", "Edit")
    learned.ask("@say hi")
    lab.sweep()
    unknown = lab.start("unknown", flag)
    unknown.ask("@say hi")
    assert "Edit" not in resumed(lab, learned)["tools"]
    unknown.kill()
    assert "claude --resume" in lab.refusal("fleet-send", "unknown", "-m", "go")["hint"]
    lab.run("fleet-schedule", "unknown", "--at", "now", "-m", "go")
    until(lambda: unknown.jobs()[0]["held"])
    lab.run("fleet-schedule", "unknown", "--cancel")
    assert "no flags" in lab.one("fleet-attach", "unknown", "--background", "--dry-run")["detail"]
    assert lab.one("fleet-send", "unknown", "--without-launch", "-m", "go")["via"] == "resume"


@pytest.mark.parametrize("signal", [9, 15])
def test_a_launch_does_not_stand_for_a_later_process_that_no_hook_saw(lab, signal):
    claude = lab.install().start("one")
    claude.ask("@say hi")
    claude.kill(15)
    again = lab.start("one", "--resume", claude.id, "--safe-mode", "--disallowedTools", "Bash")
    until(lambda: claude.entries()[0]["startedAt"] < 1000 * (time.time() - 1))
    again.ask("@say narrower")
    again.kill(signal)
    assert "does not know how" in lab.refusal("fleet-send", "one", "-m", "go")["detail"]


def test_the_environment_is_the_launchs_less_its_secrets(lab):
    lab.night().tmux("new-session", "-d", env={"DATABASE_URL": "prod", "ONLY_IN_TMUX": "1"})
    own = ["-u", "ONLY_IN_TMUX", "DATABASE_URL=dev", "DB_PASSWORD=hunter2", "CACHE=redis://u:hunter3@host"]
    claude = lab.start("one", "--allowedTools", "Bash", env=own)
    claude.ask("@say hi")
    said = lab.run("fleet-doctor", status=None).stdout
    assert "one would be resumed without CACHE, DB_PASSWORD" in said
    resumed(lab, claude, SHOW_ENV, env={"DATABASE_URL": "callers", "DB_PASSWORD": "x", "ANTHROPIC_MODEL": "haiku"})
    claude.becomes("idle", last_reply="ok")
    env = environment(lab)
    assert env["DATABASE_URL"] == "dev"
    assert not env.keys() & {"ONLY_IN_TMUX", "DB_PASSWORD", "CACHE", "ANTHROPIC_MODEL"}
    assert not lab.sh("grep -ral hunter ~/.local/state ~/.cache || true")
    lab.run("fleet-spawn", "-m", SHOW_ENV, "--", "--permission-mode", "manual", "--allowedTools", "Bash")
    until(lambda: "DATABASE_URL" not in environment(lab))


@pytest.mark.parametrize("seen_by", ["sweep", "exit", "nothing, as it stayed"])
def test_the_mode_is_the_present_one(lab, seen_by):
    claude = lab.night().start("one", mode="acceptEdits")
    claude.ask("@say hi")
    lab.sweep()
    if seen_by in ("sweep", "exit"):
        claude.keys("BTab")
        claude.sees("plan mode on")
    if seen_by == "exit":
        claude.kill(15)
    else:
        lab.sweep()
        claude.kill()
    lab.run("fleet-send", "one", "-m", "@say back")
    modes = [record["permissionMode"] for record in claude.transcript() if record.get("promptSource")]
    assert modes == ["acceptEdits", "plan" if seen_by in ("sweep", "exit") else "acceptEdits"]


@pytest.mark.parametrize(
    ("env", "first", "command", "model"),
    [
        ([], "@say hi", "/model haiku", "haiku"),
        ([], "@say hi", "/model", "opus"),
        (["ANTHROPIC_MODEL=sonnet"], "@say hi", "/model opus", "opus"),
        (["ANTHROPIC_MODEL=opus"], "@status 529", None, "opus"),
        (["ANTHROPIC_MODEL=claude-sonnet-4-5"], "@say hi", None, "claude-sonnet-4-5"),
    ],
)
def test_the_model_is_the_present_one(lab, env, first, command, model):
    claude = lab.install().start("one", env=env)
    claude.ask(first, "idle" if "say" in first else "error")
    if command:
        claude.type(command)
        if command == "/model":
            claude.sees("Select model")
            claude.choose(r"\d\. Opus", "Down")
            claude.keys("Enter")
        until(lambda: "Set model to" in claude.screen() or "Switch model?" in claude.screen(), what=claude.screen)
        if "Switch model?" in claude.screen():
            claude.press("Enter")
        until(lambda: "Set model to" in json.dumps(claude.transcript()))
        settings = json.loads((lab.account / "settings.json").read_text())
        (lab.account / "settings.json").write_text(json.dumps(settings | {"model": "sonnet"}))  # by another session
    assert model in resumed(lab, claude)["model"]


@pytest.mark.parametrize(
    ("how", "model"), [("Haiku", "haiku"), ("Default", None), ("Haiku, in a turn", "haiku"), ("/config", "haiku")]
)
def test_a_model_that_only_a_hook_sees_chosen_is_kept(lab, how, model):
    usual = lab.install().start("usual")
    usual.ask("@say hi")
    claude = lab.start("one", "--model", "claude-opus-4-5")
    claude.ask(*(["@slow 10", "run"] if "turn" in how else ["@say hi"]))
    settings = (lab.account / "settings.json").read_text()
    if how == "/config":
        claude.type("/config model=haiku")
    else:
        claude.keys("M-p")
        claude.sees("Select model")
        claude.choose(rf"\d\. {how.partition(',')[0]}", "Up")
        claude.keys("Enter")
    store = sqlite3.connect(lab.home / ".local/state/fleet/fleet.db")
    noted = lambda: store.execute("SELECT 1 FROM notebook WHERE kind = 'model'").fetchall()  # noqa: E731
    until(lambda: noted() or "Switch model?" in claude.screen(), what=claude.screen)
    if not noted():
        claude.press("Enter")
    until(noted, what=claude.screen)
    claude.becomes("idle")
    (lab.account / "settings.json").write_text(settings)  # the choice was saved as the default
    assert (model or usual.requests()[0]["model"]) in resumed(lab, claude)["model"]


def test_the_effort_the_name_and_a_relative_path_are_kept(lab):
    (lab.project / "deny.json").write_text('{"permissions": {"deny": ["Bash"]}}')
    (lab.project / "web").mkdir()
    claude = lab.install().start("one", "--effort", "high", "--settings", "deny.json")
    claude.ask("@say hi")
    for command, shown in ("/effort low", "Set effort"), ("/rename two", "renamed"), ("/cd web", "Moved to"):
        claude.type(command)
        until(lambda: shown in json.dumps(claude.transcript()) or "❯ 1. Yes" in claude.screen())  # noqa: B023
        if "❯ 1. Yes" in claude.screen():
            claude.press("Enter")
        until(lambda: shown in json.dumps(claude.transcript()))  # noqa: B023
    request = resumed(lab, claude)
    assert (request["effort"], "Bash" in request["tools"], claude.entries()[0]["name"][:3]) == ("low", False, "two")


@pytest.mark.parametrize("hooks", [True, False])
def test_what_was_chosen_before_a_clear_is_kept(lab, hooks):
    old = (lab.install() if hooks else lab).start("one", "--model", "sonnet", "--effort", "high", mode="acceptEdits")
    for command, shown in ("/model opus", "Set model"), ("/effort low", "Set effort"):
        old.type(command)
        old.sees(shown)
    lab.sweep()
    old.keys("BTab")
    old.sees("plan mode on")
    old.type("/clear")
    (entry,) = until(lambda: [entry for entry in lab.registry() if entry["sessionId"] != old.id])
    new = Session(lab, entry["sessionId"], old.pane)
    until(lambda: "/clear" in json.dumps(new.transcript()) and not lab.processes("fleet-hook"))
    if not hooks:
        lab.sweep()
    request = resumed(lab, new)
    assert ("opus" in request["model"], request["effort"], new.record()["permission_mode"]) == (True, "low", "plan")


def test_another_key_under_the_same_name_does_not_pay(lab):
    claude = lab.install().start("one")
    claude.ask("@say hi")
    claude.kill()
    other = {"CLAUDE_CODE_OAUTH_TOKEN": "another-account"}
    assert "another value" in lab.refusal("fleet-send", "one", "-m", "go", env=other)["detail"]
    lab.run("fleet-send", "one", "-m", "go", env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
    until(lambda: len(claude.requests()) == 2)


@pytest.mark.parametrize("answer", ["rejected", "approved"])
@pytest.mark.parametrize("source", ["environment", "settings"])
def test_a_key_pays_only_if_the_person_accepted_it(lab, answer, source):
    setup = json.loads((lab.home / ".claude.json").read_text())
    (lab.home / ".claude.json").write_text(json.dumps(setup | {"customApiKeyResponses": {answer: [KEY[-20:]]}}))
    if source == "settings":
        (lab.account / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": KEY}}))
    else:
        lab.env["ANTHROPIC_API_KEY"] = KEY
    lab.log_in().night(resume_compact_over=0)
    claude = lab.start("one")
    lab.run("fleet-goal", "one", "--goal", "Do it")
    lab.verdicts("done")
    claude.ask("@say hi", "done")
    lab.run("fleet-quota", "--refresh")
    lab.run("fleet-goal", "one", "--clear")
    claude.kill()
    lab.run("fleet-schedule", "one", "--at", "now", "-m", "go")
    claude.sweep_until("finished")
    assert {request["payer"] for request in lab.api("/requests")} == {KEY if answer == "approved" else "Bearer made-up"}


@pytest.mark.parametrize(
    ("start", "then"), [("api", None), ("api/src", None), ("web", "api"), ("api", "web"), ("api", "api/src")]
)
def test_a_payer_in_a_projects_settings_pays_the_judge_and_the_resume(lab, start, then):
    for folder in "api/.claude", "api/src", "web":
        (lab.home / folder).mkdir()
    (lab.project / ".claude/settings.local.json").write_text('{"env": {"ANTHROPIC_AUTH_TOKEN": "the-project"}}')
    claude = lab.trust(lab.home / "web").start("one", cwd=lab.home / start)
    lab.sweep()
    if then:
        claude.type(f"/cd {lab.home / then}")
        claude.sees("Moved to")
    lab.run("fleet-goal", "one", "--goal", "Do it")
    claude.ask("@say hi")
    lab.verdicts("done")
    assert lab.one("fleet-oracle", "one")["state"] == "done"
    if then == "web":  # where a new process would not have it
        claude.kill()
        assert "ANTHROPIC_AUTH_TOKEN" in lab.refusal("fleet-send", "one", "-m", "go")["detail"]
    else:
        resumed(lab, claude)
    assert {request["payer"] for request in lab.api("/requests")} == {"Bearer the-project"}


def test_a_process_that_an_editor_owns_is_not_moved(history):
    path = history.register(entrypoint="claude-vscode")
    for command in "fleet-send", "fleet-schedule":
        assert "belongs to claude-vscode" in history.lab.refusal(command, "made-up", "--move", "-m", "hi")["detail"]
    assert psutil.pid_exists(int(path.stem))


@pytest.mark.parametrize("folder", [".claude-work", "work/config"])
def test_an_account_with_linked_transcripts_gets_no_second_writer(lab, folder):
    work = lab.home / folder
    work.mkdir(parents=True)
    (lab.account / "projects").mkdir()
    (work / "projects").symlink_to(lab.account / "projects")
    (work / ".claude.json").write_bytes((lab.home / ".claude.json").read_bytes())
    lab.pane(f"CLAUDE_CONFIG_DIR={work}", "claude", "@say hi").sees("● hi")
    (record,) = until(lambda: [one for one in lab.states() if one["last_reply"]])
    assert record["state"] != "gone" or folder == "work/config"
    assert "scan.config_dirs" in lab.refusal("fleet-send", record["id"], "--without-launch", "-m", "go")["detail"]
    assert lab.registry() == []
