"""Whether a command that an agent ran is one that guidance names: loosely, as written, or as a ban means it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile

from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import LOOKING, PACKAGE_MANAGERS, Words, invocation_of, is_known, program_of
from agentlint.runs.commands.shell import parse

SHORT_OPTIONS = {"-f": "--force", "-A": "--all"}
PLACEHOLDER = re.compile(r"[<\[{$]|\.\.\.|…|(?:\./)?path/")
STANDS_IN = re.compile(r"<[^<>]{1,60}>")
OPTIONAL = re.compile(r"(?<!\S)(?:\[[^][]{1,60}\](?:\.\.\.)?|\.\.\.|…)(?!\S)")
VARIES = re.compile(r"[$|{…]|(?:^|/)path/|^owner/")


def runs(command: str, words: Words, *, exactly: bool = False) -> bool:
    """Whether `words` run the command that guidance names. Unless `exactly`, options and launchers may differ."""
    wanted = literal_words(command)
    if not wanted or words[0] in LOOKING - {wanted[0]}:
        return False
    if exactly:
        return is_banned(wanted, words)
    words = _unwrapped(words, wanted)
    if len(wanted) == 1 and program_of(words[0]) == program_of(wanted[0]):
        return True
    name = _name(wanted)
    if len(name) == 1 and not invocation_of(wanted).purpose:  # only its arguments say what it does
        return runs_as_written(command, words)
    return name == _name(words)[: len(name)] or name == tuple(map(program_of, words[: len(name)]))


def runs_as_written(command: str, words: Words) -> bool:
    """Whether `words` are the command with its own launcher, options and arguments. There may be more of those."""
    if not (wanted := _as_written(command)):
        return False
    words = _unwrapped(words, wanted)
    if _plain(words[0]) != _plain(wanted[0]) or ("--help" in words and "--help" not in wanted):
        return False
    if invocation_of(words).task and not _operands(wanted)[1:]:  # `make` is not `make lint`
        return False
    ours, theirs = _operands(wanted), _operands(words)
    leading = [len([*takewhile(lambda word: not word.startswith("-"), one)]) for one in (wanted, words)]
    if leading[0] < min(len(wanted), leading[1]) and words[leading[0]].isalpha() and "run" not in words:  # a subcommand
        return False
    is_alike = len(ours) <= len(theirs) and all(map(fnmatchcase, theirs, ours))
    return is_alike and _options(_pieces(wanted)) <= _options(_pieces(words))


@lru_cache(maxsize=1024)
def _as_written(command: str) -> Words:
    """Its first command's words, with `*` for what stands for something else, and without what is optional."""
    commands = parse(STANDS_IN.sub("*", OPTIONAL.sub("", command)))
    return tuple(map(_as_pattern, commands[0].words)) if commands else ()


def _as_pattern(word: str) -> str:
    option = word.partition("=")[0] + "=" if word.startswith("-") and "=" in word else ""
    return f"{option}*" if VARIES.search(word) else word.replace("[", "[[]")


@lru_cache(maxsize=8192)
def _operands(words: Words) -> Words:
    """All but the options' names. `npm run test` is `npm test`."""
    optional = "run" if program_of(words[0]) in PACKAGE_MANAGERS else ""
    return tuple(word for word in _pieces(words) if not word.startswith("-") and word != optional)


def _pieces(words: Words) -> list[str]:
    """`--jobs=4` is `--jobs 4`."""
    return [_plain(piece) for word in words for piece in (word.split("=", 1) if word.startswith("-") else [word])]


def _plain(word: str) -> str:
    return word.removeprefix("./").rstrip("/")


def _unwrapped(words: Words, wanted: Words) -> Words:
    is_wrapped = len(words) > 1 and not is_known(program_of(words[0])) and is_known(words[1])
    return words[1:] if is_wrapped and words[0] != wanted[0] and words[0] not in LOOKING else words


@lru_cache(maxsize=1024)
def literal_words(command: str) -> Words:
    return tuple(word for word in command.split() if not PLACEHOLDER.match(word) and not re.match(r"\w+=", word))


@lru_cache(maxsize=8192)
def _name(words: Words) -> Words:
    """A command's program and subcommands: `npm run -s test x` and `npm test` have one name."""
    if git := git_words(words):
        return "git", git[0]
    invocation = invocation_of(words)
    if invocation.program in ("gh", "docker", "podman", "pip"):
        return invocation.program, *[word for word in (*invocation.name[1:], *invocation.arguments) if word.isalpha()][
            :2
        ]
    first = invocation.arguments[0] if invocation.arguments and re.fullmatch(r"[a-z]+", invocation.arguments[0]) else ""
    task = invocation.task or ("" if invocation.purpose else first)
    return (invocation.program, task) if task else (invocation.program,)


def is_banned(wanted: Sequence[str], words: Words) -> bool:
    """Whether a command is the one named, with any more options. `uv run pytest` is not a banned bare `pytest`."""
    if not wanted or {"--version", "--help"} & set(words):
        return False
    if words[0] == "sudo" != wanted[0] and len(words) > 1:
        words = words[1:]
    first, given = wanted[0], (words[0] if words[0] == wanted[0] else program_of(words[0]), *words[1:])
    if first.startswith("--") or ":" in first:
        return words[0] not in LOOKING and set(wanted) <= set(given)
    if first == "git" and git_words(words):
        given = ("git", *git_words(words))
    if first == "pip" and given[0] == "python":
        given = invocation_of(words).name + invocation_of(words).arguments
    plain, plain_given = ([word for word in one if not word.startswith("-")] for one in (wanted, given))
    if plain_given[:2] in (["npm", "i"], ["npm", "add"]) and plain[1:2] == ["install"]:
        plain_given[1] = "install"
    return plain_given[: len(plain)] == plain and _options(wanted) <= _options(given)


def has_option(words: Words, option: str) -> bool:
    """Whatever its value."""
    return _options(_pieces(tuple(option.split()))) <= _options(_pieces(words))


def _options(words: Sequence[str]) -> set[str]:
    """`-rf` is `-f -r`, and `-f` is `--force`."""
    short = (f"-{letter}" for word in words if re.fullmatch(r"-[A-Za-z]+", word) for letter in word[1:])
    return {SHORT_OPTIONS.get(option, option) for option in (*short, *(word for word in words if word[:2] == "--"))}
