"""Ten hosts, all on this machine's sshd, and one that never answers."""

import socket
from contextlib import ExitStack

from lab import Lab
from measure import medians, ratio, report, timed
from scans import fill
from sshd import serve

from fleet.setup import config


def main():
    with ExitStack() as stack:
        lab, there = stack.enter_context(Lab()), stack.enter_context(Lab())
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        count, names = len(fill(there)), [f"host{number}" for number in range(10)]
        serve(lab, dict.fromkeys(names, there), f"Host dead\nPort {silent.getsockname()[1]}\n")
        there.run("fleet-scan")
        ten = {"FLEET_SCAN_HOSTS": " ".join(names)}
        assert len(lab.records("fleet-scan", env=ten)) == 10 * count
        side_by_side = timed(there, "for n in 0 1 2 3 4 5 6 7 8 9; do fleet-scan & done; wait")
        remote, local = medians(15, timed(lab, "fleet-scan", env=ten), side_by_side)
        ratio("Ten hosts, against ten local scans side by side", remote, local, 2)
        (slow,) = medians(
            3, timed(lab, "! fleet-scan 2>/dev/null", env={"FLEET_SCAN_HOSTS": " ".join([*names, "dead"])})
        )
        report("What one dead host adds", slow - remote, config.defaults()["scan.host_timeout"], " s")
