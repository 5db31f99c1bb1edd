"""The rule for layout instructions that a formatter already enforces."""

from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile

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


@lru_cache(maxsize=4)
def _formatter(repository: Repository) -> str | None:
    by_name = (tool for start, tool in CONFIG_FILES.items() if repository.has_top_file_from(start))
    by_text = (
        tool for path, mark, tool in CONFIG_TEXTS if repository.has_file(path) and mark in repository.text_of(path)
    )
    return next(by_name, None) or next(by_text, None)
