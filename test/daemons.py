"""The real sshd and cron: the machine's own, or those that `make tools` unpacked without installing them.

As root, each runs in a mount namespace that has what its package's set-up would have made.
"""

import os
from pathlib import Path

from lab import ROOT

UNPACKED = ROOT / ".venv/daemons"


def find(path):
    found = next((top / path for top in (Path("/"), UNPACKED) if (top / path).exists()), None)
    assert found, f"/{path} is missing: run make tools"
    return found


def sshd(lab):
    """The start of its command line."""
    program = find("usr/sbin/sshd")
    argv = [program]
    if program.is_relative_to(UNPACKED):
        libraries = os.pathsep.join(map(str, [*UNPACKED.glob("usr/lib/*-linux-*"), *UNPACKED.glob("lib/*-linux-*")]))
        argv = ["env", f"LD_LIBRARY_PATH={libraries}", program]
        # OpenSSH 9.8 and 10 each split off a part of it.
        for setting, part in ("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth"):
            argv += [f'-o{setting}="{path}"' for path in UNPACKED.glob(f"usr/lib/openssh/{part}")]
    if os.getuid() != 0:
        return argv
    # As root, it insists on a user and a folder of its own.
    users = lab.tmp / "passwd"
    if not users.exists():
        users.write_text(Path("/etc/passwd").read_text() + "sshd:*:65533:65534::/run/sshd:/usr/sbin/nologin\n")
    script = 'mount -n --bind "$0" /etc/passwd && mount -n -t tmpfs none /run && mkdir -m 755 /run/sshd && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, users, *argv]


def with_cron(lab):
    """The start of a command line on which `cron` and `crontab` are real, and the machine's own entries hidden."""
    for path in "usr/sbin/cron", "usr/bin/crontab":
        link = lab.bin / Path(path).name
        link.unlink(missing_ok=True)
        link.symlink_to(find(path))
    script = """
        mount -n -t tmpfs none /run
        mount -n -t tmpfs none /var/spool
        mkdir -p /var/spool/cron/crontabs
        [ ! -d /etc/cron.d ] || mount -n -t tmpfs none /etc/cron.d
        [ ! -f /etc/crontab ] || mount -n --bind /dev/null /etc/crontab
        exec "$@"
    """
    return ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", script, "sh"]
