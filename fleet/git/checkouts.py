"""Facts about git checkouts, read from their files: a scan has no time to run git."""

import os


def first_line(path: str) -> str:
    try:
        with open(path, errors="surrogateescape") as file:
            return file.readline().strip()
    except (OSError, ValueError):
        return ""


def root(folder: str) -> str | None:
    while not os.path.exists(folder + "/.git"):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def main(top: str) -> str:
    """The main checkout of a linked worktree, and any other itself."""
    link = first_line(top + "/.git").removeprefix("gitdir: ")
    folder, linked, _ = link.rpartition("/.git/worktrees/")
    return os.path.realpath(os.path.join(top, folder) if linked else top)


def git_folder(top: str) -> str:
    return os.path.join(top, first_line(top + "/.git").removeprefix("gitdir: ") or ".git")


def repository(top: str) -> str:
    """The git folder that all checkouts of one repository share."""
    own = git_folder(top)
    return os.path.realpath(os.path.join(own, first_line(own + "/commondir")))


def branch(folder: str) -> str | None:
    if (top := root(folder)) is None:
        return None
    head = first_line(git_folder(top) + "/HEAD")
    if head.startswith("ref: "):
        return head.removeprefix("ref: refs/heads/")
    return "HEAD" if head else None


def linked_worktrees(git: str) -> list[str]:
    links, found = git + "/worktrees", []
    for name in os.listdir(links) if os.path.isdir(links) else []:
        if target := first_line(f"{links}/{name}/gitdir"):
            found.append(os.path.realpath(os.path.dirname(os.path.join(links, name, target))))
    return found


def with_worktrees(folder: str) -> list[str]:
    """A folder and, if it is a repository's main checkout, its linked worktrees."""
    return [os.path.realpath(folder), *linked_worktrees(folder + "/.git")]


def others(top: str) -> list[str]:
    """The other checkouts of its repository."""
    return sorted({main(top), *linked_worktrees(repository(top))} - {os.path.realpath(top)})
