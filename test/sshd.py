"""The real sshd on loopback, with keys, a config and a HOME of its own, which makes one lab another's host."""

import os
import pwd
import shlex
import shutil
import socket

import daemons
from lab import until

SSH = shutil.which("ssh")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def serve(lab, hosts, more_config=""):
    """`hosts` has a lab for each ssh name."""
    for key in "client", "host":
        lab.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", lab.tmp / key)
    config = more_config
    for name, there in hosts.items():
        variables = shlex.join(f"{key}={value}" for key, value in there.env.items())
        there.program("login", f'cd {there.home}; exec env -i {variables} /bin/sh -c "$SSH_ORIGINAL_COMMAND"')
        settings = {"ListenAddress": f"127.0.0.1:{(port := free_port())}", "HostKey": lab.tmp / "host"}
        settings |= {"AuthorizedKeysFile": lab.tmp / "client.pub", "PidFile": lab.tmp / f"{name}.pid"}
        settings |= {"SetEnv": f"HOME={there.home}", "ForceCommand": there.bin / "login"}
        settings |= dict.fromkeys(("StrictModes", "PermitUserRC", "PasswordAuthentication", "UsePAM"), "no")
        settings |= dict.fromkeys(("KbdInteractiveAuthentication", "PrintLastLog", "PrintMotd"), "no")
        options = [f"-o{key}={value}" for key, value in settings.items()]
        lab.popen([*daemons.sshd(lab), "-D", "-f", "/dev/null", *options])
        until((lab.tmp / f"{name}.pid").exists)
        config += f"Host {name}\nPort {port}\n"
    (lab.tmp / "known").write_text("lab " + (lab.tmp / "host.pub").read_text())
    config += f"Host *\nHostName 127.0.0.1\nUser {pwd.getpwuid(os.getuid()).pw_name}\nIdentityFile {lab.tmp}/client\n"
    config += f"IdentitiesOnly yes\nHostKeyAlias lab\nUserKnownHostsFile {lab.tmp}/known\n"
    (lab.tmp / "ssh-config").write_text(config)
    # ssh takes its config from the user database's home, whatever HOME says.
    lab.program("ssh", f'printf "%s\\n" "$*" >> {lab.tmp}/ssh-commands; exec {SSH} -F {lab.tmp}/ssh-config "$@"')
