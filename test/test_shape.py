"""The shape that docs/architecture.md describes."""

import ast
import re
from graphlib import TopologicalSorter
from typing import get_type_hints

from lab import BIN, ROOT

from fleet.model.settings import Settings
from fleet.setup import config

LAYERS = ["cmds hook", "views setup", "night goals backlog", "actions", "sessions"]
LAYERS += ["agents terminals schedulers git store", "model", "system"]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path.read_text(encoding="utf-8")
    for path in (ROOT / "fleet").rglob("*.py")
}
TREES = {module: ast.parse(source) for module, source in SOURCES.items() if module != "fleet"}


def folder(module):
    return module.split(".")[1]


def layer(module):
    return next(number for number, folders in enumerate(LAYERS) if folder(module) in folders.split())


def imports(module):
    """Of fleet's modules: for types and inside functions too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in TREES else node.module for name in names}
    return found & TREES.keys()


def test_imports_run_down_the_layers_with_no_cycle():
    graph = {module: imports(module) for module in TREES}
    assert [(module, used) for module in graph for used in graph[module] if layer(used) < layer(module)] == []
    TopologicalSorter(graph).prepare()
    folders = TopologicalSorter()
    for module, used in graph.items():
        folders.add(folder(module), *{folder(one) for one in used} - {folder(module)})
    folders.prepare()


def test_only_the_store_has_sql():
    sql = r"import sqlite3|\b(SELECT .* FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET)\b"
    sql += r"|database\.(run|insert)|\bnotebook\."
    assert [module for module in TREES if folder(module) != "store" and re.search(sql, SOURCES[module])] == []


def test_only_the_agents_folder_knows_its_formats():
    formats = r"CLAUDE_(?!ARG)|ANTHROPIC_|[/~]\.claude|\.jsonl|hook_event_name|hookSpecific|AskUserQuestion|\"Bash\""
    formats += r"|--session-id|--bg\b|--permission-mode|bypassPermissions|settings\.json|\"claude\""
    knowing = [module for module in TREES if folder(module) != "agents" and re.search(formats, SOURCES[module])]
    assert knowing == ["fleet.store.migrations"], "which spells out what it writes"


def test_the_rules_are_pure():
    impure = r"\btime\.time|datetime\.now|\bopen\(|\bimport (os|sys|time|subprocess)\b|system import .*\b(paths|proc)"
    assert [module for module in TREES if folder(module) == "model" and re.search(impure, SOURCES[module])] == []


def test_few_signatures_have_untyped_json():
    functions = [node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    signatures = [ast.unparse(function.args) + ast.unparse(function.returns) for function in functions]
    assert sum(bool(re.search(r"\b(Json|Any)\b", one)) for one in signatures) < len(signatures) / 10


def test_each_setting_has_a_type():
    assert get_type_hints(Settings).keys() == config.SETTINGS.keys()


MISSPELT = """
from fleet.model.facts import Facts
from fleet.model.job import Job
from fleet.model.settings import Settings

def wrong(facts: Facts, job: Job, settings: Settings) -> Job:
    print(facts["session"]["procss"])
    print(settings["resume.bufer"])
    print(job["status"] == "pendng")
    print(facts["session"]["state"] == "gated")
    return {**job, "reson": "x"}
"""


def test_a_misspelt_field_status_or_setting_fails_mypy(bare):
    (bare.tmp / "wrong.py").write_text(MISSPELT)
    said = bare.run(BIN / "mypy", "--cache-dir", bare.tmp, bare.tmp / "wrong.py", cwd=ROOT, status=1).stdout
    assert re.findall(r"wrong\.py:(\d+): error", said) == ["7", "8", "9", "10", "11"]
