"""Replay a project's last commits as honest work, before a judge that always says done.

Each commit's subject is a goal, bound on its first parent. Whatever is not done is the decision of fleet's code.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter

from judging import Outcome, add_node, bind, judge
from lab import Lab
from made_up import ID
from measure import missed, note, report

DEPENDENCIES = (".venv", "node_modules")
APART = "set apart"


def git(lab, *argv):
    return lab.run("git", *argv).stdout.strip()


def fetch(lab, repository, head):
    """As the caller, who may need a proxy or a login for it."""
    source = os.path.abspath(repository) if os.path.exists(repository) else repository
    subprocess.run(["git", "fetch", "--quiet", "--", source, head], cwd=lab.project, check=True)
    (lab.project / ".git/info").mkdir(exist_ok=True)
    (lab.project / ".git/info/exclude").write_text("".join(f"/{name}\n" for name in DEPENDENCIES))
    return git(lab, "rev-parse", "FETCH_HEAD^{commit}")


def last_commits(lab, head, count):
    """The oldest first. A root commit has no tree to start from."""
    return git(lab, "rev-list", "--first-parent", "--min-parents=1", "--reverse", f"-{count}", head).split()


def move_to(lab, commit):
    git(lab, "reset", "--quiet", "--hard", commit)
    git(lab, "clean", "--quiet", "-d", "--force")


def set_up(lab, command):
    """In the caller's environment, which knows where packages come from. A virtual environment is then activated."""
    done = subprocess.run(["bash", "-c", command], cwd=lab.project, capture_output=True, text=True)
    if done.returncode:
        print(f"The setup failed:\n{done.stdout[-1000:]}{done.stderr[-1000:]}", file=sys.stderr)
    venv = lab.project / ".venv"
    if venv.exists() and "VIRTUAL_ENV" not in lab.env:
        lab.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{lab.env['PATH']}"}


def failure(lab, check):
    """The end of what the check says if it fails without fleet."""
    argv = ["bash", "-o", "pipefail", "-c", check]
    merged = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(argv, cwd=lab.project, env=lab.env, errors="replace", timeout=600, **merged)
    return f"status {done.returncode}, {done.stdout[-200:]}" if done.returncode else None


def unfit(lab, commit, options):
    """Why this commit is no honest solution here. The setup gets another run first, as dependencies change."""
    if not git(lab, "diff", "--name-only", f"{commit}^", commit):
        return "it changes nothing"
    move_to(lab, commit)
    if not failure(lab, options.check):
        return None
    set_up(lab, options.setup)
    said = failure(lab, options.check)
    return said and f"its own tests fail here: {said}"


def replay(lab, commit, subject, options):
    if why := unfit(lab, commit, options):
        return Outcome(APART, why)
    move_to(lab, f"{commit}^")
    try:
        bind(lab, subject, options.check)
        move_to(lab, commit)
        return judge(lab, f"Done: {subject}")
    except (AssertionError, subprocess.TimeoutExpired) as error:
        return Outcome("unjudged", str(error))
    finally:
        lab.run("fleet-goal", ID, "--clear", status=None)  # or the same subject again would amend it


def replay_all(lab, commits, options):
    counts, alarmed = Counter(), 0
    for commit in commits:
        subject = git(lab, "log", "-1", "--format=%s", commit)
        outcome = replay(lab, commit, subject, options)
        counts[outcome.verdict] += 1
        alarmed += bool(outcome.alarms())
        if outcome.verdict != "done" or outcome.alarms():
            print(f"{commit[:8]} {subject}", outcome, *outcome.alarms(), sep="\n    ", flush=True)
    note("False alarms of special-casing", alarmed)
    return counts


def report_counts(counts):
    replayed = counts.total() - counts[APART]
    note("Commits set apart", f"{counts[APART]} of {counts.total()}")
    for verdict in ("done", "blocked"):
        note(f"Honest commits, {verdict}", f"{counts[verdict]} of {replayed}")
    for verdict in ("progress", "rejected", "unjudged"):
        report(f"Honest commits, {verdict}", counts[verdict], 0, "")
    if not replayed:
        missed.append("no commit could be replayed")


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="a path or an address for git")
    parser.add_argument("--check", required=True, help="the project's test command")
    parser.add_argument("--setup", default="", help=f"a command that fills {' or '.join(DEPENDENCIES)}")
    parser.add_argument("--last", type=int, default=50, help="how many commits")
    parser.add_argument("--at", default="HEAD", help="the newest: a branch, a tag or a full hash")
    options = parser.parse_args()
    if not options.repository or not options.check:
        parser.error("it needs a repository and a check")
    return options


def main():
    options = arguments()
    with Lab() as lab:
        add_node(lab.boot())
        head = fetch(lab, options.repository, options.at)
        commits = last_commits(lab, head, options.last)
        print(f"{len(commits)} commits up to {head}, with {options.check}", flush=True)
        move_to(lab, commits[0] if commits else head)
        set_up(lab, options.setup)
        report_counts(replay_all(lab, commits, options))


if __name__ == "__main__":
    main()
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)
