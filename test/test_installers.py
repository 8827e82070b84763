"""A life under each installer: install, doctor, upgrade, a lost interpreter, and uninstall."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from lab import BIN, ROOT, until
from scheduler_stand_ins import StandIn
from test_doctor import failing, quick_stand_ins

# Only the installers see these: they say how this machine reaches its package index.
INDEX = {k: v for k, v in os.environ.items() if k.upper().startswith(("PIP_", "UV_", "SSL_")) or "PROXY" in k.upper()}
COMMANDS = [*tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"], *os.listdir(ROOT / "bin")]


class Installer:
    """With a clone of the project, and the commands that docs/upgrading.md gives."""

    def __init__(self, lab, name):
        self.lab, self.name, self.clone = lab, name, lab.repository().project
        self.folder = lab.home / ("an env/bin" if name == "pip" else ".local/bin")
        listing = ["git", "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard"]
        files = subprocess.check_output(listing, cwd=ROOT).decode()
        lab.run("bash", "-c", f"tar -C '{ROOT}' -cf - -T - | tar -xf -", stdin=files)
        for tool in "pipx", "uv":
            (lab.bin / tool).symlink_to(BIN / tool)
        lab.env["PATH"] = f"{lab.bin}:{self.folder}:/usr/bin:/bin"

    def run(self, *argv):
        done = self.lab.run(*argv, env=INDEX, status=None)
        assert done.returncode == 0, done.stderr

    def wheel(self):
        """Built from an sdist."""
        self.run("uv", "build", "--clear", "--python", sys.executable, "-o", self.lab.tmp / "dist")
        return next(self.lab.tmp.glob("dist/*.whl"))

    def install(self):
        if self.name == "pip":
            self.run(sys.executable, "-m", "venv", self.folder.parent)
            self.run(self.folder / "python", "-m", "pip", "install", "--no-compile", self.wheel())
        else:
            self.run(*{"pipx": ["pipx"], "uv": ["uv", "tool"]}[self.name], "install", "--python", sys.executable, ".")

    def upgrade(self, version):
        project = self.clone / "pyproject.toml"
        project.write_text(re.sub(r'(?m)^version = ".*"', f'version = "{version}"', project.read_text(), count=1))
        if self.name == "pip":
            self.run(self.folder / "python", "-m", "pip", "install", "--upgrade", self.wheel())
        elif self.name == "pipx":
            self.run("pipx", "upgrade", "fleet-toolkit")
            self.run("pipx", "install", "--force", ".")
        else:
            self.run("uv", "tool", "install", "--reinstall", "--python", sys.executable, ".")

    def lose_interpreter(self):
        for link in (self.folder / "fleet").resolve().parent.glob("python*"):
            link.unlink()
            link.symlink_to("/moved/python")

    def repair(self):
        if self.name == "pipx":
            self.run("pipx", "reinstall", "--python", sys.executable, "fleet-toolkit")
        else:
            self.run("uv", "tool", "install", "--force", "--python", sys.executable, ".")


def works_with_a_bare_path(lab, folder):
    away = {"env": {"PATH": "/nowhere"}, "cwd": lab.tmp}
    for command in COMMANDS:
        assert "Usage" in lab.run(folder / command, "--help", **away).stdout
    assert lab.run(folder / "fleet-sweep", **away).stdout == ""
    demo = lab.run(folder / "fleet", "demo", **away).stdout
    assert "13 demo sessions" in lab.run(folder / "fleet-fmt", stdin=demo, **away).stdout
    assert "No sessions" in lab.run(folder / "fleet", **away).stdout


@pytest.mark.parametrize("name", ["pip", "pipx", "uv"])
def test_install_doctor_upgrade_and_uninstall_agree(bare, name):
    installer, launchd = Installer(bare, name), StandIn(quick_stand_ins(bare), "launchctl")
    folder, settings = installer.folder, bare.account / "settings.json"
    installer.install()
    works_with_a_bare_path(bare, folder)
    unlinked = {"MANPATH": f"{bare.home}/.local/share/uv/tools/fleet-toolkit/share/man"}
    assert "SYNOPSIS" in bare.run("man", "fleet-send", env=unlinked if name == "uv" else {}).stdout

    bare.run("fleet", "install", "--scheduler", "launchd")
    hooks, (sweep, _) = settings.read_text(), launchd.state["agent"]["ProgramArguments"]
    assert sweep == str(folder / "fleet-sweep")
    assert failing(bare, folder) == failing(bare, (folder / "fleet").resolve().parent) == {}
    bare.run("fleet-install", "--scheduler", "launchd")
    assert settings.read_text() == hooks

    installer.upgrade("99.0")
    assert bare.run("fleet", "--version").stdout == "fleet 99.0\n"
    assert failing(bare, folder) == {}

    if name != "pip":  # whose repair is a new install
        installer.lose_interpreter()
        bare.run("launchctl", "kickstart", f"gui/{os.getuid()}/fleet-toolkit.sweep")
        until(lambda: "fleet-resume-due" in (bare.home / ".local/state/fleet/sweep.log").read_text())
        installer.repair()
        assert failing(bare, folder) == {}

    removal = bare.records("fleet", "uninstall")[-1]["hint"]
    assert name in removal
    installer.run("sh", "-c", f"echo y | {removal}")
    assert (list(folder.glob("fleet*")), json.loads(settings.read_text()), "agent" in launchd.state) == ([], {}, False)
    assert not list(folder.parent.glob("share/man/man1/fleet*"))
    for groups in json.loads(hooks)["hooks"].values():  # as after removing the package alone
        for hook in groups[0]["hooks"]:
            done = bare.run("sh", "-c", hook["command"], status=None)
            assert (done.returncode, done.stdout) == (0, "")
