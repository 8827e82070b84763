"""Make tasks of items: where each works, what it is called, and whether it is new. Nothing is stored."""

import hashlib
import os
import re
import time
import uuid
from functools import cache
from typing import NamedTuple

from fleet.git import branches, checkouts
from fleet.git import commands as git
from fleet.goals import bind
from fleet.model.goal import Terms
from fleet.model.rules import tasks as rules
from fleet.model.task import Item, Task
from fleet.store import tasks
from fleet.system import folders, paths, secrets
from fleet.system.errors import FleetError, Misuse

RETRIES = 2
LONGEST_NAME, LONGEST_SLUG = 80, 24


class Place(NamedTuple):
    checkout: str
    folder: str
    source: str | None


@cache
def place_of(directory: str, onto: str | None) -> Place:
    cwd = os.path.realpath(os.path.expanduser(directory))
    if not folders.is_open(cwd):
        raise FleetError(f"there is no directory {cwd}")
    top = checkouts.root(cwd)
    if not top:
        raise FleetError(f"a task needs a git repository, and {paths.tilde(cwd)} is in none", "git init")
    git.run(top, "rev-parse", "--git-dir")  # which says why git cannot use it, if so
    if not git.head(top):
        raise FleetError(f"a task starts from a commit, and {paths.tilde(top)} has none")
    if onto and not branches.is_name(top, onto):
        raise Misuse(f"{onto!r} cannot be the name of a branch")
    source = branches.current(top)
    if not source and not onto:
        raise FleetError(f"{paths.tilde(top)} is on no branch, so a task could land nowhere; give --onto")
    return Place(top, os.path.relpath(cwd, top), source)


def checked_terms(item: Item, place: Place) -> Terms:
    terms = item["terms"]
    if "onto" in item and not terms.get("checks"):
        raise Misuse("--onto lands tasks with nobody watching, so it needs a --check")
    if any("\0" in text for text in [*terms.get("checks", []), item.get("setup", "")]):
        raise Misuse("a command cannot hold a NUL character")
    terms = bind.checked(terms, None, os.path.normpath(f"{place.checkout}/{place.folder}"))
    return {"retries": RETRIES, **terms, "drive": True}


def item_key(file: str, place: Place, item: Item) -> str:
    words = " ".join(item.get("known_by", item["terms"]["goal"]).split())
    known_by = ascii([file, place.checkout, place.folder, item.get("name"), words])
    return hashlib.sha256(known_by.encode()).hexdigest()[:24]


def draft(item: Item, file: str | None, account: str, due: float, now: float) -> Task:
    """Its name and what it comes after are still the person's words."""
    place = place_of(item.get("dir", "."), item.get("onto"))
    return {
        "task": str(uuid.uuid4()),
        "number": 0,
        "name": item.get("name", "").strip(),
        "item": item_key(file, place, item) if file else None,
        "terms": checked_terms(item, place),
        "hidden_copy": None,
        "setup": item.get("setup"),
        "message": None,
        "after": item.get("after", []),
        "priority": item.get("priority", 0),
        "due": due,
        "queued": now,
        "round": now,
        "batch": "",
        "account": account,
        "repository": checkouts.repository(place.checkout),
        "checkout": place.checkout,
        "folder": place.folder,
        "source": place.source,
        "onto": item.get("onto"),
        "status": "queued",
        "reason": "",
        "hint": None,
        "changed": now,
        "closed": None,
        "starter": None,
        "stumbles": 0,
        "apart": False,
        "session": None,
        "worktree": None,
        "removed": False,
        "to_remove": False,
        "judged": None,
        "delivered": None,
        "redo": None,
        "conflicts": {},
        "in_vain": 0,
        "landings": [],
    }


def stands_for(earlier: Task, draft: Task, file: str) -> bool:
    """A pipe has no name to be known by. And an item that came to nothing can be queued again on other terms."""
    if rules.holds_name(earlier):
        return True
    same = all(earlier[field] == draft[field] for field in ("terms", "setup", "onto"))
    return file != "-" and (same or earlier["status"] == "landed")


def only_new(drafts: list[Task], file: str | None) -> list[Task]:
    if not file:
        return drafts
    by_item = {one["item"]: one for one in drafts}
    earlier = tasks.from_items([item or "" for item in by_item])
    known = {one["item"] for one in earlier if stands_for(one, by_item[one["item"]], file)}
    new: dict[str | None, Task] = {}
    for one in drafts:
        if one["item"] in new and one["name"]:
            raise FleetError(f"two tasks are named {one['name']!r}")
        if one["item"] not in known:
            new.setdefault(one["item"], one)
    return list(new.values())


def slug_of(goal: str) -> str:
    words: list[str] = re.findall(r"[^\W_]+", secrets.mask(goal.strip()[:300]).lower().partition("\n")[0]) or ["task"]
    slug = words[0][:LONGEST_SLUG]
    for word in words[1:]:
        if len(slug) + len(word) >= LONGEST_SLUG:
            break
        slug += f"-{word}"
    return slug


def with_names(drafts: list[Task], unfinished: list[Task]) -> list[Task]:
    taken = {one["name"] for one in unfinished if rules.holds_name(one)}
    for name in filter(None, (one["name"] for one in drafts)):
        if name.startswith("-") or not name.isprintable() or len(name) > LONGEST_NAME:
            raise Misuse(
                f"{name[:100]!r} cannot be a name, which is up to {LONGEST_NAME} characters with no - in front"
            )
        if name in taken:
            raise FleetError(f"another task is named {name!r}", "fleet-tasks")
        taken.add(name)
    taken |= {one["name"] for one in unfinished}
    named, counts = [], dict[str, int]()
    for one in drafts:
        name = slug = one["name"] or slug_of(one["terms"]["goal"])
        while not one["name"] and name in taken:
            counts[slug] = counts.get(slug, 1) + 1
            name = f"{slug}-{counts[slug]}"
        taken.add(name)
        named.append(one.copy())
        named[-1]["name"] = name
    return named


def in_round(drafts: list[Task]) -> list[Task]:
    """Each joins its repository's queue, or begins it anew."""
    rounds = {one["repository"]: one["round"] for one in tasks.unfinished() if rules.is_under_way(one)}
    return [{**one, "round": rounds.get(one["repository"], time.time())} for one in drafts]
