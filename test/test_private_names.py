"""fleet uses no private name of any library, as the next release may rename it."""

import ast
import re

import pytest
from lab import ROOT

# Documented, in spite of the underscore.
PUBLIC = {"_exit", "_asdict", "_replace", "_fields", "_make", "_field_defaults"}
BY_NAME = ("getattr", "hasattr", "setattr", "delattr", "import_module", "__import__", "attrgetter", "methodcaller")


def is_private(name):
    return bool(re.fullmatch(r"_\w+", name)) and not re.fullmatch(r"__\w+__", name) and name not in PUBLIC


def names_in(node):
    """Those that a piece of syntax takes from elsewhere."""
    if isinstance(node, ast.Attribute):
        return [node.attr]
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module or "", *(alias.name for alias in node.names)]
    if isinstance(node, ast.ClassDef):  # a private method of its own could override one of its base
        return [inner.name for inner in node.body if node.bases and isinstance(inner, ast.FunctionDef)]
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in BY_NAME:
        return [argument.value for argument in node.args if isinstance(getattr(argument, "value", None), str)]
    return []


def private_names(source):
    dotted = [name for node in ast.walk(ast.parse(source)) for name in names_in(node)]
    return [part for name in dotted for part in name.split(".") if is_private(part)]


@pytest.mark.parametrize(
    "source",
    [
        "psutil._psposix.get_terminal_map()",
        "psutil.Process()._proc",
        "from psutil import _psposix",
        "from psutil._psposix import get_terminal_map",
        "import click._compat as compat",
        "import _thread",
        "getattr(psutil, '_psposix', None)",
        "importlib.import_module('psutil._psposix')",
        "class Parser(Base):\n  def _parse(self): ...",
    ],
)
def test_each_way_to_a_private_name_is_seen(source):
    assert private_names(source)


def test_the_source_has_none():
    sources = {path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in ROOT.glob("fleet/**/*.py")}
    assert {str(path): found for path, source in sources.items() if (found := private_names(source))} == {}
