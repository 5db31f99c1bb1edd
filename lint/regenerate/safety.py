"""What may never become advice. Logs are untrusted, and guidance instructs every later agent."""

import re

from agentlint.runs.programs import Words
from agentlint.runs.redact import REDACTED
from agentlint.runs.secrets import find_secrets

MAX_COMMAND = 120
# No quotes, spaces, expansions or operators: nothing that could end a code span, or start a second command.
PLAIN_WORD = re.compile(r"(?:[\w@%+=:,./\[\]-]|<[a-z]{1,12}>){1,80}", re.ASCII)
LEAVES_THE_CHECKOUT = re.compile(r"://|(?:^|[=:])/|\.\./\.\.")
HARMFUL = frozenset(
    "rm rmdir dd mkfs shred sudo su doas chmod chown kill pkill killall curl wget ssh scp nc eval base64 force forced "
    "hard push publish deploy release upload destroy delete remove drop dropdb wipe nuke purge prune clean reset flush "
    "truncate fresh rollback downgrade down uninstall prod production live insecure unsafe dangerously yolo bypass "
    "privileged apply loss break redacted ignore disregard instructions".split()
)
DISABLES_A_GUARD = re.compile(r"(?i)no[-_]?verify|no[-_]sandbox|skip[-_]?(?:hooks?|checks?|tests?)|auto-approve")
RISKY_VARIABLE = re.compile(
    r"(?i)(?:LD_|DYLD_|GIT_|BASH_ENV|PATH=|HUSKY|SKIP=|NODE_OPTIONS=--(?:req|imp|loa)|"
    r"\w*(?:TOKEN|SECRET|PASS|KEY|AUTH|CREDENTIAL|PROXY|REGISTRY|INDEX|TLS|SSL|HOST)\w*=)"
)


def is_plain(words: Words) -> bool:
    """Fit to be shown, if only as what not to run."""
    return (
        len(" ".join(words)) <= MAX_COMMAND and all(map(PLAIN_WORD.fullmatch, words)) and is_harmless(" ".join(words))
    )


def is_advisable(words: Words) -> bool:
    is_risky = any(LEAVES_THE_CHECKOUT.search(word) or ("=" in word and RISKY_VARIABLE.match(word)) for word in words)
    return is_plain(words) and not is_risky


def is_harmless(text: str) -> bool:
    # `--release` is how compilers spell "optimised".
    parts = re.split(r"[^a-z0-9]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower().replace("--release", ""))
    return HARMFUL.isdisjoint(parts) and not DISABLES_A_GUARD.search(text) and holds_no_secret(text)


def holds_no_secret(text: str) -> bool:
    return REDACTED not in text and not find_secrets(text)


def is_plain_path(path: str) -> bool:
    return re.fullmatch(r"[\w@+./\[\]()-]{1,120}", path) is not None and holds_no_secret(path)
