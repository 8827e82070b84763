"""What `make tools` does about a missing program. The package managers are stand-ins."""

import pytest
from lab import ROOT

NEED = ROOT / "scripts/need.sh"


@pytest.fixture
def machine(bare):
    for manager in "apt-get", "brew":
        bare.program(manager, f'echo "ran $*" >&2; touch "{bare.tmp}/installed"')
    bare.program("sudo", 'exec "$@"')
    return bare


def test_an_unattended_install_is_announced_first(machine):
    first, *rest = machine.run(NEED, "sh", "unheard-of", status=None).stderr.splitlines()
    assert "About to install on this machine" in first and first.endswith(": unheard-of")
    assert rest[-1].startswith("ran install") and rest[-1].endswith(" unheard-of")


@pytest.mark.parametrize(("answer", "status"), [("", 1), ("y", 0)])
def test_on_a_terminal_it_asks(machine, answer, status):
    pane = machine.pane("sh", "-c", '"$0" unheard-of; echo "status $?"; sleep 600', NEED)
    pane.sees("[y/N]")
    assert not (machine.tmp / "installed").exists()
    pane.keys("-l", answer + "\r")
    pane.sees(f"status {status}")
    assert (machine.tmp / "installed").exists() == (status == 0)
