"""A snapshot is the tree that git itself would make."""

import os
import random
import shutil

import pytest
from lab import until

from fleet.git import memo, tree

NAMES = ["a", "b c", 'é"\\', "new\nline", "*", ":x", "-n", "a.log"]
COMMANDS = ["git add -A", "git add -A; git commit -qm x --allow-empty", "git add -N .", "git read-tree --empty", "true"]


def change(folder, rng):
    path = folder.joinpath(*rng.choices(NAMES, k=rng.randint(1, 3)))
    for above in reversed(path.relative_to(folder).parents[:-1]):
        if (folder / above).is_symlink() or (folder / above).is_file():
            (folder / above).unlink()
        (folder / above).mkdir(exist_ok=True)
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    kind = rng.choice(["file", "file", "program", "link", "nothing"])
    if kind == "link":
        path.symlink_to(rng.choice(NAMES))
    elif kind != "nothing":
        path.write_bytes(rng.randbytes(rng.choice([0, 9, 9, 9, 1_100_000])))
        path.chmod(0o755 if kind == "program" else 0o644)


@pytest.mark.parametrize("seed", range(6))
def test_after_random_changes(bare, seed):
    rng = random.Random(seed)
    bare.repository() if seed else bare.sh("git init -q; git config user.name Dev; git config user.email d@example.com")
    (bare.project / ".gitignore").write_text("*.log\n")
    for _ in range(15):
        for _ in range(rng.randint(1, 6)):
            change(bare.project, rng)
        checkout = tree.of(str(bare.project), str(bare.tmp / "objects"))
        ours = checkout.write(checkout.snapshot().draft)
        index = {"GIT_INDEX_FILE": str(bare.tmp / "index")}
        # With the index's own time, by which git knows to read a file that changed in the same second.
        gits = bare.sh("cp -p .git/index $GIT_INDEX_FILE 2>/dev/null; git add -A; git write-tree", env=index)
        assert ours == gits.strip()
        os.unlink(index["GIT_INDEX_FILE"])
        bare.sh(rng.choice(COMMANDS))


def test_a_change_in_more_folders_than_a_command_line_takes(bare):
    bare.repository().sh("for n in $(seq 300); do mkdir -p a/$n; echo >a/$n/x; done; git add -A; git commit -qm x")
    bare.sh("for n in $(seq 250); do echo $n >a/$n/y; done")
    checkout = tree.of(str(bare.project), str(bare.tmp / "objects"))
    assert checkout.write(checkout.snapshot().draft) == bare.sh("git add -A; git write-tree").strip()


@pytest.mark.parametrize(
    "command",
    ["true", "echo >>a/x", "echo >>new", "touch empty/deep/made", "rm new", "echo new >>.gitignore", "git add new"],
)
def test_a_second_snapshot_of_folders_that_had_settled(bare, command):
    bare.repository().sh("mkdir -p a empty/deep; touch a/x .gitignore; git add -A; git commit -qm x; touch new")
    until(lambda: memo.key_of(str(bare.project / "new")))
    checkout = tree.of(str(bare.project), str(bare.tmp / "objects"))
    checkout.snapshot()
    bare.sh(command)
    assert checkout.write(checkout.snapshot().draft) == bare.sh("git add -A; git write-tree").strip()
