"""Tells a verifier that cannot start from work that fails, by what it prints for work that is not the agent's."""

import re

CANNOT_START = "the verifier cannot start"
_SIGNS = re.compile(
    r"(?P<program>[^\s:]+): (?:command )?not found$|python[\d.]*: No module named (?P<runner>\S+)"
    r"|ModuleNotFoundError: No module named '(?P<module>[^']+)'|can't open file '/tests/[^']+'"
    r"|/tests/\S+: No such file or directory|/tests/\S+: (?:eval: )?line \d+: (?:syntax error|unexpected EOF).*"
    r"|Could not resolve (?:host|')|Temporary failure (?:resolving|in name resolution)|Network is unreachable"
    r"|No matching distribution found|getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|Could not open lock file",
    re.MULTILINE,
)


def signs_in(output: str, instruction: str, *, has_solution: bool) -> list[str]:
    """What in a verifier's output speaks of its own tools. What the agent was to make is not one of them."""
    signs = []
    for found in _SIGNS.finditer(output):
        name = (found["program"] or found["runner"] or found["module"] or "").rpartition("/")[2]
        is_asked_for = name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", instruction)
        if has_solution or not (found["module"] or is_asked_for):
            signs.append(found[0])
    return list(dict.fromkeys(signs))
