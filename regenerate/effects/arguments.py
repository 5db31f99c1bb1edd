"""What a known tool is told to do. One option can turn an everyday command into one that loses work or data."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agentlint.regenerate.effects.harm import is_expendable
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import Words, invocation_of

# By tool and subcommand, for those that can discard something: the options that are known not to.
GIT_OPTIONS = {
    "checkout": "-b -t --track --detach --recurse-submodules",
    "switch": "-c --create -t --track --detach",
    "branch": "-a --all -r -v -vv -l --list --show-current --merged --no-merged --contains --sort --format -u",
    "tag": "-a -s -m -l --list -n --sort --contains --merged --points-at",
    "fetch": "--all -p --prune -t --tags --depth --unshallow",
    "worktree": "-b --detach --porcelain",
    "submodule": "--init --recursive --depth",
    "mv": "",
}
CONTAINER_OPTIONS = {
    "up": "-d --detach --build --wait --no-deps --no-recreate --pull --abort-on-container-exit --exit-code-from "
    "--remove-orphans",
    "down": "--remove-orphans -t --timeout",
}
QUIET = frozenset({"-", "-q", "--quiet"})
CONTAINER_PROGRAMS = ("docker", "podman", "docker-compose")
# A migration that is given any other target may run backwards.
FORWARDS = frozenset("head heads latest up dev deploy run status diff check generate create make new list show".split())
NAMES_A_MIGRATION = re.compile(r"(?i)--name|-n|-m|--message|(?:name|m|msg|message)=.*")
# Tools empty the folder that they are given for their own files.
NAMES_A_WORKING_FOLDER = re.compile(r"(?i)--?[\w-]*(?:te?mp|cache|out(?:put)?|dest|target|work)[-_]?(?:dir\w*|path)?")


def gap_in_arguments(words: Words, folder: str, checkout: Checkout) -> str:
    """What is not known to be safe in a command's arguments, or nothing. The project's own spelling is its own."""
    word = next(_doubtful(words, folder, checkout), "")
    if not word or checkout.shows(" ".join(words)):
        return ""
    return f"may lose work or data, by its argument {word.replace('*', '…')}"


def gap_in_options(words: Words) -> str:
    """The same for a command in a recipe, where the folders that it names are the project's own choice."""
    word = next(_discarding(words), "")
    return f"may lose work or data, by the argument {word[:40]}" if word else ""


def _discarding(words: Words) -> Iterator[str]:
    invocation = invocation_of(words)
    if git := git_words(words):
        yield from _unlisted(git[0], git[1:], GIT_OPTIONS)
        yield from (word for word in git[1:] if git[0] in ("fetch", "pull") and word.startswith("+"))
    elif invocation.program in CONTAINER_PROGRAMS:
        yield from _unlisted(invocation.task, invocation.arguments, CONTAINER_OPTIONS)
    elif invocation.purpose == "migrate":
        for before, word in pairwise(("", *invocation.arguments)):
            is_a_name = NAMES_A_MIGRATION.fullmatch(word if "=" in word else before)
            if not (word.startswith("-") or word in FORWARDS or is_a_name):
                yield word


def _doubtful(words: Words, folder: str, checkout: Checkout) -> Iterator[str]:
    yield from _discarding(words)
    invocation = invocation_of(words)
    pieces = (piece for word in invocation.arguments for piece in word.split("=", 1))
    for option, path in pairwise(pieces):
        is_kept = join(folder, path) in checkout.repository.folders and not is_expendable(path)
        if is_kept and invocation.purpose != "generate" and NAMES_A_WORKING_FOLDER.fullmatch(option):
            yield option


def _unlisted(subcommand: str, arguments: Words, options: dict[str, str]) -> Iterator[str]:
    if subcommand in options:
        safe = QUIET.union(options[subcommand].split())
        yield from (word for word in arguments if word.startswith("-") and word.partition("=")[0] not in safe)
