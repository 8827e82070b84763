"""Secrets are neither copied nor shown."""

import pytest
from lab import until

from fleet.system import secrets

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    "text",
    [
        "PGPASSWORD=hunter2 psql",
        "export DB_PASS='hunter2 x'",
        "mysql -u root -phunter2 shop",
        "deploy --password hunter2",
        "deploy --api-key=hunter2",
        "curl -s -u admin:hunter2 https://example.com",
        "git clone https://me:hunter2@example.com/x",
        'curl -H "Authorization: Bearer hunter2hunter2"',
        '{"client_secret": "hunter2"}',
        "sshpass -p hunter2 ssh host",
        "SSHPASS=hunter2 sshpass -e ssh host",
        "sqlcmd 'Server=db;Uid=me;Pwd=hunter2;'",
        "aws configure set aws_secret_access_key hunter2",
        "git clone https://hunter2hunter2hunter2@example.com/x",
        "migrate me:hunter2@tcp(db:3306)/shop",
        "curl 'https://example.com/blob?sv=1&sig=hunter2'",
        "the password is hunter2",
        "use sk-ant-api03-hunter2",
        "use xoxb-1-hunter2",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2",
        "x" * 150 + " ghp_hunter2aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
    ],
)
def test_a_known_shape_is_masked(text):
    assert "hun" not in secrets.excerpt(text)


@pytest.mark.parametrize(
    "text",
    ["mkdir -p a/b", "fix the token parser", "ssh -p 22 git@host", "the key: a fast test", "bypass=on", "-e PWD=$PWD"],
)
def test_other_text_stays(text):
    assert secrets.mask(text) == text


@pytest.mark.parametrize(
    ("variable", "secret"),
    [
        ("GITHUB_TOKEN=x", True),
        ("AWS_SECRET_ACCESS_KEY=x", True),
        ("MYSQL_PWD=1234", True),
        ("DATABASE_URL=postgres://me:x@db/dev", True),
        ("HTTPS_PROXY=http://me:x@proxy", True),
        ("ANTHROPIC_CUSTOM_HEADERS=a: b", True),
        ("ANYTHING=9f86d081884c7d659a2feaa0c55ad015", True),
        ("PGPASS=x", True),
        ("API_TOKENS=abc,def", True),
        ("USE_SSL_PASSWORD=x", True),
        ("GITHUB_OAUTH=x", True),
        ("DB=me:x@tcp(db)/shop", True),
        ("ODBC=Uid=me;Pwd=x", True),
        ("GIT_CONFIG_KEY_0=core.hooksPath", False),
        ("DATABASE_URL=postgres://me@localhost/dev", False),
        ("REDIS_URL=redis://x@host:6379", True),
        ("SSH_ASKPASS=ksshaskpass", False),
        ("OAUTH_REDIRECT_URI=http://localhost:3000/cb", False),
        ("PROXY_BYPASS=localhost", False),
        ("DATABASE_URL=postgres://localhost/dev", False),
        ("HTTPS_PROXY=http://proxy:3128", False),
        ("MAX_THINKING_TOKENS=1000", False),
        ("GIT_AUTHOR_NAME=Dev", False),
        ("CLAUDE_CODE_SKIP_BEDROCK_AUTH=1", False),
        ("SSH_AUTH_SOCK=/tmp", False),
        ("ANTHROPIC_MODEL=us.anthropic.claude-sonnet-4-5-20250929-v1:0", False),
    ],
)
def test_which_variables_are_secrets(variable, secret):
    assert secrets.is_secret(*variable.split("=", 1)) == secret


def in_arguments(lab):
    return TOKEN in lab.run("ps", "-A", "-ww", "-o", "args=").stdout


def test_no_prompt_is_in_any_arguments_and_no_secret_in_what_is_kept(lab):
    lab.night(resume_gate_wait="1s")
    (lab.tmp / "prompt").write_text(f"@say use {TOKEN}")
    session = lab.one("fleet-spawn", "--name", "one", "--file", lab.tmp / "prompt", "--", "--permission-mode=manual")
    assert not in_arguments(lab)
    lab.sh("fleet-wait one --until idle | fleet-kill")
    lab.run("fleet-send", "one", "--file", lab.tmp / "prompt")
    assert not in_arguments(lab)

    asks = "@bash PGPASSWORD=hunter2 psql zebra;; @say ## Done\n- " + TOKEN + "\n## Next\n- no\n## Blocked\n- zebra"
    lab.run("fleet-schedule", "one", "--at", "now", "-m", asks)
    until(lambda: lab.sweep() is not None and lab.notified("finished"))
    until(lambda: not lab.steps())
    shown = lab.sh("fleet-log; fleet-handoff; cat .fleet/* ~/.local/state/fleet/*.log $TMPDIR/notified")
    assert "psql zebra" in shown
    assert TOKEN not in shown
    assert "hunter2" not in shown

    lab.run("fleet-hide", session["id"], "--forget")
    assert not lab.sh(f"grep -ralE 'zebra|hunter2|{TOKEN}' ~/.local/state .fleet || true")
