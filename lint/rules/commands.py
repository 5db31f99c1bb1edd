"""Rules for commands that would not work as written."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count

from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import companions
from agentlint.lint.prose.mentions import (
    COMMAND_HEDGES,
    Mention,
    commands_in,
    is_hedged,
    is_placed_elsewhere,
    is_portable,
)
from agentlint.lint.repo.history import command_removal, deleted_in
from agentlint.lint.repo.manifests import (
    ANYTHING,
    LOCKFILES,
    MAKE,
    RUNNERS,
    SCRIPTS,
    TaskRunner,
    dependencies,
    structured,
)
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity

MANAGERS = tuple({manager for family in LOCKFILES for manager in family.values()})
INSTALLS = ("install", "i", "ci", "sync", "add")
MAX_ADVISED = 50  # in one file; advice on a command takes a search of the history
USUAL_SCRIPTS = ("lint", "dev", "format", "typecheck")
SHORTHANDS = {"npm": ("test",), "bun": USUAL_SCRIPTS} | dict.fromkeys(
    ("pnpm", "yarn"), (*USUAL_SCRIPTS, "test", "build")
)


@rule
def missing_command(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An npm script, make target or just recipe that no manifest defines.

    The agent runs it, reads the error and goes looking for the right one, in every session. Skills are left
    alone, since they may speak of other projects. So may a command or a sub-agent: there it is only a suggestion,
    unless git remembers the script.

    Flagged, when `package.json` has no such script:

        Run `npm run test:unit` before committing.
    """
    repository, advised = guidance.repository, count()
    for mention, words in commands_in(file, tuple(RUNNERS)) if not is_portable(file, guidance) else ():
        runner, name = RUNNERS[words[0]], _command_name(words)
        if not name or (mention.passage.kind == "code" and not mention.passage.marker and len(words) > 3):
            continue
        manifests, defined = _defined(repository, runner)
        lost_its_manifest = not manifests and deleted_in(repository, runner.manifests)
        is_defined = name in defined or any(fnmatchcase(name, known) for known in defined if "*" in known)
        if is_defined or not (defined or lost_its_manifest):
            continue
        may_be_a_program = runner is SCRIPTS and words[0] != "npm" and any(name in d for d in dependencies(repository))
        if not (may_be_a_program or is_hedged(file, mention, COMMAND_HEDGES) or is_placed_elsewhere(file, mention)):
            is_advised = next(advised) < MAX_ADVISED
            removal = command_removal(repository, manifests, name, runner.names_in) if is_advised else None
            advice = (is_advised and _advice(name, defined, removal)) or "Correct it, or delete what is said of it."
            severity: Severity = "warning" if file.kind != "skill" or removal or lost_its_manifest else "suggestion"
            line = mention.line_in(file)
            yield Finding(line, line, f"`{name}` is not a {runner.noun}.", advice, severity)


