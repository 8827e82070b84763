"""Tell a secret by its name or its shape, so that it is neither stored nor shown."""

import os
import re

from fleet.system.text import BRIEF, brief

MASK = "***"
# Short minimums, as a text may have been cut in the middle of one.
TOKENS = (
    r"\b(?:[sr]k[-_](?:ant|proj|live|test)[-_][\w-]+|sk-[\w-]{16,}|gh[pousr]_\w{4,}|github_pat_\w+|glpat-[\w-]+"
    r"|xox[a-z]-[\w-]+|xapp-[\w-]+|A[KS]IA[A-Z0-9]{8,}|AIza[\w-]{8,}|ya29\.[\w.-]+|(?:npm|hf|whsec|dop_v1)_[A-Za-z0-9]{16,}"
    r"|pypi-Ag[\w-]+|SG\.[\w-]{16,}[\w.-]*|AGE-SECRET-KEY-\w+|eyJ[\w-]{8,}(?:\.[\w-]*){0,2})"
)
PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
KEY_LITERAL = rf"""{PRIVATE_KEY}(?:[\s"',+\\n-]*[A-Za-z0-9+/=]{{16,}})+"""
WORD = r"(?:pass(?:word|wd|phrase)|(?:[-_]|ssh|db|pg|sql)pass|(?<=[-_;])pwd"
WORD += r"|secret|token|api[-_]?key|(?:access|secret|private)[-_]?key|[-_]key)"
VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&|]+)"""
# What stands before a secret, and the secret.
LEADS = (
    (r"://[^\s/:@]*:", r"[^\s/]+(?=@)"),
    (r"\bhttps?://", r"[\w.~%-]{16,}(?=@)"),
    (r"\b\w+:", r"[^\s:@]+(?=@(?:tcp|unix)\()"),
    (r"[?&;](?:sig|signature|x-amz-signature)=", r"[\w%+/=-]+"),
    (r"\baws_(?:secret_access_key|session_token) +(?:= +)?", VALUE),
    (r"hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/", r"[\w/-]+"),
    (r"\b(?:Bearer|Authorization: *(?:Basic|token)) +", r"[\w.~+/=-]{8,}"),
    (rf"""{WORD}(?:=|["']?: *(?=["'])|: +(?=\S*[\d_-]))""", VALUE),
    (rf"(?<![\w-])-[\w-]{{0,40}}{WORD}(?: +|\", *)(?!-)", VALUE),
    (r"\bpassword(?: is|:)? +(?=\S*\d|[\"'])|\bidentified by +", VALUE),
    (r"\b(?:curl|wget)\b[^\n|;]{0,200}? (?:-u *|--user[ =])[^\s:]*:", VALUE),
    (r"\b(?:mysql\w*|mariadb\w*)\b[^\n|;]{0,200}? (?-i:-p)", VALUE),
    (r"\b(?:sshpass|docker login|mongo\w*)\b[^\n|;]{0,200}? (?-i:-p) *|\bredis-cli\b[^\n|;]{0,200}? -a +", VALUE),
)
ASSIGNED = r"""(?i:password|passwd|secret|token|(?:api|access|secret|private)_?key)["']? *[:=] *["']"""
ASSIGNED += r"|(?:PASSWORD|SECRET|TOKEN|_KEY)="
NAMES = r"PASSW|PASSPHRASE|SECRET|(?<!BY)(?<!COM)(?<!ASK)PASS(_|$)|TOKEN(?!IZER)|APIKEY|CREDENTIAL|COOKIE|WEBHOOK"
NAMES += r"|(^|_)(\w*KEYS?|PW|_?PWD|PAT|PIN|OAUTH$|AUTH|AUTHORIZATION|DSN|SALT|PRIVATE|HEADERS|SESSION|JWT|CREDS?)(_|$)"
WITH_USER = r"(ssh|sftp|postgres|mysql|mariadb|mongodb)[\w+]*://[^:]*@"  # in other addresses, a token can stand there
SETTINGS = r"_(MS|PORT|SCOPES)$|^(XDG|DBUS|DESKTOP)_|^GIT_CONFIG_KEY_\d+$"
SWITCH_OR_COUNT = r"(?i)(\w*_)?((SKIP|DISABLE|ENABLE|USE)_\w*=([01]|true|false|yes|no|on|off)|TOKENS\w*=[\d_.e]+k?)"


def mask(text: str) -> str:
    """The text without the secrets that have a well-known shape."""
    text = re.sub(rf"{TOKENS}|{PRIVATE_KEY}(?s:.*?)(?:-----END [A-Z ]*-----|\Z)", MASK, text)
    for lead, secret in LEADS:
        text = re.sub(f"(?i)({lead}){secret}", rf"\1{MASK}", text)
    return text


def quoted(command: str) -> str:
    """For a message that names it."""
    return repr(mask(command))


def tokens_in(text: str) -> set[str]:
    """Whole ones of a well-known shape."""
    return {
        found
        for found in re.findall(f"{TOKENS}|{KEY_LITERAL}", text)
        if len(found) >= 20 and re.search(r"[\dA-Z]", found)
    }


def mask_code(text: str) -> str:
    """Only literal values: in code, `password=given` is none, and a mask must not be able to hide a statement."""
    text = re.sub(f"{TOKENS}|{KEY_LITERAL}", MASK, text)
    return re.sub(rf"""({ASSIGNED})(?=[\w./+=-]*\d)[\w./+=-]{{8,}}(?=["'\s]|$)""", rf"\1{MASK}", text)


def excerpt(text: object) -> str:
    """For the log or a notification. Masked first, so that the cut leaves no part of a secret."""
    return brief(mask(str(text)[: 20 * BRIEF]))


def looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9+=_]{20,}", value)
    return any(len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", run)) >= 3 for run in runs)


def is_secret(name: str, value: str) -> bool:
    """Of an environment variable. A path is none, though its file may hold one."""
    if not value or name.endswith("PATH") or (os.path.isabs(value) and os.path.exists(value)):
        return False
    is_setting = re.search(SETTINGS, name.upper()) or re.fullmatch(SWITCH_OR_COUNT, f"{name}={value}")
    if not is_setting and (re.search(NAMES, name.upper()) or looks_random(value)):
        return True
    in_address = re.search(r"://(?!git@)[^\s/]+@", value) and not re.match(WITH_USER, value)
    return bool(in_address) or mask(value) != value
