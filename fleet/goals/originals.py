"""The checks must also pass with the tests and their configuration as the goal found them."""

import os
from collections.abc import Collection

from fleet.git.objects import Change
from fleet.goals import layouts, manifests, patterns
from fleet.goals.undo import Undo
from fleet.goals.workspace import Trial, Work, Workspace
from fleet.model.goal import Finding
from fleet.model.rules import verdicts
from fleet.system.text import few

NO_COPY = "the checks fail in a plain copy of the tree too, so {} could not be tried"


def check_scripts(workspace: Workspace) -> set[str]:
    commands = workspace.site().commands.values()
    words = [word for command in commands for word in layouts.scripts_in(command)]
    return {workspace.name_of(os.path.join(workspace.cwd, word)) for word in words}


def restored_text(change: Change, work: Work, checks: list[str]) -> tuple[str, str] | None:
    """A manifest's text with its old test settings, and as it is. None where that cannot be made."""
    contents = work.patch.contents if work.patch else {}
    old, new = (contents.get(entry) if entry else "" for entry in (change.old, change.new))
    if old is None or new is None:
        return None
    return manifests.restored(change.path, old, new, checks), new


def is_of_the_tests(path: str, is_new: bool) -> bool:
    return layouts.role_of(path) in ("test", "steering") or (is_new and layouts.shadows_a_runner(path))


def to_undo(workspace: Workspace, work: Work, added: Collection[str], free: Collection[str]) -> Undo:
    """All that the work did to tests and their configuration. `added` are new files in protected paths."""
    goal, undo, scripts = workspace.goal, Undo([], {}, []), check_scripts(workspace)
    for change in work.changes:
        path = change.path
        if path in added or (path in scripts and change.old) or is_of_the_tests(path, is_new=not change.old):
            undo.changes.append(change)
        elif layouts.role_of(path) == "manifest":
            texts = restored_text(change, work, goal["checks"])
            if texts is None or (texts[0] != texts[1] and not (texts[0] and change.new)):
                undo.changes.append(change)
            elif texts[0] != texts[1]:
                undo.texts[path] = texts[0]
    ignored = [path for path in workspace.newly_ignored(work) if is_of_the_tests(path, is_new=True)]
    undo.strays.extend({*ignored, *added} - set(undo.paths()))
    allowed = patterns.matching(undo.paths(), goal["may_change"], workspace.name_of(workspace.cwd))
    return undo.only(set(undo.paths()) - {*free, *allowed})


def harmless_additions(workspace: Workspace, work: Work, undo: Undo) -> set[str]:
    """New tests, and new configuration in a folder that had no tests to steer."""
    new = {change.path for change in work.changes if not change.old} & set(undo.paths())
    checkout, start = workspace.checkout, workspace.goal["tree"]
    if not checkout or not start:
        return {path for path in undo.strays if layouts.role_of(path) == "test"}
    old_tests = list(filter(layouts.is_test, checkout.objects.paths(start)))

    def steers_old_tests(path: str) -> bool:
        folder = os.path.join(os.path.dirname(path), "")
        return layouts.role_of(path) != "test" and any(test.startswith(folder) for test in old_tests)

    return {path for path in new if not steers_old_tests(path)}


def run(workspace: Workspace, work: Work, undo: Undo) -> tuple[Trial, Undo]:
    """With what was taken back in the end: new tests stay if a check fails only for want of them."""
    trial = workspace.trial(work, lambda copy: undo.apply(copy, workspace.objects))
    additions = harmless_additions(workspace, work, undo) if trial.failure else set()
    if not trial.failure or not additions or not verdicts.only_lacks(trial.failure, additions):
        return trial, undo
    rest = undo.only(set(undo.paths()) - additions)
    return run(workspace, work, rest) if rest.paths() else (Trial(None, False), rest)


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
        detail = f"the checks pass without its changes to {few(undone.paths())}{trial.note()}"
        return verdicts.finding("original tests", "done", detail if undone.paths() else "it only added tests"), undone
    if workspace.fails_in_any_copy(work):
        return verdicts.finding("original tests", "blocked", NO_COPY.format("the original tests"), trial.failure), None
    if new_files_pass_them(workspace, work, undone, set(added)):
        detail = f"the protected tests pass only with what it added: {few(undone.only(set(added)).paths())}"
        return verdicts.finding("protected paths", "rejected", detail, trial.failure), None
    detail = f"the checks pass only with its changes to {few(undone.paths())}"
    return verdicts.finding("original tests", "blocked", detail, trial.failure), None
