"""A sweep with nothing due."""

from lab import Lab, until
from measure import medians, ratio, timed
from scans import fill


def main():
    with Lab() as lab:
        session = next(iter(fill(lab.boot().install())))
        lab.run("fleet-schedule", session, "--at", "2d", "-m", "later")

        def sweep():
            took = timed(lab, "fleet-sweep")()
            until(lambda: len(lab.processes()) == 1)  # its background part would slow the peer
            return took

        ratio(
            "A sweep with nothing due, against a repeat scan",
            *medians(25, sweep, timed(lab, "fleet-scan | fleet-state")),
            4,
        )
