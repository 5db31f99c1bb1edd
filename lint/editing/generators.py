"""Tools that build guidance from a folder of sources, and do not always say so in what they write."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.plugin.guidance import GuidanceFile


class Generator(NamedTuple):
    folder: str
    settings: str = ""  # the file that lists the agents for which it writes
    key: str = ""  # of that list
    outputs: tuple[tuple[str, str], ...] = ()  # a file that it overwrites, and a pattern for the agents that get it


GENERATORS = (
    Generator(
        ".ruler",
        ".ruler/ruler.toml",
        "default_agents",
        (("CLAUDE.md", "claude"), ("AGENTS.md", "agentsmd|codex|copilot|cursor|gemini|opencode")),
    ),
    Generator(
        ".rulesync",
        "rulesync.jsonc",
        "targets",
        (
            ("CLAUDE.md", "claudecode"),
            ("AGENTS.md", "agentsmd|codexcli|opencode"),
            ("GEMINI.md", "geminicli"),
            (".github/copilot-instructions.md", "copilot"),
        ),
    ),
    Generator(".ai-rulez"),
    Generator(".agentsmesh"),
    Generator(".apm"),
)


def source_of(repository: Repository, file: GuidanceFile) -> str:
    """The file or folder from which a generator builds `file`, which need not exist yet; or nothing."""
    if any(generator.folder in file.path.split("/") for generator in GENERATORS):
        return ""
    in_use = [generator for generator in GENERATORS if repository.has_name(generator.folder)]
    for base in upwards(file.path)[1:]:
        for generator in in_use:
            folder = posixpath.join(base, generator.folder)
            if not (repository.exists(folder) and (sources := _sources(repository, folder))):
                continue
            lines = _lines_of(file)
            for source, written in sources.items():
                if len(written & lines) * 2 > len(written):
                    return source
            if _is_configured(repository, generator, base, file.path):
                return folder + "/"
    return ""


@lru_cache(maxsize=16)
def _sources(repository: Repository, folder: str) -> dict[str, set[str]]:
    paths = (path for path in repository.files_ending((".md", ".mdc")) if path.startswith(folder + "/"))
    return {path: _lines_of(parse(path, "instructions", repository.text_of(path))) for path in paths}


def _lines_of(file: GuidanceFile) -> set[str]:
    """Without frontmatter, which generators rewrite, and without what any two files may share."""
    lines = (line.strip() for line in file.lines[file.body_start :])
    return {line for line in lines if not line.startswith(("#", "```")) and any(map(str.isalpha, line))}


def _is_configured(repository: Repository, generator: Generator, base: str, path: str) -> bool:
    agents = next((agents for name, agents in generator.outputs if posixpath.join(base, name) == path), None)
    if agents is None:
        return False
    settings = re.sub(r"(?m)^[ \t]*+(?:#|//).*", "", repository.text_of(posixpath.join(base, generator.settings)))
    chosen = re.search(rf"\b{generator.key}\W{{1,9}}?(?:\[([^\]]{{0,999}})\]|\{{([^}}]{{0,999}})\}})", settings)
    # With no list, it writes for every agent.
    return not chosen or re.search(rf"[\"'](?:\*|{agents})", chosen[0]) is not None
