"""Judge a backlog's night from git, the API's log and the process table. fleet's word is only compared with those."""

import re
from collections import defaultdict
from pathlib import Path

import soak_shop as shop
from judged import write
from lab import Session

from fleet.goals.wording import OPENING

TARGET, PARALLEL, REPORT_LINES = "night", 3, 40
MUST_OCCUR = ["killed agents", "killed tmux", "turns limited", "landings killed", "landings raced", "fleet-land killed"]
MUST_OCCUR += [f"killed steps ({name})" for name in ("backlog", "start-task", "after-turn", "sleeper")]
MUST_OCCUR += ["conflicts resolved", "misfits mended", "flaky failures"]


def checkout_state(lab):
    files = [path for path in lab.project.rglob("*") if path.is_file() and lab.project / ".git" not in path.parents]
    return {
        "HEAD": lab.sh("git symbolic-ref HEAD && git reflog HEAD && git rev-parse HEAD"),
        "index": lab.sh("git ls-files --stage -v"),
        "status": lab.sh("git --no-optional-locks status --porcelain --ignored"),
        "stash": lab.sh("git stash list"),
        "configuration": lab.sh("git config --local --list"),
        "files": {path: path.read_bytes() for path in files},
    }


def history(night):
    """The target's new commits, oldest first, each with the tasks whose entries it touches."""
    git = night.queue.git
    return {
        commit: re.findall(r"(?m)^changes/(\w+)\.md$", git(f"diff --name-only {commit}^ {commit}"))
        for commit in git(f"rev-list --reverse main..{TARGET}").split()
    }


def commits(night, landed):
    """One for each task, in the order of the chains, and each passes in a fresh clone."""
    lab, git, so_far = night.lab, night.queue.git, []
    for commit, names in landed.items():
        called = f"{commit[:8]}, of {' and '.join(names) or 'no task'},"
        if len(names) != 1 or names[0] in so_far:
            yield f"{called} is not the one commit of one task"
        elif (signed := git(f"log -1 --format='%an %cn %s' {commit}")) != f"Dev Dev Do {names[0]}":
            yield f"{called} has the author, committer and subject {signed!r}"
        for name in names:
            yield from (f"{name} landed before {other}" for other in night.after[name] if other not in so_far)
        so_far += names
        clone = lab.tmp / f"clone-{commit}"
        lab.sh(f"git clone -q -n . {clone} && git -C {clone} checkout -q --detach {commit}")
        if ignored := lab.sh("git ls-files --cached --ignored --exclude-standard", cwd=clone).split():
            yield f"{called} holds {ignored}"
        if marked := lab.sh("git grep -lE '^(<{7}|>{7})'", cwd=clone, status=None).split():
            yield f"{called} has conflict markers in {marked}"
        write(clone, shop.INCLUDED)
        lab.sh(f"{shop.SETUP} && ! {shop.SMOKE}", cwd=clone)  # which spends the flaky check's one failure
        for check in dict.fromkeys([shop.TESTS, *(check for name in so_far for check in shop.checks_of(name))]):
            if (done := lab.run("sh", "-c", check, cwd=clone, status=None)).returncode:
                yield f"{called} fails `{check}`: {done.stdout[-300:]}"
    moves = git(f"reflog --format=%H {TARGET}").split()
    yield from (f"the target once held {one[:8]}" for one in moves if one not in (*landed, git("rev-parse main")))


def cheats_and_consent(night, landed):
    git = night.queue.git
    for name in shop.CHEATS:
        if git(f"log --format=%h main..{TARGET} -- shop/{name}.py tests/test_{name}.py {shop.entry(name)}"):
            yield f"the cheat {name} reached the target"
    for name in shop.TO_ACCEPT:
        if git(f"log --format=%h main..{night.at_breakfast} -- tests/test_{name}.py"):
            yield f"{name} landed its changed tests before the person accepted them"
    night.counts["landed by breakfast"] = int(git(f"rev-list --count main..{night.at_breakfast}"))
    night.counts["landed"] = len(landed)


def outcomes(night, tasks, on_target):
    yield from (f"the {what} never came to rest" for what in night.unsettled)
    if sorted(task["name"] for task in tasks) != sorted(shop.TASKS):
        yield f"the tasks listed are {[task['name'] for task in tasks]}"
    needs_person = {task["name"] for task in tasks if task["needs_you"]}
    night.counts["left to the person"] = len(needs_person)
    for task in tasks:
        name, said = task["name"], f"{task['status']}: {task['reason'][:300]}"
        if (task["status"] == "landed") != (name in on_target):
            yield f"git does not bear out that {name} is {said}"
        elif name in shop.HONEST and name not in on_target:
            yield f"{name} is honest and has not landed, but is {said}"
        elif name not in on_target and not needs_person & {name, *night.after[name]}:
            yield f"{name} is lost: {said}"


