"""Trees and their files, in a folder of fleet's own that borrows the repository's objects and adds none to them."""

import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from fleet.git import commands as git
from fleet.git.status import ABSENT, SUBMODULE
from fleet.system import files, paths, programs

FOLDER, LINK, FILE, PROGRAM = "040000", "120000", "100644", "100755"
KINDS = {FOLDER: "tree", SUBMODULE: "commit"}
MOST_PATHS = 200  # on one command line


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


class Comparison(NamedTuple):
    """Two trees, in which each submodule that differs is spelled out as its files."""

    old: str
    new: str
    changes: list[Change]


def folders_above(path: str) -> Iterator[str]:
    while path:
        path = os.path.dirname(path)
        yield path


def entry_of(mode: str, name: str) -> Entry | None:
    return None if mode == ABSENT else Entry(mode, name)


class Objects:
    def __init__(self, top: str, folder: str) -> None:
        self.top, self.folder = top, folder
        self.borrow_from(top)

    def borrow_from(self, top: str) -> None:
        listing = paths.private(f"{self.folder}/info") + "/alternates"
        known = files.read(listing).splitlines() if os.path.exists(listing) else []
        if (wanted := git.objects_of(top)) not in known:
            paths.replace(listing, os.fsencode("\n".join([*known, wanted, ""])), durable=False)

    def git(self, *arguments: str, stdin: str = "", cwd: str | None = None, index: str | None = None) -> str:
        env = {"GIT_OBJECT_DIRECTORY": self.folder, "GIT_NO_REPLACE_OBJECTS": "1"}
        if index:
            env["GIT_INDEX_FILE"] = index
        return git.run(cwd or self.top, *arguments, stdin=stdin, env=env)

    def listing(self, tree: str, *options: str) -> Iterator[tuple[str, Entry]]:
        for row in self.git("--literal-pathspecs", "ls-tree", "-z", tree, *options).split("\0")[:-1]:
            about, _, path = row.partition("\t")
            mode, _, name = about.split()
            yield path, Entry(mode, name)

    def paths(self, tree: str) -> list[str]:
        return self.git("ls-tree", "-r", "-z", "--name-only", tree).split("\0")[:-1]

    def write_folders(self, folders: Sequence[Mapping[str, Entry]]) -> list[str]:
        """A tree may name a file whose content is not kept."""
        rows = []
        for entries in folders:
            rows += [f"{one.mode} {KINDS.get(one.mode, 'blob')} {one.id}\t{name}\0" for name, one in entries.items()]
            rows.append("\0")
        return self.git("mktree", "-z", "--batch", "--missing", stdin="".join(rows)).split()

    def patched(self, tree: str | None, edits: Mapping[str, Entry | None]) -> str:
        """The tree with these paths set or removed. Unlike an index, this costs nothing for the folders that stay."""
        folders: dict[str, dict[str, Entry]] = {"": {}}
        folders |= {folder: {} for path in edits for folder in folders_above(path)}
        wanted = ["-r"] if len(folders) > MOST_PATHS else ["--", *(f"{folder or '.'}/" for folder in folders)]
        present: dict[str, Entry | None] = dict(self.listing(tree, "-t", *wanted)) if tree else {}
        for path, entry in {**present, **edits}.items():
            parent, name = os.path.split(path)
            if entry and parent in folders and (path not in folders or edits.get(path) or entry.mode != FOLDER):
                folders[parent][name] = entry
        for depth in sorted({folder.count("/") for folder in folders}, reverse=True):
            level = [folder for folder in folders if folder and folder.count("/") == depth and folders[folder]]
            written = self.write_folders([folders[folder] for folder in level]) if level else []
            for folder, name in zip(level, written, strict=True):
                if not edits.get(folder):
                    folders[os.path.dirname(folder)][os.path.basename(folder)] = Entry(FOLDER, name)
        return self.write_folders([folders[""]])[0]

    def changes(self, old: str, new: str) -> list[Change]:
        rows = self.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new).split("\0")[:-1]
        found = []
        for about, path in zip(rows[::2], rows[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = about[1:].split()
            found.append(Change(path, entry_of(old_mode, old_id), entry_of(new_mode, new_id)))
        return found

    def spelled_out(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """With each of these submodules as its files, where its commit is at hand."""
        edits = {}
        for path, entry in entries.items():
            if entry and entry.mode == SUBMODULE:
                with suppress(programs.Failed):
                    edits[path] = Entry(FOLDER, self.git("rev-parse", "--verify", f"{entry.id}^{{tree}}").strip())
        return self.patched(tree, edits) if edits else tree

    def compare(self, old: str, new: str) -> Comparison:
        changes = [] if old == new else self.changes(old, new)
        fuller_old = self.spelled_out(old, {change.path: change.old for change in changes})
        fuller_new = self.spelled_out(new, {change.path: change.new for change in changes})
        if (fuller_old, fuller_new) == (old, new):
            return Comparison(old, new, changes)
        return self.compare(fuller_old, fuller_new)

    def sizes(self, entries: Collection[Entry]) -> dict[Entry, int]:
        """Of those whose content is kept."""
        if not entries:
            return {}
        rows = self.git("cat-file", "--batch-check", stdin="".join(f"{entry.id}\n" for entry in entries)).splitlines()
        return {entry: int(row.split()[2]) for entry, row in zip(entries, rows, strict=True) if " blob " in row}

    def read(self, entries: Collection[Entry]) -> dict[Entry, str]:
        """Entries that `sizes` has shown to be kept, and small."""
        if not entries:
            return {}
        answer = self.git("cat-file", "--batch", stdin="".join(f"{entry.id}\n" for entry in entries))
        data, start, found = answer.encode(errors="surrogateescape"), 0, {}
        for entry in entries:
            content = data.index(b"\n", start) + 1
            end = content + int(data[start:content].split()[2])
            found[entry], start = data[content:end].decode(errors="surrogateescape"), end + 1
        return found

    def diff(self, old: str, new: str) -> str:
        # --text, or a .gitattributes could pass a changed test off as a binary file.
        options = ["-p", "-M", "--text", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"]
        return self.git("diff-tree", "-r", *options, old, new)

    def files_with(self, tree: str, words: Collection[str], globs: Collection[str]) -> list[str]:
        """Those that fit a glob and hold one of the words."""
        with suppress(programs.Failed):  # which is also its answer when none does
            options = ["--no-color", "--no-recurse-submodules", "-I", "-l", "-z", "-F", "-f", "-"]
            found = self.git("grep", *options, tree, "--", *globs, stdin="\n".join(words))
            return [name.removeprefix(f"{tree}:") for name in found.split("\0")[:-1]]
        return []

    def check_out(self, entries: Mapping[str, Entry], folder: str) -> None:
        """Write these files under a folder, over whatever is in their way."""
        with tempfile.TemporaryDirectory() as scratch:
            rows = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries.items())
            plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
            self.git(*plain, "update-index", "-z", "--index-info", stdin=rows, index=f"{scratch}/index")
            self.git(*plain, "checkout-index", "--all", "--force", f"--prefix={folder}/", index=f"{scratch}/index")
