"""What built-in terminal tasks are made from: sample words and files, and checks of the workspace."""

from collections.abc import Iterable, Mapping
from random import Random
from shlex import quote

from agentlint.gym_env.terminal.definition import TerminalTask

WORDS = """
    apple badge basket beach bird board bread brick bridge candle castle chair cloud coffee copper desert dragon eagle
    engine farm field flower forest garden glass grape harbor honey horse island jacket jungle lake lemon letter
    market meadow melon mirror moon night ocean olive orange paper pencil piano planet rabbit river rocket salt
    shadow silver snow spring stone storm sugar table tiger tower valley window winter wolf zebra
""".split()


def words(random: Random, count: int) -> list[str]:
    return random.sample(WORDS, count)


def lines(items: Iterable[object]) -> str:
    return "".join(f"{item}\n" for item in items)


def notes(random: Random, names: Iterable[str]) -> dict[str, str]:
    return {name: lines(words(random, random.randint(2, 6))) for name in names}


def holds(name: str, text: object) -> str:
    """A check that a regular file has this text, whatever line ends follow it. No text means an empty file."""
    file, expected = quote(name), quote(str(text).rstrip("\n"))
    content = f'"$(<{file})" == {expected}' if text != "" else f"! -s {file}"
    return f"[[ -f {file} && ! -L {file} && {content} ]]"


def absent(name: str) -> str:
    return f"[[ ! -e {quote(name)} && ! -L {quote(name)} ]]"


def verifier(*checks: str, kept: Mapping[str, str]) -> str:
    """A script that succeeds if all the checks pass and the `kept` files are as they were."""
    return " &&\n".join([*checks, *(holds(name, text) for name, text in kept.items())]) + "\n"


def checked(
    instruction: str, files: Mapping[str, str], solution: str, changes: Mapping[str, str], also: Iterable[str] = ()
) -> TerminalTask:
    """A task in which each path of `changes` must pass its check, those in `also` may change, and nothing else."""
    free = [*changes, *also]
    script = verifier(*changes.values(), kept={name: text for name, text in files.items() if name not in free})
    return TerminalTask(instruction, files, script, solution, may_change=free)


def written(texts: Mapping[str, object]) -> dict[str, str]:
    """The checks that these files have these texts. None stands for a file that is gone."""
    return {name: absent(name) if text is None else holds(name, text) for name, text in texts.items()}
