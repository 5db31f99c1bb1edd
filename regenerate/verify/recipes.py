"""What a project's task or script would run, read from the file that defines it. Nothing is run."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from agentlint.lint.repo.manifests import structured
from agentlint.lint.repo.repository import upwards
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.runs.commands.programs import PACKAGE_MANAGERS, Words, invocation_of, program_of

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
}
TASK_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks")
NAMES_TASKS = ("depends", "depends_post", "depends-on", "deps", "sequence", "composite")
CHOOSES_PACKAGES = frozenset({"--filter", "-F", "-w", "--workspace", "--workspaces", "workspace", "-r", "--recursive"})
CHOOSES_A_FOLDER = ("-C", "--dir", "--cwd", "--prefix", "--directory")
VARIABLE = re.compile(r"(?m)^(?:export )?(\w{1,60}) *[:?]?= *(.{0,300})$")
MAX_PACKAGES = 50


class Recipe(NamedTuple):
    path: str  # the file that holds it
    folder: str  # where it runs
    lines: list[str]


def recipes_of(words: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    """One level only: a task that this one depends on is given as the line that would run it."""
    invocation = invocation_of(words)
    if invocation.script and checkout.has(invocation.script, folder):
        path = join(folder, invocation.script)
        yield Recipe(path, folder, checkout.text(path).splitlines())
    for at, word in enumerate(words[:4]):
        runner, rest = program_of(word), words[at + 1 :]
        if runner in TABLES or runner in BLOCKS:
            chosen = next((rest[n + 1] for n, one in enumerate(rest[:-1]) if one in CHOOSES_A_FOLDER), "")
            tasks = [one for one in takewhile("--".__ne__, rest) if one[:1] != "-" and "=" not in one]
            read = _from_tables if runner in TABLES else _from_blocks
            yield from read(runner, tasks, words, join(folder, chosen), checkout)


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
    if isinstance(node, str) and key not in ("description", "help"):
        yield from [f"{runner} run {node}"] if key in (*NAMES_TASKS, "task") else node.splitlines()
    elif isinstance(node, list):
        yield from (line for item in node for line in _lines_in(item, runner, key))
    elif isinstance(node, dict):
        yield from (line for name, item in node.items() for line in _lines_in(item, runner, name))


def _from_blocks(runner: str, tasks: list[str], _: Words, folder: str, checkout: Checkout) -> Iterator[Recipe]:
    names, opening = BLOCKS[runner]
    included = {"make": (".mk",), "just": (".just",), "rake": (".rake",)}.get(runner)
    for path in _nearest(names, folder, checkout) + (checkout.repository.files_ending(included) if included else []):
        text = checkout.text(path).replace("\r\n", "\n").replace("\\\n", " ")
        lines = text.split("\n")
        values = {"MAKE": "make", "RM": "rm -f", **dict(VARIABLE.findall(text))}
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
    return re.sub(r"(?:\$[({]|\{\{ ?)(\w+)(?: ?\}\}|[)}])", lambda found: values.get(found[1], f"${found[1]}"), line)


def _nearest(names: Words, folder: str, checkout: Checkout) -> list[str]:
    return [join(above, name) for above in upwards(folder) for name in names if checkout.has(name, above)][:1]
