"""The commands of the README, as they stand and in their order. test_installers.py has the installs."""

import re

from lab import ROOT, until

PAGE = (ROOT / "README.md").read_text(encoding="utf-8")
CRONTAB = 'if [ "$1" = -l ]; then cat $TMPDIR/crontab 2>/dev/null; else cat >$TMPDIR/crontab; fi; true'


def test_the_readme(lab):
    lab.log_in().program("crontab", CRONTAB)
    blocks = re.findall(r"```sh\n(.*?)```", PAGE.partition("## Use")[2], re.S)
    said = {}
    for command in "".join(blocks).splitlines():
        if command == "fleet pick":
            lab.pane("sh", "-c", command).sees("Describe this project")
        elif command == "fleet doctor":  # which would wait a minute for this cron, and is in the first night's test
            continue
        else:
            if command == "fleet report":
                until(lambda: lab.one("fleet-tasks")["status"] == "landed", 120, lambda: lab.records("fleet-tasks"))
            if command.startswith("fleet queue"):
                until(lambda: lab.one("fleet-scan", "api")["last_reply"] and len(lab.requests()) == 2)
                path = lab.home / ".local/state/fleet/worktrees/api/write-a-glossary-md/GLOSSARY.md"
                lab.control(next=[f'@tool Write {{"file_path": "{path}", "content": "Be kind"}}', "@say Done"])
                lab.verdicts("done")
            said[command] = lab.sh(f"exec 2>&1; {command}")
    assert "api" in said["fleet"] and "api" in said["fleet --grep riskiest"]
    assert "1 task, 1 landed" in said["fleet report"]
    assert said["fleet demo --report"] in PAGE


def test_no_command_to_paste_has_a_comment():
    """An interactive zsh, which is a Mac's shell, would take its words for arguments."""
    pages = "".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    assert re.findall(r"(?m)^ *(?:fleet|make|pipx|git)\b[^`\n]* # .*", pages) == []
