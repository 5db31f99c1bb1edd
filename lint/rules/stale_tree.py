"""The rule for a drawing of folders that is no longer true."""

import posixpath
import re
from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.prose.mentions import EXAMPLES, Mention, is_hedged, is_portable
from agentlint.lint.prose.words import word_set
from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import rule
from agentlint.lint.rules.references import PLACEHOLDER
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

BRANCHES = "│├└─| \t\xa0"
NAME = r"[\w.@-]++(?:/[\w.@-]++)*+/?"
TRUE_SHARE = 0.6  # with fewer of its paths there, it is a plan, a pattern or another project's
FEWEST_TRUE, MOST_ENTRIES, NAMED = 4, 300, 3
HEDGES = EXAMPLES | word_set("planned future todo optional generated created output if")


@rule
def stale_tree(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A drawing of the repository's folders, with entries that are not there.

    It is reported only if most of the drawing is true. Ignored paths are accepted.

    Flagged, when `jobs/` has gone:

        src/
        ├── api/
        ├── db/
        ├── jobs/
        └── web/
    """
    repository = guidance.repository
    is_drawn = "──" in file.text and not is_portable(file, guidance)
    for block in (
        (passage for passage in file.passages if passage.kind == "code" and "──" in passage.text) if is_drawn else ()
    ):
        gone = _gone(repository, posixpath.dirname(file.path), block)
        ignored = repository.ignored_among([path + end for path in gone for end in ("", "/")])
        mentions = {path: Mention(block, line) for path, line in gone.items() if ignored.isdisjoint((path, f"{path}/"))}
        if stale := [path for path, mention in mentions.items() if not is_hedged(file, mention, HEDGES)]:
            named = ", ".join(f"`{path}`" for path in stale[:NAMED]) + (
                f" and {len(stale) - NAMED} more" if stale[NAMED:] else ""
            )
            line, message = mentions[stale[0]].line_in(file), f"This tree shows what does not exist: {named}."
            yield Finding(
                line, line, message, "Correct it, or delete the tree: the agent can list folders.", "suggestion"
            )


def _gone(repository: Repository, folder: str, block: Passage) -> dict[str, str]:
    """The outermost missing paths, with their lines. The first line may be the repository's own name."""
    entries = dict(_entries(block))
    readings = [
        {posixpath.join(base, path.partition("/")[2] if is_named else path): line for path, line in entries.items()}
        for base in dict.fromkeys((folder, ""))
        for is_named in (False, True)
    ]
    paths = max(readings, key=lambda paths: sum(repository.exists(path) for path in paths if path))
    there = {path for path in paths if repository.exists(path) or repository.is_outside_checkout(path)}
    if len(there) < max(FEWEST_TRUE, len(paths) * TRUE_SHARE):
        return {}
    outermost = (path for path in paths.keys() - there if posixpath.dirname(path) in ("", *there))
    missing = {path for path in outermost if not _may_be_meant_loosely(repository, path)}
    return {path: line for path, line in paths.items() if path in missing}


def _may_be_meant_loosely(repository: Repository, path: str) -> bool:
    """As a sample name, one without its ending, or with the folders between left out."""
    folder, name = posixpath.split(path)
    is_deeper = bool(folder) and repository.has_name(name) and repository.has_path_like(f"{folder}/*/{name}")
    return is_deeper or repository.has_template_for(path) or re.search(PLACEHOLDER, path) is not None


def _entries(block: Passage) -> Iterator[tuple[str, str]]:
    above: list[tuple[int, str]] = []  # the indent and the name of each open folder
    for line in block.text.split("\n")[:MOST_ENTRIES]:
        indent = line[: len(line) - len(line.lstrip(BRANCHES))]
        name = line[len(indent) :].partition(" ")[0].partition("#")[0]
        if name and ("─" in indent or name.endswith("/")):
            above = [*(one for one in above if one[0] < len(indent)), (len(indent), name.strip("/"))]
            path = posixpath.normpath("/".join(name for _, name in above))
            if re.fullmatch(NAME, path) and ".." not in path:
                yield path, line.strip()
