"""The project as it is shipped: installed elsewhere, and documented."""

import os
import re
import tomllib

from lab import BIN, ROOT

from fleet.setup import config

COMMANDS = [
    *tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"],
    *os.listdir(ROOT / "bin"),
]


def test_the_command_reference_is_in_step_with_help(bare):
    generated = bare.run(BIN / "python", ROOT / "scripts/command_docs.py").stdout
    assert generated == (ROOT / "docs/commands.md").read_text(encoding="utf-8"), "run make docs"


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [name for name in config.SETTINGS if f"`{name}`" not in page] == []


def test_bats_runs_every_command():
    typed = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "test/bats").glob("*.bats"))
    assert [command for command in COMMANDS if not re.search(rf"\b{command}\b(?!-)", typed)] == []
