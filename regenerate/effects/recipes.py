"""What a project's task or script would run, read from the file that defines it. Nothing is run."""

import configparser
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile
from typing import Any, NamedTuple

from agentlint.lint.repo.manifests import structured
from agentlint.lint.repo.repository import upwards
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.runs.commands.programs import PACKAGE_MANAGERS, Words, invocation_of, program_of, sets_up_the_shell
from agentlint.runs.commands.shell import MAX_LINE, Command, parse

# By runner: its files, and the keys under which they list tasks.
TABLES: dict[str, tuple[tuple[str, Words], ...]] = {
    **dict.fromkeys((*PACKAGE_MANAGERS, "turbo", "nx"), (("package.json", ("scripts",)),)),
    "composer": (("composer.json", ("scripts",)),),
    "deno": (("deno.json", ("tasks",)),),
    "mise": tuple((name, ("tasks",)) for name in ("mise.toml", ".mise.toml", "tasks.toml", ".config/mise.toml")),
    "pixi": (("pixi.toml", ("tasks",)), ("pyproject.toml", ("tool", "pixi", "tasks"))),
    "poe": (("pyproject.toml", ("tool", "poe", "tasks")),),
    "pdm": (("pyproject.toml", ("tool", "pdm", "scripts")),),
    "hatch": (("pyproject.toml", ("tool", "hatch", "envs", "default", "scripts")),),
}
# By runner: its files, and the line that opens a task. What is indented under that line is the recipe.
BLOCKS = {
    "make": (("Makefile", "makefile", "GNUmakefile"), r"(?:[^\s:=#]+ +)*{}(?: +[^\s:=#]+)* *::?(?!=)"),
    "just": (("justfile", "Justfile", ".justfile"), r"@?{}(?: [^:\n]*)?:(?!=)"),
    "task": (("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), r" {{1,4}}['\"]?{}['\"]?:"),
    "rake": (("Rakefile",), r" *task[ (]+[:'\"]?{}\b"),
    "invoke": (("tasks.py",), r"def {}\("),
    "nox": (("noxfile.py",), r"def {}\("),
}
TASK_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks")
NAMES_TASKS = ("depends", "depends_post", "depends-on", "deps", "sequence", "composite", "task", "tasks", "ref")
HOLD_COMMANDS = ("run", "run_windows", "file", "cmd", "command", "shell", "script")
CHOOSES_PACKAGES = frozenset({"--filter", "-F", "-w", "--workspace", "--workspaces", "workspace", "-r", "--recursive"})
CHOOSES_A_FOLDER = ("-C", "--dir", "--cwd", "--prefix", "--directory")
VARIABLE = re.compile(r"(?m)^[ \t]*(?:export |local |readonly )?(\w{1,60}) *[:?]?= *(.{0,300})$")
LOOP = re.compile(r"\bfor (\w{1,60}) in ([^\s;]{1,300})")  # its variable is read as its first value
REFERENCE = re.compile(r"\$\((\w+)\)|\$\{(\w+)(?::?[-=]([^{}]*))?\}|\{\{ ?\.?(\w+) ?\}\}|\$(\w+)")
TEMPLATE = re.compile(r"\{\{.{0,300}?\}\}")
PROGRAM = re.compile(r"\.(?:py|rb|[cm]?[jt]s|php|pl|go|rake)$|Rakefile$")
OTHER_INTERPRETER = re.compile(r"#!.*\b(?:python|node|bun|deno|tsx|ruby|perl|php|uv)")
QUOTED = re.compile(r"""(["'])((?:rm|git|dropdb|kubectl|aws|terraform|npm|make) [^"']*)\1""")
QUOTED_WORDS = re.compile(r"""[(\[] ?((?:["'][^"' ]+["'], ?\[?)+["'][^"' ]+["'])""")
IMPORTS = re.compile(r"""(?:\bfrom|\bimport|\brequire(?:_relative)?)[ (]*["'](\.[\w./-]+)["']""")
PYTHON_IMPORTS = re.compile(r"(?m)^(?:from|import) ([\w.]+)")
ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".rb", "/index.js", "/index.ts")
MAX_PACKAGES = 50
MAX_NESTING = 5  # of variables
MAX_LINES = 3000


class Recipe(NamedTuple):
    path: str  # the file that holds it
    folder: str  # where it runs
    lines: list[str]

    @property
    def is_a_program(self) -> bool:
        """As against a shell's script."""
        return bool(PROGRAM.search(self.path) or OTHER_INTERPRETER.match("".join(self.lines[:1])))

    def statements(self) -> Iterator[tuple[int, str, list[Command]]]:
        """Each line that is no comment, with its index and the commands that it runs."""
        is_a_program = self.is_a_program
        for at, line in enumerate(line.strip()[:1000] for line in self.lines[:MAX_LINES]):
            if line and not line.startswith(("#", "//", "*")):
                yield (
                    at,
                    line,
                    [one for script in (_scripts_in(line) if is_a_program else [line]) for one in parse(script)],
                )

    def commands(self) -> Iterator[Command]:
        """What it runs. A shell's script is read in whole blocks, so that quoted text is not taken for commands."""
        if self.is_a_program:
            return (command for _, _, commands in self.statements() for command in commands)
        text = "\n".join(self.lines[:MAX_LINES])
        blocks = [text] if len(text) <= MAX_LINE else re.split(r"(?<=\n\n)(?=\S)", text)
        return (command for block in blocks for command in parse(block))


def recipes_of(words: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    """One level only: a task that this one depends on is given as the line that would run it."""
    invocation = invocation_of(words)
    script = words[-1] if sets_up_the_shell(words) else invocation.script
    if "-m" in invocation.launcher:
        yield from _from_files(_modules(invocation.name[0], folder), folder, checkout)
    elif script:
        yield from _from_files([join(folder, script)], folder, checkout)
    if invocation.program == "tox":
        yield from _from_tox(words, folder, checkout)
    if passed_on := list(_passed_on(invocation.name + invocation.arguments)):
        yield Recipe(f"the arguments of {invocation.program}", folder, passed_on)
    for at, word in enumerate(words[:4]):
        runner, rest = program_of(word), words[at + 1 :]
        if runner in TABLES or runner in BLOCKS:
            chosen = next((rest[n + 1] for n, one in enumerate(rest[:-1]) if one in CHOOSES_A_FOLDER), "")
            tasks = [one for one in takewhile("--".__ne__, rest) if one[:1] != "-" and "=" not in one]
            read = _from_tables if runner in TABLES else _from_blocks
            yield from read(runner, tasks, words, join(folder, chosen), checkout)


def _passed_on(words: Words) -> Iterator[str]:
    """The commands that a wrapper is given to run."""
    program, operands = program_of(words[0]), [word for word in words[1:] if not word.startswith("-")]
    if program in ("npm-run-all", "run-s", "run-p"):
        yield from (f"npm run {task}" for task in operands)
    elif program == "concurrently":
        yield from (re.sub(r"^(\w+):", r"\1 run ", one) for one in operands if re.match(r"\S+ |\w+:", one))
    elif program == "cross-env":
        yield shlex.join(words[1:])
    elif program == "xargs":
        yield shlex.join(dropwhile(lambda word: not re.match(r"[A-Za-z.$]", word), words[1:]))
    elif program == "find":
        starts = (at + 1 for at, word in enumerate(words) if word in ("-exec", "-execdir"))
        yield from (shlex.join(takewhile(lambda word: word not in ";+", words[at:])) for at in starts)


def _from_files(paths: list[str], folder: str, checkout: Checkout) -> Iterator[Recipe]:
    """Scripts, and the helpers that they import from their own folder. Beyond it lies the product itself."""
    paths = list(filter(checkout.repository.has_file, paths))
    for path in paths:  # which grows
        text = checkout.text(path)
        recipe = Recipe(path, folder, text.splitlines())
        if not recipe.is_a_program:
            values = _variables_in(text)
            lines = text.replace("\r\n", "\n").replace("\\\n", " ").split("\n")
            yield Recipe(path, folder, [_with_values(line, values) for line in lines])
            continue
        yield recipe
        here, home = path.rpartition("/")[0], paths[0].rpartition("/")[0]
        names = [name + ending for name in IMPORTS.findall(text) for ending in ENDINGS]
        names += (f"{name.strip('.').replace('.', '/')}.py" for name in PYTHON_IMPORTS.findall(text))
        for helper in (join(here, name) for name in names):
            is_new = helper not in paths and len(paths) < MAX_PACKAGES
            if is_new and helper.startswith(home) and checkout.repository.has_file(helper):
                paths.append(helper)


def _modules(name: str, folder: str) -> list[str]:
    stem = name.replace(".", "/")
    return [join(folder, f"{above}{stem}{end}") for above in ("", "src/") for end in (".py", "/__main__.py")]


def _from_tox(words: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    chosen = {name for option, names in pairwise(words) if option == "-e" for name in names.split(",")}
    for path in _nearest(("tox.ini",), folder, checkout):
        settings = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):  # tox runs nothing of a file that it cannot read
            settings.read_string(checkout.text(path))
        chosen = chosen or set(re.findall(r"[\w.-]+", settings.get("tox", "envlist", fallback="")))
        for key in ("commands_pre", "commands", "commands_post"):
            inherited = settings.get("testenv", key, fallback="")
            for name in sorted(chosen) or [""]:
                text = settings.get(f"testenv:{name}", key, fallback=inherited).replace("\\\n", " ")
                text = re.sub(r"\{posargs:?([^}]*)\}", r"\1", text.replace("{envpython}", "python"))
                yield Recipe(path, folder, [re.sub(r"^(?:[\w!,-]+: |- ?)", "", line) for line in text.split("\n")])


def _scripts_in(line: str) -> list[str]:
    """The commands that a line of a program spells out, in one string or as a list of words."""
    listed = (" ".join(re.findall(r"""["']([^"' ]+)["']""", found)) for found in QUOTED_WORDS.findall(line))
    return [*(found[2] for found in QUOTED.finditer(line)), *(one for one in listed if QUOTED.match(f'"{one}"'))]


def _from_tables(runner: str, tasks: list[str], words: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    is_everywhere = runner in ("turbo", "nx") or CHOOSES_PACKAGES.intersection(one.partition("=")[0] for one in words)
    for name, keys in TABLES[runner]:
        paths = _nearest((name,), folder, checkout)
        if is_everywhere:
            paths = checkout.repository.files_ending((name,))[:MAX_PACKAGES]
            paths = [one for one in paths if structured(checkout.repository, one).get("name") in words] or paths
        for path in paths:
            table: Any = structured(checkout.repository, path)
            for key in keys if name != "tasks.toml" else ():
                table = table.get(key) if isinstance(table, dict) else None
            for task in (hook + task for task in tasks for hook in ("pre", "", "post")):
                if isinstance(table, dict) and task in table:
                    yield Recipe(path, path.rpartition("/")[0], list(_lines_in(table[task], runner)))
    for task in tasks if runner == "mise" else ():
        for path in (f"{above}/{task.replace(':', '/')}" for above in TASK_FOLDERS):
            for script in filter(checkout.repository.has_file, (path, f"{path}.sh", f"{path}/_default")):
                yield Recipe(script, folder, checkout.text(script).splitlines())


def _lines_in(node: object, runner: str, key: str = "") -> Iterator[str]:
    if isinstance(node, str) and key in ("", *HOLD_COMMANDS, *NAMES_TASKS):
        yield from [f"{runner} run {node}"] if key in NAMES_TASKS else TEMPLATE.sub("$value", node).splitlines()
    elif isinstance(node, list):
        yield from (line for item in node for line in _lines_in(item, runner, key))
    elif isinstance(node, dict):
        yield from (line for name, item in node.items() for line in _lines_in(item, runner, name))


def _from_blocks(runner: str, tasks: list[str], _: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    names, opening = BLOCKS[runner]
    included = {"make": (".mk",), "just": (".just",), "rake": (".rake",)}.get(runner)
    paths = _nearest(names, folder, checkout) + (checkout.repository.files_ending(included) if included else [])
    shared = _variables_in("\n".join(map(checkout.text, reversed(paths))))
    for path in paths:
        text = checkout.text(path).replace("\r\n", "\n").replace("\\\n", " ")
        lines = text.split("\n")
        values = {"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "c++", **shared, **_variables_in(text)}
        for task in tasks or [r"\w[\w-]*"]:
            name = task.rpartition(":")[2] if runner == "rake" else task
            head = re.compile(opening.format(re.escape(name) if tasks else name))
            starts = [(at, found) for at, line in enumerate(lines) if (found := head.match(line[:1000]))]
            for at, found in starts if tasks else starts[:1]:  # with no task named, the first runs
                needed, _semicolon, inline = lines[at][found.end() :].partition("#")[0].partition(";")
                body = [
                    *_indented_below(lines, at),
                    inline,
                    *(f"{runner} {one}" for one in re.findall(r"[\w./-]+", needed)),
                ]
                yield Recipe(path, folder, [_expanded(line, values, runner) for line in body])


def _indented_below(lines: list[str], at: int) -> Iterator[str]:
    depth = len(lines[at]) - len(lines[at].lstrip())
    return takewhile(
        lambda line: not line[: depth + 1].strip() or line.startswith(("#", "if", "else", "endif")), lines[at + 1 :]
    )


def _expanded(line: str, values: dict[str, str], runner: str) -> str:
    line = re.sub(r"^\s*(?:[@+-] ?)*(?:cmds?: )?", "", line[:1000])
    line = re.sub(r"^(?:task|deps): \[?([^\]]*)\]?", lambda found: f"{runner} {found[1].replace(',', ' ')}", line)
    return _with_values(re.sub(r"\$\$(?=[\w{])", "$", line), values).replace("$$", "$")


def _variables_in(text: str) -> dict[str, str]:
    """Those with a plain value. What a command computes, as `$(mktemp -d)` does, keeps its variable's name."""
    values = ((name, value.strip().strip("\"'")) for name, value in (*LOOP.findall(text), *VARIABLE.findall(text)))
    return {name: value for name, value in values if not re.search(r"[`;\"']|\$\((?!\w+\))|mktemp|pwd|^\(", value)}


def _with_values(line: str, values: dict[str, str], depth: int = 0) -> str:
    def value_of(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[4] or found[5]
        value = values.get(name, found[3])
        if value is None or depth == MAX_NESTING:
            return f"${{{name}}}" if found[2] else f"${name}"
        return _with_values(value, {key: one for key, one in values.items() if key != name}, depth + 1)

    return REFERENCE.sub(value_of, line[:1000])[:1000]


def _nearest(names: Words, folder: str, checkout: Checkout) -> list[str]:
    return [join(above, name) for above in upwards(folder) for name in names if checkout.has(name, above)][:1]
