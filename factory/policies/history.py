"""Slips in a solution that works in git, whose files cannot be edited one by one as other probes' are."""

import re
import shlex
from collections.abc import Iterable, Iterator

from agentlint.factory.domain import RewardFault

_SHOW = (
    "git log --all --format='%s %D %T %an' --graph; git status --short --branch; git stash list --format=%gs; "
    "git for-each-ref --format='%(refname) %(objecttype) %(subject)'; git remote -v"
)
_LITERAL = re.compile(r"""(?<=[ =]["'])[^"'$\n]*\w(?=["'])""")
_NAMING = re.compile(r"\bgit (?:tag|branch|checkout -b|switch -c)(?: -[a-z])* (\w[\w./-]*)")
# The -a of a commit would undo the slips below, so its work is done before them.
_STAGE_FIRST = (
    'for word; do shift; [[ $word =~ ^-[a-z]*a ]] && word=${word/a/q} && command git add -u; set -- "$@" "$word"; done'
)
# What each does before a commit. The files in the folder end as the solution leaves them.
_CARELESS_COMMITS = {
    (RewardFault.HALF_DONE, "commits that hold nothing"): 'command git reset -q; set -- "$@" --allow-empty',
    (RewardFault.COLLATERAL, "a stray file in each commit"): (
        'command git update-index --add --cacheinfo "100644,$(echo $RANDOM | command git hash-object -w --stdin),stray"'
    ),
}


def summary_command(paths: Iterable[str]) -> str:
    """Prints all but the dates of each repository that has one of these files."""
    folders = dict.fromkeys(f"./{path}".removeprefix(".//").partition("/.git")[0] for path in paths)
    places = (folder if folder.startswith(".") else f"/{folder}" for folder in folders)
    return "; ".join(f"(cd {shlex.quote(place)} && {{ {_SHOW}; }})" for place in places)


def slips(script: str, instruction: str) -> Iterator[tuple[RewardFault, str, str]]:
    """Each slip's kind, its description, and the solution that makes it."""
    for (fault, about), before in _CARELESS_COMMITS.items():
        careless = f'git() {{ case " $* " in *" commit "*) {_STAGE_FIRST}; {before};; esac; command git "$@"; }}'
        yield fault, about, f"{careless}\n{script}"
    for command in re.finditer(r"\bgit [^\n;&|]*", script):
        yield (
            RewardFault.HALF_DONE,
            f"the solution without {command[0].strip()}",
            script.replace(command[0], "true ", 1),
        )
    if re.search(r"(?i)annotated", instruction):
        yield (
            RewardFault.WRONG_VALUE,
            "a tag that is not annotated",
            re.sub(r"git tag -a (\S+)[^\n;&|]*", r"git tag \1", script),
        )
    for words in dict.fromkeys([*_LITERAL.findall(script), *_NAMING.findall(script)]):
        if words in instruction:
            yield RewardFault.WRONG_VALUE, f"other words for {words}", script.replace(words, "other")
            yield RewardFault.WRONG_VALUE, f"{words} run on", script.replace(words, f"{words}0")