@rule
def wrong_package_manager(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A command for a package manager that the lockfile, or other guidance, rules out.

    An agent that follows it installs other versions, and leaves a second lockfile behind.

    Flagged, beside `pnpm-lock.yaml` or a line that says "never use npm":

        Run `npm install` first.
    """
    commands = list(commands_in(file, MANAGERS)) if not is_portable(file, guidance) else []
    used = {words[0] for _, words in commands}
    installers = {words[0] for _, words in commands if _installs(guidance.repository, words[1:])}
    for mention, (manager, *arguments) in commands:
        installs = _installs(guidance.repository, arguments)
        if not (installs or arguments[:1] in (["run"], ["test"])):
            continue
        family = next(family for family in LOCKFILES if manager in family.values())
        locked = {family[name]: name for name in family if guidance.repository.has_name(name)}
        if not _is_about_locked_folder(file, guidance.repository, mention, locked):
            continue
        # Guidance that shows the right manager doing the same is offering a choice.
        is_alone = (installers if installs else used).isdisjoint(locked)
        severity: Severity = "warning"
        if len(locked) == 1 and manager not in locked and is_alone:
            right, lockfile = locked.popitem()
            message, advice = f"This uses {manager}, but the project has {lockfile}.", f"Write it for {right}."
            severity = "warning" if installs else "suggestion"  # running a script leaves no second lockfile
        elif manager not in locked and (forbidder := _forbidder(file, guidance, manager)):
            message, advice = f"This uses {manager}, which {forbidder} says not to use.", "Make the two agree."
        else:
            continue
        if not is_hedged(file, mention, COMMAND_HEDGES):
            yield Finding(mention.line_in(file), mention.line_in(file), message, advice, severity)


def _advice(name: str, defined: set[str], removal: tuple[set[str], set[str]] | None) -> str | None:
    from difflib import get_close_matches

    left, came = removal or (set(), set())
    if len(left) == len(came) == 1 and came <= defined:
        return f"It was renamed: write `{min(came)}`."
    return next((f"Did you mean `{like}`?" for like in get_close_matches(name, sorted(defined), 1, 0.8)), None)


def _is_about_locked_folder(
    file: GuidanceFile, repository: Repository, mention: Mention, locked: dict[str, str]
) -> bool:
    """A package with a manifest and no lockfile may be outside the workspace on purpose."""
    folder = "" if file.path.startswith(".") else file.path.removesuffix(file.path.rpartition("/")[2])
    has_own_manifest = any(repository.has_file(folder + name) for name in ("package.json", "pyproject.toml"))
    beside = folder if has_own_manifest else ""
    is_elsewhere = "cd " in mention.passage.text or any(f"not {right}" in mention.passage.text for right in locked)
    is_elsewhere |= file.kind == "scoped-rule" and len(repository.two_files_named("package.json")) > 1
    return not locked or (not is_elsewhere and any(repository.has_file(beside + name) for name in locked.values()))


def _installs(repository: Repository, arguments: list[str]) -> bool:
    """Whether it installs into this project, rather than globally, or this project into a user's."""
    if not arguments or arguments[0] not in INSTALLS or not {"-g", "--global"}.isdisjoint(arguments):
        return False
    packages = [argument for argument in arguments[1:] if not argument.startswith("-")]
    return not packages or not any(
        package[0] == "@" or package in (repository.root.name, structured(repository, "package.json").get("name"))
        for package in packages
    )


def _command_name(words: list[str]) -> str | None:
    if RUNNERS[words[0]] is SCRIPTS:
        # Without `run`, a word may be one of the manager's own commands, unless it is like `test:unit`.
        first = "".join(words[1:2])
        if not (first == "run" or ":" in first or first in SHORTHANDS[words[0]]):
            return None
        rest = words[2:] if first == "run" else words[1:]
    else:
        rest = [] if {"-C", "-f", "--justfile"} & set(words) else words[1:]
    return rest[0] if rest and re.fullmatch(r"[a-z][\w:-]{0,200}\w", rest[0]) else None


@lru_cache(maxsize=16)
def _defined(repository: Repository, runner: TaskRunner) -> tuple[list[str], set[str]]:
    manifests = repository.files_ending(runner.manifests)
    names = {name for path in manifests for name in runner.names_in(repository.text_of(path))}
    if any(repository.is_outside_checkout(path) and not repository.text_of(path) for path in manifests):
        names.add(ANYTHING)  # a partial clone does not have it
    generates_makefiles = runner is MAKE and any(map(repository.has_name, ("CMakeLists.txt", "configure.ac")))
    return manifests, set() if generates_makefiles else names


@lru_cache(maxsize=64)
def _forbidder(file: GuidanceFile, guidance: Guidance, manager: str) -> str | None:
    """The file, of those that load with this one, that bans `manager` outright."""
    bans = tuple(f"{opening} {manager}" for opening in ("never use", "don't use", "do not use", ", not", "(not"))
    for other in (file, *companions(guidance, file)):
        text = other.text.lower().replace("`", "").replace("*", "") + "\n"
        if any(ban + ending in text for ban in bans if ban in text for ending in (*".,;)\r\n", " or ")):
            return other.path
    return None
