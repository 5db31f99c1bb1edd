"""The paths that the shell commands in guidance read, and so need to find."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from agentlint.lint.prose.mentions import Mention, shell_lines_in, spans_in
from agentlint.plugin.guidance import GuidanceFile

INTERPRETERS = frozenset("python python3 bash sh zsh node ruby tsx ts-node php perl pwsh source".split())
SCRIPT_ENDINGS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".ps1")
# Only of these is it known that they write no file that an argument names.
READERS = frozenset(
    """pytest jest vitest mocha rspec phpunit ruff mypy pyright flake8 pylint black eslint oxlint prettier rubocop
    shellcheck cat less head""".split()
)
SUBCOMMANDS = {"go": ("test", "build", "run", "vet"), "dotnet": ("test", "build"), "playwright": ("test",)}
READING_OPTIONS = {
    **dict.fromkeys(("docker", "docker-compose", "podman", "kubectl", "psql", "helm"), ("-f", "--file")),
    **dict.fromkeys(("pip", "pip3", "uv"), ("-r",)),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("--prefix", "--dir", "--cwd", "-C")),
    "make": ("-C", "-f"),
    "cargo": ("--manifest-path",),
    "dotnet": ("--project",),
    "tsc": ("-p", "--project"),
}
# Words that stand before the program, as in `uv run pytest` or `python -m pytest`.
WRAPPERS = frozenset("sudo time npx bunx uvx".split())
WRAPPING_PAIRS = frozenset(
    ("uv run", "poetry run", "pdm run", "pipenv run", "pnpm exec", "bundle exec", "python -m", "python3 -m")
)
# After these, a block works in a folder or a machine that is not this checkout.
LEAVING = frozenset("clone mkdir ssh tar unzip init new create worktree".split())


class Folder(str):
    """A path that a command changes to."""


def paths_read(file: GuidanceFile) -> Iterator[Mention]:
    commands = (one for one in (*spans_in(file), *shell_lines_in(file)) if " " in one.text or one.text[:2] == "./")
    for passage, lines in groupby(commands, key=lambda mention: mention.passage):
        for _, line in lines:
            if "/" in line or "cd " in line or passage.kind == "code":
                paths, stays = _in_line(line.removeprefix("$ ").partition(" #")[0], passage.kind == "code")
                yield from (Mention(passage, path) for path in paths)
                if not stays:
                    break


def _in_line(line: str, is_in_a_block: bool) -> tuple[list[str], bool]:
    """Its paths, and whether what follows it is still in the checkout."""
    paths: list[str] = []
    for command in () if line.startswith("#") else line.replace("&&", ";").replace("|", ";").split(";"):
        words = command.partition(">")[0].split()
        if not LEAVING.isdisjoint(words) or "create-" in command:
            return paths, False
        if "/" not in command and "cd " not in command:
            continue
        program, *arguments = _unwrapped(words) or [""]
        if program == "cd" and arguments:
            if arguments[0].startswith(("/", "~", "$", "<", '"', "..")):
                return paths, False
            paths.append(Folder(arguments[0]))
        elif program.startswith("./") and program.endswith(SCRIPT_ENDINGS) and (arguments or is_in_a_block):
            paths.append(program)
        else:
            paths += (word.strip("\"'").removesuffix("...") for word in _read_by(program, arguments) if "/" in word)
    return paths, True


def _unwrapped(words: list[str]) -> list[str]:
    start = 0
    while start < len(words):
        if " ".join(words[start : start + 2]) in WRAPPING_PAIRS:
            start += 1
        elif not (words[start] in WRAPPERS or "=" in words[start]):
            break
        start += 1
    return words[start:]


def _read_by(program: str, arguments: list[str]) -> list[str]:
    if program in INTERPRETERS:
        return [script for script in arguments[:1] if script.endswith(SCRIPT_ENDINGS)]
    takes_paths = program in READERS or "".join(arguments[:1]) in SUBCOMMANDS.get(program, ())
    options = READING_OPTIONS.get(program, ())
    if not (takes_paths or options) or "exec" in arguments or [program, *arguments[:1]] == ["docker", "run"]:
        return []  # in a container, paths are the container's
    return [
        word
        for before, word in pairwise(["", *arguments])
        if before in options or (takes_paths and not before.startswith("-") and not word.startswith("-"))
    ]
