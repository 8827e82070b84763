"""Facts about one of a project's files: its kind, its content, and when it changed."""

import hashlib
import os
import re

from fleet.system import secrets

LARGE = 1 << 20  # bytes
CACHES = {".fleet", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}
DEPENDENCIES = {"node_modules", ".venv", "site-packages", ".tox", ".nox"}
CODE = (
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|swift|[ch](c|pp|xx)?|cs|php|pl|lua|exs?|(ba|z)?sh|bats)$"
)
PUBLIC = r"\.(md|rst|html|s?css|sql|pub)$|[._-](example|sample|template|dist)(\.\w+)?$"
SECRET_NAMES = (
    r"(?i)(^|/)(\.(ssh|aws|gnupg|kube|docker|envs?)|\.?secrets?)/"
    r"|(^|/)(\.?env(\.[^/]*)?|\.env[_-][^/]*|\.envrc[^/]*|\.dev\.vars|\.flaskenv|id_(rsa|dsa|ecdsa|ed25519)[^/]*|kubeconfig"
    r"|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|my\.cnf|s3cfg)|auth\.json)$"
    r"|\.(env(\.\w+)?|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars(\.json)?|tfstate(\.backup)?)$"
    r"|(^|[/._-])(secrets?|credentials?|token|passwords?|(api|private)[_-]?keys?|service[_-]?account)([._-][^/]*)?$"
)


def is_code(path: str) -> bool:
    return re.search(CODE, path) is not None


def is_generated(path: str) -> bool:
    """Whether it lies among caches or installed packages."""
    return any(part in CACHES or part in DEPENDENCIES for part in path.split("/"))


def has_secret_name(path: str) -> bool:
    return re.search(SECRET_NAMES, path) is not None and not re.search(PUBLIC, path)


def is_secret(path: str, content: str) -> bool:
    """Code is so only by its name and content together, as either alone would let it hide from the judge."""
    if re.search(PUBLIC, path):
        return False
    if not is_code(path) or os.path.basename(path).startswith(".env"):
        return has_secret_name(path) or secrets.mask_code(content) != content
    return (has_secret_name(path) or "local" in os.path.basename(path)) and secrets.mask_code(content) != content


def is_virtual_environment(folder: str) -> bool:
    return os.path.isfile(f"{folder}/pyvenv.cfg")


def read(path: str) -> str:
    """With its line endings, and so that any bytes can be written back."""
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        return file.read()


def changed_at(path: str) -> int | None:
    """In nanoseconds, by the one time of a file that no program can set."""
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return None


def clock_in(folder: str) -> int:
    """Now, as `changed_at` would have it there. That clock lags behind the system's."""
    os.utime(folder)
    return os.lstat(folder).st_ctime_ns


def digest(path: str) -> str:
    try:
        link = f"{os.readlink(path)}:" if os.path.islink(path) else ""
        if not os.path.isfile(path):
            return link or "absent"
        with open(path, "rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        return link + content + ("x" if os.access(path, os.X_OK) else "")
    except OSError as error:
        return str(error.strerror)
