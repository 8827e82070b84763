"""The project as it is shipped: installed elsewhere, and documented."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from lab import BIN, ROOT

from fleet.setup import config

# Only the installers see these: they say how this machine reaches its package index.
INDEX = {k: v for k, v in os.environ.items() if k.upper().startswith(("PIP_", "UV_", "SSL_")) or "PROXY" in k.upper()}
COMMANDS = [
    *tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"],
    *os.listdir(ROOT / "bin"),
]


@pytest.mark.parametrize(("installer", "source"), [("pip", "wheel"), ("pipx", "git"), ("uv", "wheel")])
def test_an_install_works_with_a_bare_path(bare, installer, source):
    def run(*argv, **options):
        done = bare.run(*argv, env=INDEX, status=None, **options)
        assert done.returncode == 0, done.stderr

    copy = bare.repository().project
    files = subprocess.check_output(
        ["git", "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard"], cwd=ROOT
    )
    bare.run("bash", "-c", f"tar -C '{ROOT}' -cf - -T - | tar -xf -", stdin=files.decode())
    bare.sh("git add -A && git commit -qm copy")
    if source == "wheel":
        run("uv", "build", "-q", "--wheel", "--python", sys.executable, "-o", bare.tmp / "dist")
    package = next(bare.tmp.glob("dist/*.whl")) if source == "wheel" else f"git+file://{copy}"
    folder = bare.home / ".local/bin"
    if installer == "pip":
        folder = bare.home / "an env/bin"
        run(sys.executable, "-m", "venv", folder.parent)
        run(folder / "python", "-m", "pip", "install", "-q", package)
    else:
        run(
            *{"pipx": ["pipx"], "uv": ["uv", "tool"]}[installer],
            "install",
            "--python",
            sys.executable,
            package,
        )
    away = {"env": {"PATH": "/nowhere"}, "cwd": bare.tmp}
    for command in COMMANDS:
        assert "Usage" in bare.run(folder / command, "--help", **away).stdout
    bare.run(folder / "fleet", "install", "--scheduler", "none", **away)
    assert bare.run(folder / "fleet-sweep", **away).stdout == ""
    demo = bare.run(folder / "fleet", "demo", **away).stdout
    assert "13 demo sessions" in bare.run(folder / "fleet-fmt", stdin=demo, **away).stdout
    assert "No sessions" in bare.run(folder / "fleet", **away).stdout


def test_the_command_reference_is_in_step_with_help(bare):
    generated = bare.run(BIN / "python", ROOT / "scripts/command_docs.py").stdout
    assert generated == (ROOT / "docs/commands.md").read_text(encoding="utf-8"), "run make docs"


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [name for name in config.SETTINGS if f"`{name}`" not in page] == []


def test_bats_runs_every_command():
    typed = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "test/bats").glob("*.bats"))
    assert [command for command in COMMANDS if not re.search(rf"\b{command}\b(?!-)", typed)] == []
