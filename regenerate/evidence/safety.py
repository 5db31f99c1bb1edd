"""The safety checks on a lesson's commands and paths. Logs are untrusted, and guidance instructs every later agent."""

import re

from agentlint.runs.commands.programs import Words
from agentlint.runs.privacy.redact import REDACTED
from agentlint.runs.privacy.secrets.high_confidence import find_secrets

MAX_COMMAND = 120
# No quotes, spaces, expansions or operators: nothing that could end a code span, or start a second command.
# The one exception is a choice of tests by marker.
MARKERS = re.compile(r"not \w{1,20}(?: and not \w{1,20}){0,2}", re.ASCII)
PLAIN_WORD = re.compile(
    rf'(?:[\w@%+=:,./\[\]-]|<[a-z]{{1,12}}>){{1,80}}|\.#\w+|"{MARKERS.pattern}"|\w+::\w+\(\)', re.ASCII
)
LOCAL_ADDRESS = re.compile(
    r"\w+=(?:sqlite3?:///?(?::memory:|(?:\./)?\w[\w.-]*)|[a-z+]+://(?:localhost|127\.0\.0\.1)(?::\d+)?(?:/\w*)?)"
    r"|\w*HOST=(?:localhost|127\.0\.0\.1)"
)
LOOKS_RANDOM = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{10}")
# Everyday spellings that hold a harmful word: optimising, discarding a container, formatting, rebuilding.
HARMLESS = re.compile(
    r"--release\b|(?:-c|-C|(?i:-config(?:uration)?|:configuration|build_type))[ =]Release(?![^ ])|(?<= )--rm\b"
    r"|--force-?[Ee]xit\b|spotless:?[Aa]pply|\b(?:mvn|gradle)w? clean\b|check-ignore"
    r"|--ignore(?:-missing-imports|-glob|(?=[= ]))"
)
FETCHES_THE_REST = re.compile(r"git (?:submodule update(?: --init| --recursive){1,2}|lfs pull)")
LEAVES_THE_CHECKOUT = re.compile(r"://|(?:^|[=:])/(?!dev/null$)|\.\./\.\.")
HARMFUL = frozenset(
    "rm rmdir dd mkfs shred sudo su doas chmod chown kill pkill killall curl wget ssh scp nc eval base64 force forced "
    "hard push publish deploy release upload destroy delete remove drop dropdb wipe nuke purge prune clean reset flush "
    "truncate fresh rollback downgrade down uninstall prod production live insecure unsafe dangerously yolo bypass "
    "privileged apply loss break redacted ignore disregard instructions".split()
)
DISABLES_A_GUARD = re.compile(r"(?i)no[-_]?verify|no[-_]sandbox|skip[-_]?(?:hooks?|checks?|tests?)|auto-approve")
RISKY_VARIABLE = re.compile(
    r"(?i)(?:LD_|DYLD_|GIT_|BASH_ENV|PATH=|HUSKY|SKIP=|NODE_OPTIONS=(?:<|--(?:req|imp|loa))|"
    r"(?=[\w-]*+=)[\w-]*(?:PROXY|REGISTRY|INDEX|TLS|SSL)|"
    r"(?=\w*+=(?!<value>|\*$))\w*(?:TOKEN|SECRET|PASS|KEY|AUTH|CREDENTIAL|HOST))"
)


def is_plain(words: Words) -> bool:
    """Whether a command is fit to be shown, if only as what not to run."""
    line = " ".join(words)
    may_be_secret = any(LOOKS_RANDOM.search(word.partition("=")[2]) for word in words)
    return (
        len(line) <= MAX_COMMAND and all(map(PLAIN_WORD.fullmatch, words)) and is_harmless(line) and not may_be_secret
    )


def is_advisable(words: Words) -> bool:
    """Whether a command is fit to be recommended: plain, and with no risky variable or outside path."""
    return is_plain(words) and not any(map(is_risky, words))


def completes_the_checkout(words: Words) -> bool:
    """Whether a command only fetches submodules or large files. No other use of git may be advised."""
    return FETCHES_THE_REST.fullmatch(" ".join(words)) is not None


def is_harmless(text: str) -> bool:
    return not names_harm(text) and holds_no_secret(text)


def names_harm(text: str) -> bool:
    parts = re.split(r"[^a-z0-9]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", HARMLESS.sub("", text)).lower())
    return not HARMFUL.isdisjoint(parts) or DISABLES_A_GUARD.search(text) is not None


def holds_no_secret(text: str) -> bool:
    return REDACTED not in text and not find_secrets(text)


def is_plain_path(path: str) -> bool:
    return re.fullmatch(r"[\w@+./\[\]()-]{1,120}", path) is not None and holds_no_secret(path)


def is_risky(word: str) -> bool:
    if LOCAL_ADDRESS.fullmatch(word):
        word = word.partition("=")[0].removesuffix("HOST") + "="
    return bool(LEAVES_THE_CHECKOUT.search(word) or ("=" in word and RISKY_VARIABLE.match(word)))
