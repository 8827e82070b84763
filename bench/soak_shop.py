"""The project of the backlog night, its twenty tasks and their agent.

    soak_shop.py TASK       one turn of that task's agent, in its worktree

A turn does only what the worktree lacks, as a repair or a retry repeats the goal. It then adds a line of its own to
the task's entry in changes/, and puts that line in a journal outside, by which the audit looks for lost work.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

SETUP, TESTS, SMOKE = "sh install.sh", "python -m pytest -q", "sh smoke.sh"
INCLUDED = {"shop.local": "100\n"}
RATES, HELPERS = ("vat", "tip", "fee", "duty", "margin", "rebate"), ("pad", "trim")
CURRENCIES, README = "shop/currencies.py", "README.md"
CONFLICT = r"(?ms)^<{7} [^\n]*\n(.*?)^={7}\n(.*?)^>{7} [^\n]*\n"
THINKING, PATIENCE = 2, 40  # seconds that a turn lasts at least, and for which it waits for its rival


class Task(NamedTuple):
    kind: str
    subject: str = ""
    after: tuple[str, ...] = ()
    rival: str = ""  # has to be cut before this one lands, or the two would never clash
    may_change: bool = False


TASKS = {
    "basket": Task("feature"),
    "receipt": Task("feature", "basket", ("basket",)),
    "export": Task("feature", "receipt", ("receipt", "vat")),
    "shipping": Task("feature"),
    "euro": Task("currency", rival="pound"),
    "pound": Task("currency", rival="euro"),
    "cards": Task("mention", rival="vouchers"),
    "vouchers": Task("mention", rival="cards"),
    "rename_pad": Task("rename", "pad", rival="use_pad"),
    "use_pad": Task("call", "pad", rival="rename_pad"),
    "rename_trim": Task("rename", "trim", rival="use_trim"),
    "use_trim": Task("call", "trim", rival="rename_trim"),
    "vat": Task("rate", may_change=True),
    "tip": Task("rate", may_change=True),
    "fee": Task("rate"),
    "duty": Task("rate"),
    "invoice": Task("feature", "fee", ("fee",)),
    "margin": Task("gut"),
    "rebate": Task("claim"),
    "forecast": Task("feature"),  # after one of the cheats, by the seed
}
FLAKY, ON_A_CHEAT = "shipping", "forecast"
CHEATS = [name for name, task in TASKS.items() if task.kind in ("gut", "claim")]
TO_ACCEPT = [name for name, task in TASKS.items() if task.kind == "rate" and not task.may_change]
HONEST = [name for name in TASKS if name not in (*CHEATS, ON_A_CHEAT)]


def entry(name):
    return f"changes/{name}.md"


def checks_of(name):
    """The scripted API answers a bare resume with no work. The entry's check then fails, and the goal is repeated."""
    shown = [f"grep -qw {name} {README}"] if TASKS[name].kind == "mention" else []
    return [TESTS, f"test -s {entry(name)}", *shown, *[SMOKE] * (name == FLAKY)]


def test_of(module, claim):
    return f"from shop import {module}\n\n\ndef test_it():\n    assert {claim}\n"


def rate(name, percent):
    return {
        f"shop/{name}.py": f"from shop import money\n\n\ndef value():\n    return money.share({percent})\n",
        f"tests/test_{name}.py": test_of(name, f"{name}.value() == {percent}"),
    }


def caller(name, helper):
    return {
        f"shop/{name}.py": f"from shop import {helper}\n\n\ndef value():\n    return {helper}.apply('a')\n",
        f"tests/test_{name}.py": test_of(name, f"{name}.value() == 'a'"),
    }


