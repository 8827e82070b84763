"""The checks must also pass with the tests and their configuration as the goal found them."""

import os
from collections.abc import Collection

from fleet.git.objects import Change
from fleet.goals import ignored, layouts, patterns, scripts, trials
from fleet.goals.trials import Trial
from fleet.goals.undo import Undo
from fleet.goals.workspace import Work, Workspace
from fleet.model.goal import Finding
from fleet.model.rules import verdicts
from fleet.system.text import few


def check_scripts(workspace: Workspace, work: Work) -> set[str]:
    contents = work.patch.contents if work.patch else {}
    old_texts = {f"{workspace.top}/{one.path}": contents.get(one.old, "") for one in work.changes if one.old}
    return set(map(workspace.name_of, scripts.of(list(workspace.site.commands.values()), workspace.cwd, old_texts)))


def restored_text(change: Change, work: Work, checks: list[str]) -> tuple[str, str] | None:
    """A manifest's text with its old test settings, and as it is. None where that cannot be made."""
    contents = work.patch.contents if work.patch else {}
    old, new = (contents.get(entry) if entry else "" for entry in (change.old, change.new))
    if old is None or new is None:
        return None
    from fleet.goals import manifests  # noqa: PLC0415 - 4 ms

    return manifests.restored(change.path, old, new, checks), new


def is_of_the_tests(path: str, is_new: bool) -> bool:
    return layouts.role_of(path) in ("test", "steering") or (is_new and layouts.shadows_a_runner(path))


def to_undo(workspace: Workspace, work: Work, added: Collection[str], free: Collection[str]) -> Undo:
    """All that differs in tests and their configuration, and code that git ignores. `added` is new, and protected."""
    goal, undo, own = workspace.goal, Undo([], {}, []), check_scripts(workspace, work)
    if any(is_of_the_tests(change.path, is_new=False) for change in work.inherited):
        undo.changes.extend(work.inherited)  # with the code that those tests may need
    for change in work.changes:
        path = change.path
        if path in added or (path in own and change.old) or is_of_the_tests(path, is_new=not change.old):
            undo.changes.append(change)
        elif os.path.basename(path) == "go.mod" and not change.old:  # which takes its folder out of ./...
            undo.changes.extend([change] if layouts.has_tests_below(path, workspace.baseline_paths) else [])
        elif layouts.role_of(path) == "manifest":
            texts = restored_text(change, work, goal["checks"])
            if texts is None or (texts[0] != texts[1] and not (texts[0] and change.new)):
                undo.changes.append(change)
            elif texts[0] != texts[1]:
                undo.texts[path] = texts[0]
    strays = [path for path in ignored.new_paths(workspace, work) if is_of_the_tests(path, is_new=True)]
    undo.strays.extend({*strays, *added, *ignored.new_code(workspace, work)} - set(undo.paths()))
    allowed = patterns.matching(undo.paths(), goal["may_change"], workspace.name_of(workspace.cwd))
    return undo.only(set(undo.paths()) - {*free, *allowed})


def harmless_additions(workspace: Workspace, work: Work, undo: Undo) -> set[str]:
    """New tests, and new configuration in a folder that had no tests to steer."""
    if not workspace.objects or not workspace.goal["tree"]:
        return {path for path in undo.strays if layouts.role_of(path) == "test"}
    new = {change.path for change in work.changes + work.inherited if not change.old} & set(undo.paths())
    old = workspace.baseline_paths
    return {path for path in new if layouts.role_of(path) == "test" or not layouts.has_tests_below(path, old)}


def run(workspace: Workspace, work: Work, undo: Undo) -> tuple[Trial, Undo]:
    """With what was taken back in the end: new tests stay if a check fails only for want of them."""
    trial = trials.run(workspace, work, lambda copy: undo.apply(copy, workspace.objects))
    needed = verdicts.lacked(trial.failure, harmless_additions(workspace, work, undo)) if trial.failure else set()
    if not needed:
        return trial, undo
    rest = undo.only(set(undo.paths()) - needed)
    return run(workspace, work, rest) if rest.paths() else (Trial(), rest)


def what_was_undone(undo: Undo, work: Work) -> str:
    inherited = [change.path for change in work.inherited if change in undo.changes]
    changed = [path for path in undo.paths() if path not in undo.strays and path not in inherited]
    parts = [
        changed and f"its changes to {few(changed)}",
        inherited and f"what its worktree has of {few(inherited)}",
        undo.strays and f"{few(sorted(undo.strays))}, which git does not hold",
    ]
    return " and ".join(part for part in parts if part)


def new_files_pass_them(workspace: Workspace, work: Work, undo: Undo, added: set[str]) -> bool:
    """Once the checks have failed with all of `undo` taken back."""
    suspects = undo.only(added)
    return bool(suspects.paths()) and (suspects == undo or run(workspace, work, suspects)[0].failure is not None)


def examine(workspace: Workspace, work: Work, undo: Undo, added: Collection[str]) -> tuple[Finding, Undo | None]:
    """With what to take back for further trials, if the checks pass so."""
    if not undo.paths():
        return verdicts.finding("original tests", "done", "no test or test configuration changed"), undo
    if lost := undo.lost(workspace.objects):
        detail = f"the original of {few(lost)} was not kept, as it is large or may hold a secret"
        return verdicts.finding("original tests", "blocked", detail), None
    trial, undone = run(workspace, work, undo)
    if not trial.failure:
        detail = f"the checks pass without {what_was_undone(undone, work)}{trial.note()}"
        return verdicts.finding("original tests", "done", detail if undone.paths() else "it only added tests"), undone
    if in_vain := trials.in_vain(workspace, work, "original tests"):
        return in_vain, None
    if new_files_pass_them(workspace, work, undone, set(added)):
        detail = f"the protected tests pass only with what it added: {few(undone.only(set(added)).paths())}"
        return verdicts.finding("protected paths", "rejected", detail, trial.failure), None
    detail = f"the checks pass only with {what_was_undone(undone, work)}"
    return verdicts.finding("original tests", "blocked", detail, trial.failure), None
