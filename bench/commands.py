"""Each command that no other benchmark times, on a new machine and on a heavy user's after a year."""

from lab import Lab
from measure import medians, note, timed
from years import age

COMMANDS = [
    "claude agents --json",
    "fleet",
    "fleet --all",
    "fleet --help",
    "fleet-show api",
    "fleet-wait api --until idle",
    "fleet-jobs",
    "fleet-log --since 1d",
    "fleet-log",
    "fleet-report",
    "fleet-handoff",
    "fleet-tasks",
    "fleet-quota",
    "fleet-schedule api --at 2d -m later --dry-run",
    "fleet-goal api --goal Finish --dry-run",
    "fleet-stop api --dry-run",
    "fleet-kill api --dry-run",
    "fleet-hide api --dry-run",
    "fleet-install --scheduler none --dry-run",
    "fleet-uninstall --dry-run",
    "fleet-doctor",
]


def main():
    with Lab() as new, Lab() as old:
        age(old.boot())
        for lab in new.boot().install(), old:
            lab.start("api").ask("@say ready")
        for command in COMMANDS:
            on_new, on_old = medians(7, *(timed(lab, f"{command} 2>/dev/null || [ $? = 1 ]") for lab in (new, old)))
            note(command, f"{on_new * 1000:.0f} ms", f"{on_old * 1000:.0f} ms after a year")
