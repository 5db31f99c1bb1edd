"""What a script's source can reach, going by what it imports and calls. Nothing is run."""

import re
from collections.abc import Iterator

from agentlint.regenerate.effects.harm import DELETES
from agentlint.regenerate.effects.recipes import MAX_LINES, Recipe
from agentlint.runs.commands.programs import Words, invocation_of

# They compute, or read and write files. None talks to a server or starts a program.
SELF_CONTAINED = frozenset(
    "__future__ abc argparse array ast base64 bisect collections contextlib copy csv dataclasses datetime decimal "
    "difflib enum fnmatch fractions functools glob gzip hashlib heapq html inspect io itertools json logging math "
    "operator os pathlib platform pprint random re shlex shutil statistics string struct sys tempfile textwrap time "
    "tomllib traceback types typing unicodedata uuid warnings xml zipfile zlib "
    "click jinja2 matplotlib numpy PIL polib pydantic rich scipy toml tomli tqdm typer typing_extensions yaml "
    "assert buffer crypto events fs path perf_hooks process readline stream url util "
    "chalk commander esbuild fast-glob globby gray-matter js-yaml picocolors prettier semver sharp yargs zod".split()
)
NAMES_A_STORE = re.compile(
    r"(?i)sql|redis|mongo|postgres|psycopg|prisma|drizzle|knex|sequel|kysely|peewee|alembic|supabase|firebase|dynamo|"
    r"boto|aws-sdk|elastic|memcache|cassandra|kafka|neo4j|clickhouse|(?:orm|pg|db|database)(?![a-z])(?<!form)"
)
PYTHON_IMPORT = re.compile(r"(?:^|[;:] ?)(?:from ([\w.]+) import|import ([\w., ]+))")
JAVASCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)[ (]*["'`]([^"'`\s]+)["'`]""")
PYTHON, JAVASCRIPT = re.compile(r"\.py\n|\n#!.*(?:python|uv)"), re.compile(r"\.[cm]?[jt]s\n|\n#!.*(?:node|bun|deno|ts)")
# What needs no import of its own, or comes with a harmless one.
GOES_FURTHER = re.compile(
    r"(?<![\w.])(?:eval|exec|fetch|getattr|__import__|WebSocket)\(|\b(?:require|import)\((?![\"'])|\b(?:Bun|Deno)\."
    r"(?!file|write|argv|env|read)|\b(?:system|popen|spawn\w*|execv\w*|kill|truncate\w*|rename\w*|move|removedirs)\("
    r"|\bos\.replace\("
)


def gap_in_source(recipe: Recipe, beside: list[Recipe], *, is_routine: bool) -> str:
    """What a program does that is not known to be harmless, or nothing. The files `beside` it are read in their turn.

    A check or a generator has to load the product and start tools. A database is still none of its business.
    """
    lines = [line for line in map(str.strip, recipe.lines[:MAX_LINES]) if not line.startswith(("#", "//", "*"))]
    opening = f"{recipe.path}\n{''.join(recipe.lines[:1])[:100]}"
    is_python = PYTHON.search(opening) is not None
    modules = [module for line in lines for module in _imported_by(line[:1000], is_python)]
    if store := next(filter(NAMES_A_STORE.search, modules), ""):
        return f"may talk to a database, through {store[:40]}"
    if is_routine:
        return ""
    is_whole = len(recipe.lines) <= MAX_LINES and not recipe.path.endswith(("tasks.py", "noxfile.py"))
    if not (is_whole and (is_python or JAVASCRIPT.search(opening))):
        return "runs a program that cannot be read"
    read = {_stem_of(one.path) for one in beside}
    for module in modules:
        is_a_helper = _stem_of(module.replace(".", "/") if is_python else module) in read
        package = re.split("[./]", module.removeprefix("node:"))[0]
        if not (package in SELF_CONTAINED or (is_a_helper and (is_python or module.startswith(".")))):
            return f"uses {module[:40]}, which is not known to be harmless"
    found = next(filter(None, (GOES_FURTHER.search(line) or DELETES.search(line) for line in lines)), None)
    return f"calls {found[0].rstrip('(.')}, which is not known to be harmless" if found else ""


def is_self_contained(inline: Words) -> bool:
    """Whether the code that is an interpreter's last argument is known to be harmless."""
    ending = {"python": "py", "node": "js", "bun": "js"}.get(invocation_of(inline).program, "")
    recipe = Recipe(f"inline.{ending}", "", inline[-1].splitlines())
    return inline[-2:-1] in (("-c",), ("-e",), ("-p",)) and not gap_in_source(recipe, [], is_routine=False)


def _imported_by(line: str, is_python: bool) -> Iterator[str]:
    if not is_python:
        yield from JAVASCRIPT_IMPORT.findall(line)
        return
    for package, names in PYTHON_IMPORT.findall(line):
        yield from [package] if package else (name.split()[0] for name in names.split(",") if name.strip())


def _stem_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
