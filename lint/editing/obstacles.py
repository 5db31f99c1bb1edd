"""Why a file may not be written. Each answer follows the file's path, and gives the cause and the remedy."""

import os
import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.discovery import MARKDOWN, kind_of
from agentlint.lint.markdown.parse import code_rows, parse, reparse
from agentlint.lint.prose.generated import generated_blocks, says_it_is_generated
from agentlint.lint.repo.repository import OWN_FOLDER, Repository, upwards
from agentlint.lint.skills.third_party import why_third_party
from agentlint.plugin.guidance import GuidanceFile

# Not `=======`, which also underlines a heading.
CONFLICT_MARKER = r"<{7,}+(?: \S|\s*$)|>{7,}+ \S"
LFS_POINTER = "version https://git-lfs.github.com/spec/"


def obstacle_to(
    repository: Repository,
    path: str,
    before: str | None,
    after: str | None,
    *,
    undoes: bool = False,
    resolves: bool = False,
) -> str:
    """What speaks against changing the text of `path`, whose links have been followed; or nothing."""
    if cause := _in_the_checkout(repository, path, after if undoes and after != before else None):
        return cause
    if before is not None and os.path.exists(repository.root / path) and not os.access(repository.root / path, os.W_OK):
        return "is read-only"  # a rename would get round it
    if is_own(path):  # each of these is read across a conflict, and written whole
        return ""
    file = parse(path, kind_of(path) or "instructions", before or "")
    if not resolves and (cause := _in_a_merge(repository, file)):
        return cause
    if undoes and before is not None:
        return ""
    if file.text.startswith(LFS_POINTER):
        return "is a Git LFS pointer; fetch its text with `git lfs pull` first"
    return _hidden_from_git(repository, path) or owned_elsewhere(repository, file) or _in_a_block(file, after)


def owned_elsewhere(repository: Repository, file: GuidanceFile) -> str:
    """Why the whole file is another tool's or another repository's to change; or nothing."""
    if folder := repository.nested_repository(file.path):
        return f"belongs to the repository in {folder}; run agentlint there to change it"
    if cause := why_third_party(repository, file):
        return cause
    is_guidance = kind_of(file.path) or file.path.endswith(MARKDOWN)
    if is_guidance and (source := _source_of(repository, file)):
        return f"is generated from {source}; change that, and generate it again"
    if is_guidance and (line := says_it_is_generated(file)):
        return f"is generated, as line {line} says; change its source, or delete that notice if it is untrue"
    if repository.is_marked_generated(file.path):
        return "is generated, as `linguist-generated` in .gitattributes says; change its source, or unset that"
    return ""


def is_own(path: str) -> bool:
    """Whether the path is in agentlint's own folder."""
    return path.startswith(f"{OWN_FOLDER}/")


def _in_the_checkout(repository: Repository, path: str, undone_to: str | None) -> str:
    git_index = repository.git_index
    index = git_index.marks
    links = {link.casefold(): link for link in index.links}  # where links are text, case is mostly ignored too
    becomes_a_target = undone_to is not None and len(undone_to.splitlines()) == 1
    for place in upwards(path)[:-1]:
        link = links.get(place.casefold())
        is_text = link and (git_index.stands_for_link(link) or git_index.would_stand_for_link(link))
        if link and is_text and not (place == path and becomes_a_target):
            subject = "is a link" if place == path else f"lies beyond {link}, a link"
            target = repository.link_as_text(link)
            return (
                f"{subject} that git checked out as a text file; change {target or 'its target'} instead, "
                "or clone with `-c core.symlinks=true`"
            )
        if place in index.submodules and not repository.nested_repository(path):
            return f"belongs to the submodule {place}; check that out, and run agentlint there"
        if not is_own(path) and repository.is_outside_checkout(place):
            import shlex

            folder = shlex.quote(path.rpartition("/")[0] or path)
            return (
                f"is left out of this checkout (sparse, or skip-worktree); bring it in with "
                f"`git sparse-checkout add {folder}` or `git update-index --no-skip-worktree`"
            )
    return ""


def _in_a_merge(repository: Repository, file: GuidanceFile) -> str:
    if "<<<<<<<" in file.text or ">>>>>>>" in file.text:
        shown = code_rows(file)
        for row, line in enumerate(file.lines):
            if row not in shown and re.match(CONFLICT_MARKER, line):
                return f"has a conflict marker on line {row + 1}; resolve the conflict first"
    if file.path in repository.git_index.marks.unmerged:
        return "has a merge conflict; resolve it, and `git add` the file first"
    return ""


def _hidden_from_git(repository: Repository, path: str) -> str:
    index = repository.git_index.marks
    for mark, paths in (("skip-worktree", index.skipped), ("assume-unchanged", index.assumed_unchanged)):
        if path in paths:
            import shlex

            remedy = f"run `git update-index --no-{mark} {shlex.quote(path)}` first"
            return f"is marked {mark}, so git would not see the edit; {remedy}"
    return ""


def _in_a_block(file: GuidanceFile, after: str | None) -> str:
    blocks = generated_blocks(file) if after != file.text else []
    left = "".join(reparse(file, after or "").lines) if blocks else ""
    for rows in blocks:
        if "".join(file.lines[rows.start : rows.stop]).rstrip() not in left:
            return f"has a generated block on lines {rows.start + 1}-{rows.stop}; change its source instead"
    return ""


class Generator(NamedTuple):
    """A tool that builds guidance from a folder of sources, and does not always say so in what it writes."""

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


def _source_of(repository: Repository, file: GuidanceFile) -> str:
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
