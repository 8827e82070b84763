"""What a notification says of a request."""

import pytest
from made_up import ID

from fleet.actions import notify
from fleet.setup import config


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("make test", "“make test”. Run: "),
        ('login --password "hunter22', "--password ***”. fleet-show 11111111 shows all of it. Run: "),
        ("x" * 130 + " https://me:" + "hunter22" * 9 + "@host", "://me:***@host”. fleet-show"),
        ("ls\x1b[8m\nrm x", "“ls\\x1b[8m ↵ rm x”. fleet-show"),
    ],
)
def test_a_notification_has_the_exact_command_and_no_secret(monkeypatch, command, said):
    sent = []
    monkeypatch.setattr(notify, "deliver", lambda _, notification: sent.append(notification))
    asked = {"id": "1a-2b", "kind": "permission", "tool": "Bash", "summary": command, "input": {"command": command}}
    for _ in range(2):
        notify.of_gate(config.defaults(), ID, "api", asked)
    (told,) = sent
    assert told["hint"] == told["gate"]["approve"] == "fleet-approve 11111111 --gate 1a-2b"
    assert (told["gate"]["id"], told["gate"]["deny"]) == ("1a-2b", "fleet-deny 11111111 --gate 1a-2b")
    assert told["detail"].endswith(told["hint"])
    assert said in told["detail"]
    assert "hunter" not in str(told)
