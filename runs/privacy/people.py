"""Finds e-mail addresses, and the user names in home folders and listings."""

import re

DOMAIN = re.compile(r"@(?<=\w@)(?!\dx\.)(?:[A-Za-z0-9à-ÿ-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![A-Za-z0-9_])")
# Read backwards from the @. Korean puts no space around an address.
MAILBOX = re.compile(r"(?:[^\W가-힣]|[.%+-]){1,64}|[\w.]{1,64}")
NAME_WITH_SPACES = r"[\w.@-]+(?:(?:(?:\\? |%20)[^\Wa-z][\w.-]*){1,2}(?=[/'\"]|$))?"
HOMES = (
    ("/home/", re.compile(r"(/home/)(?<![\w.)\]-]/home/)[\w.@-]+")),
    # On Windows, whose drives are written `C:` or `/c`, a name may have spaces in it.
    ("/Users/", re.compile(r"(/Users/)(?:(?<=[A-Za-z]:/Users/)|(?<=/[a-z]/Users/))" + NAME_WITH_SPACES)),
    ("/Users/", re.compile(r"(/Users/)(?<![\w.-]/Users/)[\w.@-]+")),
    ("\\Users\\", re.compile(r"(\\Users\\{1,4})[\w.@-]+(?:(?: [\w.-]+){1,2}(?=\\))?")),
    # Claude Code names a project's folder after its path, with dashes for slashes.
    ("-Users-", re.compile(r"(-Users-)(?<!\w-Users-)\w+")),
    ("-home-", re.compile(r"(-home-)(?<!\w-home-)\w+")),
)
LISTED_OWNER = re.compile(r"(rw[xs-][rwxst-]{6}[@+.]? +\d+ +)(\S+) +(\S+)(?= +\d)")


def redact_home(text: str) -> str:
    for hint, pattern in HOMES if "Users" in text or "home" in text else ():
        if hint in text:
            text = pattern.sub(_as_user, text)
    return text


def _as_user(home: re.Match[str]) -> str:
    return home[1] + "user"


def find_addresses(text: str) -> list[tuple[int, int]]:
    spans = []
    for domain in DOMAIN.finditer(text):
        at = domain.start()
        mailbox = MAILBOX.match(text[max(0, at - 64) : at][::-1])
        if mailbox and mailbox[0][::-1] != "git":  # git@host is a remote, not a person
            spans.append((at - mailbox.end(), domain.end()))
    return spans
