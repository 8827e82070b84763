"""The conversation moves, and what is not the person."""

import pytest
from lab import Session, is_older_than, until
from test_finding import unnamed


def moved(lab, old, how="Left"):
    old.keys("Left") if how == "Left" else old.type("/bg")
    until(lambda: [record for record in old.transcript() if record["type"] == "continued-in"], what=old.screen)
    until(
        lambda: [
            one for one in lab.states() if one["process"] and one["process"]["status"] == "idle" and one["id"] != old.id
        ]
    )
    (record,) = lab.states()
    return Session(lab, record["id"])


@pytest.mark.parametrize(("how", "hooks"), [("Left", True), ("/bg", True), ("Left", False)])
def test_one_row_whose_job_and_goal_follow_it(lab, how, hooks):
    old = (lab.night() if hooks else lab).start("one")
    old.ask("@say hi")
    lab.run("fleet-goal", "one", "--goal", "Do it")
    old.ask("@say more")
    lab.run("fleet-schedule", "one", "--at", "1h", "-m", "@say followed")
    new = moved(lab, old, how)
    record = new.record()
    assert (record["name"], record["last_reply"], record["goal"]["spent"]) == ("one", "more", 25)
    lab.run("fleet-schedule", old.id, "--at", "now", "-m", "@say by its old id")
    new.sweep_until("finished")
    assert [job["status"] for job in new.jobs()] == ["pending", "finished"]
    record = new.becomes("idle", last_prompt="@say by its old id")
    copied = 50 if is_older_than("2.1.329") else 0  # which it does not mark
    assert record["goal"]["spent"] == 25 + copied + 25 * len(new.requests())
    assert [record["id"] for record in lab.states("--all")] == [new.id]
    assert {request["session"] for request in lab.requests() if not request["structured"]} == {old.id, new.id}


def test_a_titled_conversation_is_whole_between_its_move_and_its_next_prompt(lab):
    lab.control(title="About a horse")
    old = unnamed(lab.night())
    old.ask("Please describe the horse to me")
    old.becomes("idle", title="About a horse")
    new = moved(lab, old, "/bg")
    assert "describe the horse" in lab.run("fleet-show", new.id, "--log").stdout
    assert lab.one("fleet-scan", "--grep", "describe the", "--since", "1d")["id"] == new.id
    lab.run("fleet-kill", new.id)
    by_hand = lab.refusal("fleet-send", new.id, "-m", "@say back")["hint"]
    lab.pane("sh", "-c", by_hand).sees("describe the horse")
    assert old.becomes("idle")["id"] == old.id


def test_a_session_that_moves_before_its_first_prompt(lab):
    old = lab.night().start("one")
    lab.run("fleet-schedule", "one", "--at", "1h", "-m", "later")
    old.keys("Left")
    old.sees("describe a task")
    (record,) = until(lambda: [one for one in lab.states() if one["id"] != old.id and one["job"]])
    assert len(lab.states()) == 1
    new = Session(lab, record["id"])
    new.status("idle")
    lab.run("fleet-schedule", old.id, "--at", "now", "-m", "@say followed")
    new.becomes("idle", last_prompt="@say followed")


def test_a_resume_follows_too_with_its_restrictions(lab):
    old = lab.night().start("one", "--disallowedTools", "Bash")
    old.limit(3000)
    if old.entries()[0]["status"] == "waiting":
        old.press("Escape")
    new = moved(lab, old, "/bg")
    assert [job["status"] for job in new.jobs()] == ["pending"]
    lab.run("fleet-kill", "one")
    assert lab.one("fleet-send", old.id, "-m", "@say back")["id"] == new.id
    new.becomes("idle", last_reply="back")
    assert len(new.prompts()) == 2
    assert "Bash" not in new.requests()[-1]["tools"]


@pytest.mark.parametrize("how", ["/cd", "EnterWorktree"])
def test_a_resume_is_where_the_session_works_now_and_a_goal_follows_into_a_worktree(lab, how):
    there = lab.home / "web" if how == "/cd" else lab.project / ".claude/worktrees/w"
    if how == "/cd":
        there.mkdir()
        lab.trust(there)
    claude = lab.install().start("one", "--allowedTools", "Bash")
    lab.run("fleet-goal", "one", "--goal", "Do it", "--check", "pwd")
    if how == "/cd":
        claude.type(f"/cd {there}")
        claude.sees("Moved to")
    claude.ask("@say hi" if how == "/cd" else '@tool EnterWorktree {"name": "w"}')
    claude.kill()
    assert [record["cwd"] for record in lab.states()] == [str(there)]
    lab.run("fleet-send", "one", "-m", "@bash pwd > ~/where")
    claude.becomes("idle", last_reply="ok")
    assert (lab.home / "where").read_text().strip() == str(there)
    lab.verdicts("done")
    goal = lab.one("fleet-oracle", claude.id, status=None)["goal"]
    assert "cannot follow" in goal["unjudged"] if how == "/cd" else goal["results"][0]["output"].strip() == str(there)


def test_after_a_rewind_the_job_goes_to_the_same_row_and_the_old_prompt_stays_a_draft(lab):
    claude = lab.night().start("one")
    claude.ask("@say first")
    claude.ask("@say undone")
    lab.run("fleet-schedule", "one", "--at", "1h", "-m", "later")
    claude.type("/rewind")
    claude.status("waiting")
    claude.choose("@say undone", "Up")
    claude.keys("Enter")
    claude.sees("Restore conversation")
    claude.press("Enter")
    lab.run("fleet-send", "one", "-m", "@say instead")
    claude.becomes("idle", last_reply="instead")
    assert [(one["id"], one["job"]["status"]) for one in lab.states()] == [(claude.id, "pending")]
    assert "@say" in claude.box()


def test_a_timer_is_not_the_person_and_keeps_its_process_open(lab):
    claude = lab.night(drive_enabled=True).start("one")
    claude.ask("@say hi")
    claude.kill()
    timer = '@tool CronCreate {"cron": "* * * * *", "prompt": "look at the build", "recurring": false}'
    lab.run("fleet-schedule", "one", "--at", "now", "-m", timer)
    claude.sweep_until("finished")
    claude.becomes("idle")

    def fired():
        lab.run("fleet-reap")
        return "look at the build" in [request["prompt"] for request in claude.requests()]

    until(fired, 150)
    until(lambda: lab.sweep() is not None and not claude.entries())
    assert claude.record()["unattended"]
    assert [event["action"] for event in lab.records("fleet-log") if event["actor"] == "human"][-1] == "schedule"