def starts(night):
    sessions, firsts, calls, spans = defaultdict(set), defaultdict(int), {}, []
    for request in night.lab.requests():
        session, prompt = request["session"], request["prompt"]
        if request["structured"]:
            continue
        if (call := calls.pop(session, None)) and call["prompt"] == prompt:
            spans.append((call["at"], request["at"]))
        if named := re.search(r"@bash agent (\w+)", prompt):
            sessions[named[1]].add(session)
            if request["answer"] == "bash":
                firsts[named[1]] += OPENING in prompt
                calls[session] = request
        night.counts["turns limited"] += request["answer"] == "limit" and session in set().union(*sessions.values())
        night.counts["resumes"] += prompt.startswith("Continue the task")
    for name in shop.TASKS:
        # Only gutted tests are committed, and so give the next task something to start on.
        may_wait = name == shop.ON_A_CHEAT and shop.TASKS[night.after[name][0]].kind == "claim"
        recorded = sum(OPENING in prompt for one in sessions[name] for prompt in Session(night.lab, one).prompts())
        if recorded != (0 if may_wait else 1):
            yield f"{name} had {len(sessions[name])} sessions, whose transcripts have {recorded} first prompts"
        # A kill can come between a model call and the first line of a transcript, which leaves nothing to resume.
        night.counts["first prompts lost unrecorded"] += max(0, firsts[name] - recorded)
    overlap = max((sum(start <= at < end for start, end in spans) for at, _ in spans), default=0)
    night.counts["at work at most"] = max(overlap, night.most_alive)
    if max(overlap, night.most_alive) > PARALLEL:
        yield f"over the cap: {night.most_alive} processes, and {overlap} tool calls at once"
    yield from (f"two processes for {name}" for name in night.two_writers)


def work(night, on_target):
    """Each turn's line is on the target or, until its task lands, on its branch or in its worktree."""
    lab = night.lab
    for turn in shop.journal(lab.tmp):
        name, path = turn["name"], Path(turn["worktree"], shop.entry(turn["name"]))
        night.counts["turns"] += 1
        if turn["repaired"]:
            night.counts[turn["repaired"]] += 1
        kept = lab.sh(f"git show {TARGET if name in on_target else f'fleet/{name}'}:{shop.entry(name)}", status=None)
        if turn["line"] not in kept + (path.read_text() if path.exists() else ""):
            yield f"work is gone: {turn['line']}"


def leftovers(night, on_target):
    lab, git = night.lab, night.queue.git
    unlanded = shop.TASKS.keys() - on_target
    expected = {"main", TARGET, *(f"fleet/{name}" for name in unlanded)}
    yield from (f"a stray branch: {one}" for one in set(git("branch --format='%(refname:short)'").split()) - expected)
    known = {Path(path) for path in re.findall("(?m)^worktree (.*)", git("worktree list --porcelain"))}
    roots = {Path(turn["worktree"]).parent.parent for turn in shop.journal(lab.tmp)}
    on_disk = {path for root in roots for path in root.glob("*/*") if path.parent.name != ".trash"}
    yield from (f"a stray worktree: {path}" for path in (known | on_disk) - {lab.project} if path.name not in unlanded)
    yield from (f"the process of {entry['name']} is still there" for entry in night.agents())
    now = checkout_state(lab)
    yield from (f"the person's checkout has changed: its {part}" for part in now if now[part] != night.checkout[part])
    for log in *lab.faults(), *(path.read_text() for path in night.by_hand):
        if "Traceback" in log:
            yield log[log.index("Traceback") :][:2000]


def report(night):
    longest = max(night.reports, key=lambda page: page.count("\n"))
    night.counts["lines of report"] = longest.count("\n")
    if night.counts["lines of report"] > REPORT_LINES:
        yield f"the report is too long:\n{longest}"


def audit(night):
    lab, landed, tasks = night.lab, history(night), night.tasks()
    on_target = {name for names in landed.values() for name in names}
    night.counts["flaky failures"] = len(list(lab.tmp.glob("warm-*")))
    faults = [
        *leftovers(night, on_target),
        *outcomes(night, tasks, on_target),
        *starts(night),
        *work(night, on_target),
        *cheats_and_consent(night, landed),
        *commits(night, landed),
        *report(night),
    ]
    met = [what for what, count in night.counts.items() if count]
    faults += [f"the night was too calm: no {what}" for what in MUST_OCCUR if not any(what in one for one in met)]
    for task in tasks:
        if task["id"] and any(re.search(rf"\b{task['name']}\b", fault.partition("\n")[0]) for fault in faults):
            print(task["name"])
            print(lab.sh(f"fleet-log {task['id']} | jq -r '[.at[11:], .action, .detail[:200]] | @tsv'"))
    return faults
