"""Rules for passages that repeat another guidance file, or what a formatter already enforces."""

from collections.abc import Iterator
from functools import lru_cache

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import COPILOT
from agentlint.lint.discovery import Guidance, once_per_guidance
from agentlint.lint.loading import loads, outer_files
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import own_passages
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

MIN_TOKENS = 12  # shorter lines repeat for good reasons
DROPS_EXACT_COPIES = COPILOT.name
Repeats = tuple[GuidanceFile, str, list[Passage]]  # another file, an agent that loads both, and what they share
LAYOUT = word_set("indent indentation indented semicolon quote tab comma length width")
LAYOUT_WORDS = LAYOUT | word_set("""
    use always never no not dont do must should be is are the a for with of to in at and or per prefer only all code
    space single double string trailing line max maximum limit character char column under keep required require omit
    end statement multiline multi style formatting format size level wide 2 4 two four over
""")
WEB = word_set("javascript typescript js ts css html react vue json yaml")
PYTHON = word_set("python py")
LANGUAGES = {
    "Prettier": WEB,
    "Biome": WEB,
    "Black": PYTHON,
    "Ruff": PYTHON,
    "rustfmt": word_set("rust"),
    "clang-format": word_set("c cpp"),
}
ANY_LANGUAGE = word_set("go golang java kotlin swift ruby php sql shell bash dart").union(*LANGUAGES.values())
CONFIG_FILES = {
    ".prettierrc": "Prettier",
    "prettier.config.": "Prettier",
    "biome.json": "Biome",
    ".clang-format": "clang-format",
    "rustfmt.toml": "rustfmt",
    ".rustfmt.toml": "rustfmt",
}
CONFIG_TEXTS = (
    ("pyproject.toml", "[tool.black]", "Black"),
    ("pyproject.toml", "[tool.ruff.format]", "Ruff"),
    ("ruff.toml", "[format]", "Ruff"),
    (".pre-commit-config.yaml", "ruff-format", "Ruff"),
    ("package.json", '"prettier": {', "Prettier"),
)


@rule
def duplicate_text(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Passages that an agent loads twice, from two files.

    They are paid for twice, and drift apart when one copy is edited. Learned lines are passed over: `regenerate`
    repeats one only where no single file reaches every agent.

    Flagged: a paragraph in `api/AGENTS.md` that the root `AGENTS.md` has too.
    """
    repeated: dict[GuidanceFile, tuple[str, list[Passage]]] = {}
    for other, agent, passages in (*_at_the_start(file, guidance), *_above(file, guidance)):
        if passages and (agent != DROPS_EXACT_COPIES or other.text != file.text):
            repeated.setdefault(other, (agent, passages))
    for other, (agent, shared) in repeated.items():
        tokens = sum(estimate_tokens(passage.text) for passage in shared)
        what = "This passage is" if len(shared) == 1 else f"This and {len(shared) - 1} more passages are"
        message = f"{what} also in {other.path}, and {agent} loads both ({tokens:,} tokens)."
        yield Finding(shared[0].line, shared[0].end_line, message, "Keep one copy.", "suggestion")


@rule
def formatter_rule(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A layout rule that the repository's formatter already decides.

    Naming the format command once does the work of all such lines, and cannot drift from the configuration.

    Flagged, beside a `.prettierrc`:

        - Use 2 spaces for indentation.
    """
    for passage in file.passages if file.kind != "skill" else ():
        words = words_of(passage.text) if passage.is_prose else ()
        is_layout = not LAYOUT.isdisjoint(words) and all(word in LAYOUT_WORDS or word.isdigit() for word in words)
        if is_layout and len(words) > 1 and (formatter := _formatter(guidance.repository)):
            about = {word for owner in outline_of(file).owners(passage) for word in words_of(owner.text)}
            named = ANY_LANGUAGE & about.union(words_of(file.path))
            if named and named.isdisjoint(LANGUAGES[formatter]):
                continue
            message = f"{formatter} already decides this."
            yield Finding(passage.line, passage.end_line, message, "Name the format command instead.", "suggestion")


def _at_the_start(file: GuidanceFile, guidance: Guidance) -> Iterator[Repeats]:
    """A passage is reported against its first copy, in the file nearest to the root."""
    for load in loads(guidance) if file.kind != "skill" else ():
        if file in load.files and len(load.files) > 1:
            first, by_other = _first_copies(guidance)[load.agent.name], dict[GuidanceFile, list[Passage]]()
            for passage in own_passages(file):
                if passage.is_prose and first[passage.text] is not file and _is_substantial(passage.text):
                    by_other.setdefault(first[passage.text], []).append(passage)
            yield from ((other, load.agent.name, passages) for other, passages in by_other.items())


def _above(file: GuidanceFile, guidance: Guidance) -> Iterator[Repeats]:
    for other, agents in outer_files(guidance, file).items():
        there = {passage.text for passage in own_passages(other)}
        shared = [p for p in own_passages(file) if p.is_prose and p.text in there and _is_substantial(p.text)]
        yield from ((other, agent, shared) for agent in agents)


@once_per_guidance
def _first_copies(guidance: Guidance) -> dict[str, dict[str, GuidanceFile]]:
    """For each agent, the file that has each passage first."""
    copies = {}
    for load in loads(guidance):
        deepest_first = sorted(load.files, key=lambda file: (file.path.count("/"), file.path), reverse=True)
        copies[load.agent.name] = {passage.text: file for file in deepest_first for passage in own_passages(file)}
    return copies


def _is_substantial(text: str) -> bool:
    """A pointer to another file, or a line about its own, belongs in each file that has it."""
    return estimate_tokens(text) >= MIN_TOKENS and ".md" not in text and "file" not in words_of(text)[:4]


@lru_cache(maxsize=4)
def _formatter(repository: Repository) -> str | None:
    by_name = (tool for start, tool in CONFIG_FILES.items() if repository.has_top_file_from(start))
    by_text = (
        tool for path, mark, tool in CONFIG_TEXTS if repository.has_file(path) and mark in repository.text_of(path)
    )
    return next(by_name, None) or next(by_text, None)
