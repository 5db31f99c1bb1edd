"""The rule for guidance that names a tool which the project has swapped for another."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.mentions import COMMAND_HEDGES, Mention, is_hedged, is_portable, parts_of, surroundings
from agentlint.lint.prose.words import word_set
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Severity

# Each tool that projects move from, and those that they move to.
SUCCESSORS = {
    "eslint": ("oxlint", "biome"),
    "tslint": ("eslint", "oxlint", "biome"),
    "oxlint": ("biome", "eslint"),
    "biome": ("oxlint", "oxfmt", "eslint", "prettier"),
    "prettier": ("oxfmt", "biome", "dprint"),
    "jest": ("vitest",),
    "vitest": ("jest",),
    "mocha": ("vitest", "jest"),
    "karma": ("vitest", "jest"),
    "cypress": ("playwright",),
    "webpack": ("vite", "rspack"),
    "tsup": ("tsdown",),
    "husky": ("lefthook", "simple-git-hooks"),
    "prisma": ("drizzle-orm", "typeorm"),
    "typeorm": ("prisma", "drizzle-orm"),
    **dict.fromkeys(("black", "isort", "flake8", "pylint", "autopep8", "yapf"), ("ruff",)),
    "mypy": ("basedpyright", "pyright", "pyrefly"),
}
# These are ordinary words too, "jest" in Polish, and name the tool only beside a sign of its job.
PLAIN_WORDS = {
    "black": r"(?i)format|\bblack (?:\.|--|src)|isort|flake8",
    "biome": r"(?i)lint|format|\bbiome check",
    **dict.fromkeys(
        ("jest", "karma", "mocha"),
        r"(?i)\b(?:test(?:s|ing)?|specs?|mock\w*|coverage|npx)\b|`jest|^jest\b -|テスト|테스트|测试",
    ),
}
BROUGHT_BY = {"webpack": ("next", "react-scripts", "@angular/cli"), "jest": ("react-scripts",)}
DECLARING = ("package.json", "pyproject.toml", ".pre-commit-config.yaml", "requirements.txt", "-dev.txt", "setup.cfg")
RUNNING = ("Makefile", "justfile", "Justfile", "tox.ini", "noxfile.py", "setup.py", "mise.toml", "Taskfile.yml")
MAX_FILES = 400
HEDGES = COMMAND_HEDGES | word_set(
    "replace replacing migrate migrated migration legacy compatible style than unlike via or similar"
)


@rule
def replaced_tool(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A linter, formatter, test runner or the like, which the project has swapped for another.

    The agent runs the old one, or writes for it. It is reported only if no manifest, task file or name of a file has
    a trace of it, and a manifest declares a tool that does the same job.

    Flagged, when `package.json` has oxlint and no ESLint:

        Fix all ESLint warnings before committing.
    """
    lowered = "" if is_portable(file, guidance) else file.text.encode("ascii", "replace").lower().decode()
    for tool in (tool for tool in SUCCESSORS if tool in lowered):
        if successor := _successor(guidance.repository, tool):
            stated = [one for one in _mentions(file, tool) if _is_said_to_be_used(file, one, tool, successor[0])]
            # A rule or a prompt is often borrowed, and lists the usual tools of its field.
            severity: Severity = "warning" if file.kind == "instructions" else "suggestion"
            commands = {one.line_in(file) for one in stated if file.kind != "skill" and _is_run(file, one, tool)}
            for line in sorted({mention.line_in(file) for mention in stated}):
                message = f"The project has no trace of {tool}; {successor[1]} has {successor[0]}."
                yield Finding(
                    line, line, message, f"Write it for {successor[0]}.", "warning" if line in commands else severity
                )


def _mentions(file: GuidanceFile, tool: str) -> Iterator[Mention]:
    for passage in parts_of(file):
        for line in passage.text.split("\n") if tool in passage.text.lower() and not passage.is_comment else ():
            found = re.search(rf"(?ia)(?<![\w./@:-]){tool}(?![\w/-]|\.\w)", line)
            if found and not (tool == "jest" and re.search("[ąćęłńśźż]", line)):
                yield Mention(passage, line.strip() if passage.kind in ("code", "table") else found[0])


def _is_said_to_be_used(file: GuidanceFile, mention: Mention, tool: str, successor: str) -> bool:
    sentence = surroundings(file, mention)
    is_a_sample = mention.passage.kind == "code" and mention.passage.marker not in ("", "bash", "sh", "shell")
    near = (sentence, *(owner.text for owner in outline_of(file).owners(mention.passage, 2)))
    is_the_tool = tool not in PLAIN_WORDS or any(re.search(PLAIN_WORDS[tool], text) for text in near)
    # A sub-agent or a command may list what it knows, for any project. Only a command to run is about this one.
    if file.kind == "skill" and not _is_run(file, mention, tool):
        return False
    compares = any(successor.partition("-")[0] in text.lower() for text in near)
    return is_the_tool and not (is_a_sample or compares or is_hedged(file, mention, HEDGES))


def _is_run(file: GuidanceFile, mention: Mention, tool: str) -> bool:
    return re.search(rf"(?m)(?:^|`|npx |run |exec ){tool} [-.\w]", surroundings(file, mention)) is not None


@lru_cache(maxsize=64)
def _successor(repository: Repository, tool: str) -> tuple[str, str] | None:
    """What does its job, and the manifest that says so; nothing if there is any trace of the tool itself."""
    manifests = sorted(repository.files_ending(DECLARING), key=lambda path: path.count("/"))
    if len(manifests) > MAX_FILES or any(_has(repository, path, tool, *BROUGHT_BY.get(tool, ())) for path in manifests):
        return None
    found = next(((new, path) for path in manifests for new in SUCCESSORS[tool] if _has(repository, path, new)), None)
    if not found or repository.has_path_like(f"*{tool}*"):
        return None
    workflows = [path for path in repository.files_ending((".yml", ".yaml")) if path.startswith(".git")]
    others = [*repository.files_ending(RUNNING), *workflows][:MAX_FILES]
    return None if any(_has(repository, path, tool) for path in others) else found


def _has(repository: Repository, path: str, *names: str) -> bool:
    """As a word, and not in a plugin's name (`flake8-bugbear`), a table's (`ruff.lint.isort`) or a comment."""
    text = repository.text_of(path)
    words = (
        rf"(?m)^[^#\n]*?(?<![\w-])(?<!lint\.)(?<!ruff\.){re.escape(name)}(?![\w-])" for name in names if name in text
    )
    return any(re.search(word, text) for word in words)
