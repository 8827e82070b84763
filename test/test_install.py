"""fleet-install, the hook's own faults, the store, and completions."""

import json
import sqlite3

import pytest
from lab import BIN, until
from made_up import ID

from fleet.agents.claude import flags, settings

THEIRS = {"é": "ü", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "Setup": []}}


def test_install_and_uninstall_keep_everything_else(bare):
    real, link = bare.home / "dotfiles.json", bare.account / "settings.json"
    real.write_text(before := json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n")
    real.chmod(0o640)
    link.symlink_to(real)
    assert "+" in bare.run("fleet-install", "--dry-run", status=None).stderr
    assert (real.read_text(), (bare.home / ".local").exists()) == (before, False)
    bare.install()
    once = real.read_text()
    bare.install()
    assert (real.read_text(), link.is_symlink(), real.stat().st_mode & 0o777) == (once, True, 0o640)
    assert not {"PreToolUse", "PostToolUse"} & json.loads(once)["hooks"].keys()
    assert [backup.read_text() for backup in bare.account.glob("settings.json.*")] == [before]
    bare.run("fleet-install", "--uninstall")
    assert real.read_text() == before
    assert not [path for path in (bare.home / ".local/share").rglob("*") if path.is_file()]


def test_no_backup_brings_the_hooks_back(bare):
    file = bare.account / "settings.json"
    file.write_text(json.dumps(THEIRS))
    bare.install()
    file.write_text(json.dumps(json.loads(file.read_text().replace('"timeout": 10', '"timeout": 9')) | {"new": 1}))
    (bare.account / "settings.json.before-fleet-0").write_text(file.read_text().replace('"new"', '"old"'))
    bare.install()
    *_, data, package = bare.records("fleet-uninstall")
    backups = {path.name: json.loads(path.read_text()) for path in bare.account.glob("settings.json.*")}
    assert sorted(backups.values(), key=str) == sorted([THEIRS, THEIRS | {"new": 1}, THEIRS | {"old": 1}], key=str)
    assert all(name in data["detail"] for name in [*backups, "~/.local/state/fleet"])
    assert " uninstall " in package["hint"]


def test_uninstall_finds_an_account_that_the_settings_have_lost(bare):
    other = bare.home / "other"
    bare.run("fleet-install", "--scheduler", "none", env={"FLEET_SCAN_CONFIG_DIRS": str(other)})
    (bare.home / ".config/fleet").mkdir(parents=True)
    (bare.home / ".config/fleet/config.toml").write_text("[scan\n")
    assert "config.toml" in bare.run("fleet-uninstall", status=None).stderr
    assert json.loads((other / "settings.json").read_text()) == {}


def test_uninstall_makes_nothing_where_nothing_was_installed(bare):
    before = sorted(bare.home.rglob("*"))
    assert "Left in place: nothing" in bare.run("fleet-uninstall").stdout
    assert sorted(bare.home.rglob("*")) == before


@pytest.mark.parametrize(
    "text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}', '{"a": 1e999}']
)
def test_settings_that_do_not_parse_are_left_alone(bare, text):
    (bare.account / "settings.json").write_text(text)
    assert "untouched" in bare.refusal("fleet-install")["detail"]
    assert (bare.account / "settings.json").read_text() == text


def test_the_hook_is_named_from_home_and_may_vanish(lab):
    folder = lab.home / 'my "$bin"'
    folder.mkdir()
    for command in BIN.glob("fleet*"):
        (folder / command.name).symlink_to(command)
    lab.run(folder / "fleet-install", "--scheduler", "none")
    assert settings.quoted(str(folder / "fleet-hook")).startswith('"$HOME/')
    assert settings.program_in(str(lab.account / "settings.json")) == str(folder / "fleet-hook")
    claude = lab.start("one")
    until(lambda: claude.id in "".join(sqlite3.connect(lab.home / ".local/state/fleet/fleet.db").iterdump()))
    (folder / "fleet-hook").unlink()
    claude.ask("@say hi")
    assert "hook" not in claude.screen().lower()


@pytest.mark.parametrize("payload", ["", "[]", '{"hook_event_name": "SessionEnd"}', '{"hook_event_name": "New"}'])
def test_a_hook_is_silent_about_its_faults(bare, payload):
    assert bare.run("fleet-hook", stdin=payload).stdout == ""
    assert (bare.home / ".local/state/fleet/hook.log").exists() == ("New" not in payload)


def test_many_first_hooks_at_once_lose_nothing(bare):
    end = """echo '{"hook_event_name": "SessionEnd", "session_id": "s'$n'"}' | fleet-hook"""
    bare.sh(f"for n in $(seq 30); do {end} & done; wait")
    store = bare.home / ".local/state/fleet/fleet.db"
    assert (store.stat().st_mode & 0o777, store.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert sqlite3.connect(store).execute("SELECT count(DISTINCT subject) FROM notebook").fetchone() == (30,)


def test_a_newer_store_is_refused_and_not_changed(history):
    lab = history.lab.install()
    history.register()
    store = lab.home / ".local/state/fleet/fleet.db"
    connection = sqlite3.connect(store)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = store.read_bytes()
    assert "newer" in lab.run("fleet-log", status=1).stderr
    assert "newer" in lab.refusal("fleet-hide", ID)["detail"]
    assert lab.one("fleet-scan", status=1)["process"]
    lab.run("fleet-hook", stdin=[{"hook_event_name": "SessionEnd", "session_id": ID}])
    assert store.read_bytes() == before


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc"], ". ~/.local/share/bash-completion/completions/fleet"),
        (["zsh", "-f"], "fpath+=(~/.local/share/zsh/site-functions); autoload compinit; compinit -u"),
        (["fish"], "true"),
    ],
)
def test_completions(history, shell, setup):
    history.register(name="payments")
    (history.lab.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    pane = history.lab.install().pane(*shell)
    pane.keys("-l", f"{setup}; echo re''ady\r")
    pane.sees("ready")
    for typed, completed in ("fleet appr", "fleet approve"), ("pay", "payments"), ("--ans", "--answer"):
        pane.keys("-l", "--", typed + "\t")
        pane.sees(completed)


@pytest.mark.parametrize(
    ("line", "kept", "unmatched"),
    [
        ("-c --disallowedTools Write Edit --model opus hello", "--disallowedTools Write Edit", False),
        ("-r -w --add-dir=/x -nname -- --tools", "--add-dir /x", False),
        ("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions", False),
        ('--settings {"env":{"KEY":"s3cret"}}', "", True),
        ("--from-the-future", "", True),
        ("--advisor opus --effort low --add-dir lib", "--advisor opus --add-dir /usr/lib", False),
        ('--mcp-config {"args":["--token","abc123"]}', "", True),
        ("-p --max-budget-usd 2", "", True),
    ],
)
def test_which_flags_a_resume_repeats(line, kept, unmatched):
    found = flags.understand(line.split(), "/usr")
    assert (found["flags"], bool(found["unmatched"])) == (kept.split(), unmatched)
