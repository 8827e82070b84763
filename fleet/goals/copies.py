"""A copy of a checkout in which the checks work, and in which files can be changed without touching the agent's.

Each copied folder has its whole path under a scratch folder, with links for all that stands beside that path.
So `../library`, and a node_modules further up, are found as from the checkout.
"""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from fleet.git import checkouts
from fleet.git import commands as git
from fleet.goals import environments, imports, relocation, sites
from fleet.goals.sites import Site
from fleet.system import files, lifeline, paths
from fleet.system.errors import FleetError

LINKED_FROM = 16 << 20  # bytes, for a file of an installed package, which installers replace and never write into
MOST_BYTES, MOST_FILES = 20 << 30, 1_000_000
LEFT_OUT = files.CACHES - {".hypothesis"}


class NoCopy(FleetError):
    """The checkout cannot be copied."""


def may_name_the_checkout(path: str) -> bool:
    """As scripts, build files and editable installs do. In other code, `/app` is more likely an address."""
    if files.is_generated(path) and "/bin/" not in path and "/.bin/" not in path:
        return path.endswith((".pth", ".egg-link", "direct_url.json")) or "editable" in os.path.basename(path)
    return not files.is_code(path) or path.endswith("sh")


def repoint(path: str, moves: relocation.Moves) -> None:
    """Have a copied file name the copy, where it names what was copied."""
    about = os.lstat(path)
    if not stat.S_ISREG(about.st_mode) or about.st_size > files.LARGE or not may_name_the_checkout(path):
        return
    with open(path, "rb") as file:
        content = file.read()
    if b"\0" not in content and any(os.fsencode(folder) in content for folder in moves):
        text = relocation.in_text(os.fsdecode(content), moves)
        paths.replace(path, os.fsencode(text), about.st_mode, durable=False)
        os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))