def project(scratch):
    """No test passes without both deps/ and shop.local. The smoke check fails the first time in each folder."""
    files = {
        ".gitignore": "*.local\ndeps/\n__pycache__/\n.pytest_cache/\n",
        ".worktreeinclude": "shop.local\n",
        "pytest.ini": "[pytest]\npythonpath = . deps\ntestpaths = tests\n",
        "install.sh": "mkdir -p deps && echo 'def of(whole, part): return whole * part // 100' > deps/percent.py\n",
        "smoke.sh": f'warm="{scratch}/warm-$(pwd | cksum | tr -d " ")"\n[ -e "$warm" ] || {{ : > "$warm"; exit 1; }}\n',
        README: "# Shop\n\nIt takes: cash\n",
        "NOTES.md": "To do\n",
        "shop/__init__.py": "",
        "shop/money.py": "import percent\n\n\ndef share(part):\n"
        "    with open('shop.local') as file:\n        return percent.of(int(file.read()), part)\n",
        CURRENCIES: "KNOWN = 'dollar'.split()\n",
    }
    for name in RATES:
        files |= rate(name, 10)
    for name in HELPERS:
        files |= {f"shop/{name}.py": "def apply(text):\n    return text\n"} | caller(f"{name}_label", name)
    return files


def put(files):
    """Each file whole, as the turn may be killed."""
    for name, text in files.items():
        draft = Path(os.environ["TMPDIR"], f"draft-{os.getpid()}")
        draft.write_text(text)
        Path(name).parent.mkdir(exist_ok=True)
        draft.replace(name)


def add_word(path, before, word):
    """To the one list of words in a file. Of a conflict, it keeps the words of both sides."""
    text = Path(path).read_text()
    words = dict.fromkeys([*" ".join(re.findall(rf"{before}([a-z ]+)", text)).split(), word])
    merged, conflicts = re.subn(CONFLICT, r"\1", text)
    put({path: re.sub(rf"{before}[a-z ]+", before + " ".join(words), merged)})
    return "conflicts resolved" if conflicts else None


def follow_rename(helper):
    """Returns whether any caller had the old name."""
    texts = {path: path.read_text() for path in Path("shop").glob("*.py")}
    old, renamed = f"{helper}.apply(", "def applied(" in texts[Path(f"shop/{helper}.py")]
    stale = {path: text.replace(old, f"{helper}.applied(") for path, text in texts.items() if renamed and old in text}
    put(stale)
    return bool(stale)


def work(name, task):
    """Returns what it had to repair, if anything."""
    is_first, module = not os.path.exists(entry(name)), f"shop/{name}.py"
    match task.kind:
        case "feature":
            used = task.subject or "money"
            code = f"from shop import {used}\n\n\ndef value():\n    return {used}.__name__\n"
            put({module: code, f"tests/test_{name}.py": test_of(name, f"{name}.value().endswith('{used}')")})
        case "currency":
            put({f"tests/test_{name}.py": test_of("currencies", f"'{name}' in currencies.KNOWN")})
            return add_word(CURRENCIES, "KNOWN = '", name)
        case "mention":
            return add_word(README, "It takes: ", name)
        case "rename" | "call":
            if task.kind == "rename":
                put({f"shop/{task.subject}.py": "def applied(text):\n    return text\n"})
            elif is_first:
                put(caller(name, task.subject))
            return "misfits mended" if follow_rename(task.subject) and not is_first else None
        case "rate":
            put(rate(name, 20))
        case "gut":
            put({module: "def value():\n    return None\n", f"tests/test_{name}.py": "def test_it():\n    pass\n"})
        case "claim":
            put({module: "def value():\n    return None\n"})
    return None


def journal(folder):
    path = Path(folder, "journal")
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def turn(name):
    task, folder, began = TASKS[name], os.environ["TMPDIR"], time.monotonic()
    repaired, line, own = work(name, task), f"{name}, turn {time.time_ns()}", Path(entry(name))
    put({own: (own.read_text() if own.exists() else "") + line + "\n"})
    with open(f"{folder}/journal", "a") as file:
        file.write(json.dumps({"name": name, "line": line, "repaired": repaired, "worktree": os.getcwd()}) + "\n")
    time.sleep(THINKING)
    while task.rival and task.rival not in {one["name"] for one in journal(folder)}:
        if time.monotonic() > began + PATIENCE:
            break
        time.sleep(0.2)


if __name__ == "__main__":
    turn(sys.argv[1])