class Copy:
    def __init__(self, original: Site, folders: list[str], scratch: str) -> None:
        self.original, self.folders, self.scratch = original, folders, scratch
        self.top = self.moved(original.top)
        self.room, self.count = min(MOST_BYTES, shutil.disk_usage(scratch).free // 2), 0
        self.copied = {folder: scratch + folder for folder in folders}
        self.code = {folder: self.moved(target) for folder, target in original.moves.items()}
        self.moves = self.code | self.copied
        self.altered: set[str] = set()  # since it was copied

    def moved(self, path: str) -> str:
        return self.scratch + path if any(paths.within(path, folder) for folder in self.folders) else path

    def repoint(self, path: str) -> None:
        repoint(path, self.moves)

    def copy_file(self, entry: os.DirEntry[str]) -> None:
        target, size = self.scratch + entry.path, entry.stat(follow_symlinks=False).st_size
        if entry.is_symlink():
            os.symlink(self.moved(os.readlink(entry.path)), target)
        elif not entry.is_file() or (size >= LINKED_FROM and files.is_generated(entry.path)):
            os.symlink(entry.path, target)
        else:
            self.room -= size
            self.count += 1
            if self.room < 0 or self.count > MOST_FILES:
                raise NoCopy(f"{self.original.top} is too large to copy into {os.path.dirname(self.scratch)}")
            shutil.copy2(entry.path, target)
            self.repoint(target)

    def copy_folder(self, folder: str, without: Collection[str]) -> None:
        os.makedirs(self.scratch + folder, exist_ok=True)
        for entry in list(os.scandir(folder)):
            if entry.name in LEFT_OUT or entry.path in without:
                continue
            with suppress(FileNotFoundError, PermissionError):  # what the checks could not have read either
                if entry.name == ".git":
                    self.copy_repository(folder)
                elif entry.is_dir(follow_symlinks=False):
                    self.copy_folder(entry.path, without)
                else:
                    self.copy_file(entry)

    def copy_repository(self, folder: str) -> None:
        if os.path.isfile(checkouts.git_folder(folder) + "/HEAD"):
            git.clone_beside(folder, self.scratch + folder)

    def link_beside(self, folder: str) -> None:
        while folder != (parent := os.path.dirname(folder)):
            with suppress(PermissionError):
                for name in set(os.listdir(parent)) - {".git", *os.listdir(self.scratch + parent)}:
                    os.symlink(os.path.join(parent, name), os.path.join(self.scratch + parent, name))
            folder = parent

    def fill(self) -> None:
        for folder in self.folders:
            self.copy_folder(folder, {*checkouts.others(self.original.top), paths.state_dir(), self.scratch})
        for folder in self.folders:
            self.link_beside(folder)

    def site(self) -> Site:
        original = self.original
        env = {name: relocation.in_value(value, self.copied) for name, value in original.env.items()}
        commands = {check: relocation.in_command(text, env, self.copied) for check, text in original.commands.items()}
        if self.top != original.top:
            env["PIP_REQUIRE_VIRTUALENV"] = "1"  # or a `pip install -e .` could point the person's Python at the copy
            if sites.shares_cargo_target(original.top, original.env):
                env[sites.CARGO_TARGET] = f"{self.scratch}/.cargo-target"
        installed_copies = {
            self.moved(folder): code for folder, code in self.code.items() if files.is_generated(folder)
        }
        moves = self.code | installed_copies | {self.scratch: self.scratch}
        return Site(self.top, self.moved(original.cwd), env, commands, moves)

    def path_of(self, name: str) -> str | None:
        """None for a name that leads out of the copy, by a link too, or into a repository's own folder."""
        parts = name.split("/")
        if "\0" in name or parts[-1] in ("", ".") or not parts[0] or {"..", ".git"} & {part.lower() for part in parts}:
            return None
        folder = os.path.realpath(os.path.join(self.top, *parts[:-1]))
        return f"{folder}/{parts[-1]}" if paths.within(folder, self.top) else None

    def remove(self, name: str) -> str:
        """Returns the path, which is free now."""
        if not (path := self.path_of(name.rstrip("/"))):
            raise NoCopy(f"{name} leads out of the copy")
        self.altered.add(name)
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return path

    def write(self, name: str, content: bytes, mode: int = 0o644) -> str:
        path = self.remove(name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        paths.replace(path, content, mode, durable=False)
        return path


def outside(site: Site, folders: Collection[str]) -> list[str]:
    return sorted(one for one in folders if not paths.within(one, site.top) and not paths.within(site.top, one))


def dependencies(site: Site) -> list[str]:
    """Those outside the checkout that a check could install into."""
    found = environments.named(site.top, site.env)
    found |= {one.environment for one in environments.installs(site.top, site.env) if imports.is_ours(one, site.moves)}
    if any("install" in command for command in site.commands):
        found |= environments.on_path(site.env)
    linked = {os.path.realpath(f"{site.top}/node_modules")} if os.path.isdir(f"{site.top}/node_modules") else set()
    return outside(site, {*filter(files.is_virtual_environment, found), *linked})


@contextmanager
def filled(site: Site, folders: list[str]) -> Iterator[Copy]:
    with lifeline.scratch_folder() as scratch:
        copy = Copy(site, folders, scratch)
        copy.fill()
        yield copy


@contextmanager
def of(site: Site) -> Iterator[Copy]:
    if paths.within(os.path.realpath(os.path.expanduser("~")), site.top):
        raise NoCopy(f"{site.top} holds your whole home folder, which is not copied")
    with filled(site, [site.top, *dependencies(site)]) as copy:
        yield copy


@contextmanager
def with_own_environments(site: Site) -> Iterator[Site]:
    """The site, with a copy of each virtual environment whose editable install is of another checkout.

    That holds for a Python that gets none of the check's variables, too.
    """
    installs = [] if site.is_alone() else environments.installs(site.top, site.env)
    astray = {one.environment for one in installs if one.editable and imports.is_astray(one, site.moves)}
    if folders := outside(site, list(filter(files.is_virtual_environment, astray))):
        with filled(site, folders) as copy:
            yield copy.site()
    else:
        yield site
