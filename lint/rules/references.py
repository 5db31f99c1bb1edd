"""Rules for paths, links and imports that lead nowhere."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import TRAILING_PUNCTUATION, code_spans, import_targets, link_targets, without_code
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.command_paths import Folder, paths_read
from agentlint.lint.prose.mentions import (
    ABSENCE_HEDGES,
    EXAMPLES,
    MAX_MENTIONS,
    PATH_HEDGES,
    Mention,
    is_a_starter_kit,
    is_hedged,
    is_placed_elsewhere,
    is_portable,
    spans_in,
    surroundings,
    written_with,
)
from agentlint.lint.prose.words import words_of
from agentlint.lint.repo.history import deleted_in, rename_of
from agentlint.lint.repo.repository import CODE_ENDINGS, Repository, upwards
from agentlint.lint.rule import rule
from agentlint.lint.skills.references import FOLDERS_IN_A_SKILL
from agentlint.plugin.guidance import Finding, GuidanceFile

LITERAL_PATH = r"(?!.{401})(?:\.{1,2}/)*+[\w.@-]++(?:/[\w.@-]++)*+/?"
PLACEHOLDER = (
    r"(?i)\.\.\.|\b(?:foo|bar|baz|xxx*|yyy+|nnn+|path/to|name|x|n|url|link)\b|\b(?:my|your|some|specific)[\w-]"
    r"|(?:[-_]|(?-i:(?=N)))name\b|\bname_"
    r"|example|yyyy|\bfile_?name\b|(?-i:[a-z](?:Foo|Bar|N)\b|\b0+[XN]+(?![A-Za-z]))"
)
LONE_FILE_ENDINGS = (".md", ".yaml", ".yml", ".toml", ".json", ".sh", ".py")
ANY_FOLDER = ("project", "repo", "repository", "directory", "dir", "folder", "path", "package", "worktree")
FEW_MISSING = 3
LONGEST_LIST = 60  # passages
MAX_FIXED = 100  # in one file at a time, since each fix reads all of it
ONE_OF_MANY = frozenset({"single", "specific", "individual", "particular"})
WRITING = frozenset({"update", "append", "record", "archive"})  # which would make the file
CREATING = frozenset({"create"})
IMPORTED_ENDINGS = (".md", ".mdc", ".txt", ".json", ".yaml", ".yml", ".toml")


class MissingPath(NamedTuple):
    mention: Mention
    places: tuple[str, ...]  # where it was looked for


@rule
def missing_path(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A file or folder that is no longer there.

    The agent looks for it, and then trusts the rest of the guidance less. That includes what a command reads or changes
    to. Ignored paths, examples, files to create and those placed in another repository are never reported.

    It fails if git remembers the path. One that git never had may be planned, or another project's, and is only a
    suggestion, unless the file stands nearby under another folder or ending, a skill names it as its own, or an
    instruction file names it among others of its kind that exist.

    Where git recorded a rename, `--fix` applies it throughout the file, its `globs:` included. That
    needs `--unsafe-fixes` where the text may mean the old name: it forbids it, tells its history, has the new name
    too, or is not in English.

    Flagged, once `src/auth.py` has moved:

        Sessions are checked in `src/auth.py`.
    """
    if not any(map(file.text.__contains__, ("/", "`", "cd "))):
        return
    repository = guidance.repository
    paths = _paths_named(file, repository)
    absent = [one for path in paths if not _is_tail(repository, path.text) and (one := _absence(file, guidance, path))]
    if not absent:
        return
    written = {one.mention.text for one in absent}
    to_be_made = {path.text for path in paths if path.text in written and _is_to_be_made(file, path)}
    absent = [one for one in absent if one.mention.text not in to_be_made and _is_said_to_be_here(file, one.mention)]
    is_a_reference = file.path in guidance.pages and is_portable(file, guidance)
    remembered = deleted_in(repository, () if is_a_reference else {place for one in absent for place in one.places})
    is_borrowed = len(written) >= max(FEW_MISSING, len({path.text for path in paths}) / 2)
    subjects = Counter(map(_subject_of, set(map(posixpath.basename, written))))
    missing: list[MissingPath] = []
    doubtful: list[MissingPath] = []
    for one in absent:
        if deleted := remembered.keys() & one.places:
            is_doubtful = _may_be_another_projects(file, guidance, deleted) or _may_be_a_kind(repository, one.mention)
            (doubtful if is_doubtful or _stands_for_any(file, one.mention) else missing).append(one)
        elif _is_anchored(file, guidance, one) and not is_hedged(file, one.mention, PATH_HEDGES):
            is_a_sample = is_borrowed or one.mention.passage.kind == "code"
            is_doubtful = _speaks_of_what_may_be(file, guidance, if_a_prompt=is_a_sample)
            is_doubtful = is_doubtful or _is_made_up(repository, one.mention.text, subjects)
            (missing if not is_doubtful and _is_borne_out(file, guidance, one) else doubtful).append(one)
    certain = {one.mention.text for one in missing}
    for finding, text in _findings(file, repository, missing + doubtful, "`{}` does not exist."):
        yield finding if text in certain else finding._replace(severity="suggestion")


@rule
def broken_link(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A Markdown link to a file that does not exist.

    The link may be relative to the file or to the repository's root. Where git recorded a rename, `--fix` applies it.
    Skills, commands and sub-agents are often borrowed: there, a link to what git never had is only a suggestion, unless
    it leads into the skill's own folder.

    Flagged, when there is no such file:

        See the [style guide](docs/style.md).
    """
    if not (holders := written_with(file, "](")):
        return
    links = islice((Mention(p, _local_part(target)) for p in holders for target in link_targets(p.text)), MAX_MENTIONS)
    local = (link for link in links if ("." in link.text or "/" in link.text) and not is_hedged(file, link, EXAMPLES))
    local = (link for link in local if not _is_a_title(file, link))
    absent = [
        absence
        for link in local
        if re.fullmatch(LITERAL_PATH, unquote(link.text).replace(" ", "-"))
        and (absence := _absence(file, guidance, link))
    ]
    repository, doubtful = guidance.repository, set[str]()
    is_unsure = bool(absent) and _speaks_of_what_may_be(file, guidance, if_a_prompt=True)
    if unsure := [one for one in absent if is_unsure or _leaves_its_skill(file, repository, one.mention.text)]:
        remembered = deleted_in(repository, {place for one in absent for place in one.places})
        doubtful = {one.mention.text for one in unsure if remembered.keys().isdisjoint(one.places)}
    for finding, text in _findings(file, repository, absent, "The link to `{}` leads nowhere."):
        yield finding._replace(severity="suggestion") if text in doubtful else finding


@rule
def broken_import(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """An `@` import of a file that does not exist.

    The agent loads nothing in its place and gives no warning. Imports from the home folder, of ignored files,
    and anything in code are left alone. Where git recorded a rename, `--fix` applies it.

    Flagged, when there is no such file:

        @docs/testing.md
    """
    if file.kind == "skill" or file.path.endswith(".mdc"):
        return
    imports = (Mention(p, target) for p in written_with(file, "@") if p.is_prose for target in import_targets(p.text))
    files = (mention for mention in imports if mention.text.endswith(IMPORTED_ENDINGS) or mention.text.startswith("./"))
    # Unlike a link, which an agent reads, an import is resolved by a program, from the importing file only.
    absent = [
        absence
        for mention in islice(files, MAX_MENTIONS)
        if re.fullmatch(LITERAL_PATH, mention.text) and (absence := _absence(file, guidance, mention, from_above=False))
    ]
    for finding, target in _findings(file, guidance.repository, absent, "`@{}` imports nothing: no such file."):
        if guidance.repository.has_file(target):
            relative = posixpath.relpath(target, posixpath.dirname(file.path) or ".")
            finding = finding._replace(advice=f"An import counts from its own file's folder: write `@{relative}`.")
        yield finding


def _local_part(target: str) -> str:
    path = target.removeprefix("mdc:").partition("#")[0]
    return path.removeprefix("/") if path.endswith(".md") else path  # any other may be a route on a website


def _paths_named(file: GuidanceFile, repository: Repository) -> list[Mention]:
    mentions = [*spans_in(file), *islice(_bare_paths(file), MAX_MENTIONS), *islice(paths_read(file), MAX_MENTIONS)]
    named = (Mention(passage, text.partition(":")[0]) for passage, text in mentions if "/" in text or "." in text)
    entered = (one for one in mentions if isinstance(one.text, Folder) and re.fullmatch(LITERAL_PATH, one.text))
    return list(dict.fromkeys([*entered, *(path for path in named if _may_be_a_path(repository, path.text))]))


def _is_to_be_made(file: GuidanceFile, mention: Mention) -> bool:
    return _is_a_title(file, mention) or ("reate" in mention.passage.text and is_hedged(file, mention, CREATING))


def _is_a_title(file: GuidanceFile, mention: Mention) -> bool:
    """Whether the path stands alone over the file's contents."""
    passage, path = mention
    following = file.passages[passage.position + 1 : passage.position + 2]
    is_alone = passage.kind == "paragraph" and passage.text.strip("*`: ") in (path, f"[{path}]({path})")
    return is_alone and any(one.kind == "code" for one in following)


def _is_said_to_be_here(file: GuidanceFile, mention: Mention) -> bool:
    is_elsewhere = _has_other_base(file, mention) or is_placed_elsewhere(file, mention)
    return not (is_elsewhere or is_hedged(file, mention, ABSENCE_HEDGES))


def _may_be_another_projects(file: GuidanceFile, guidance: Guidance, places: set[str]) -> bool:
    """A skill that is published from here, in no agent's folder, runs in other projects."""
    names = guidance.names_of(file.path)
    is_published = is_portable(file, guidance) and not any("/." in f"/{name}" for name in names)
    own = file.path[: file.path.rfind("/") + 1]
    return is_published and not any(place.startswith(own) for place in places)


def _speaks_of_what_may_be(file: GuidanceFile, guidance: Guidance, *, if_a_prompt: bool) -> bool:
    """Whether a path that git never had may be meant all the same.

    Sub-agents and commands are often borrowed, or make the files that they name. A skill's reference may be a copy of
    a website, or describe what the skill makes.
    """
    is_portable_too = is_portable(file, guidance)
    is_a_prompt = if_a_prompt and file.kind == "skill" and not is_portable_too
    return is_a_prompt or (is_portable_too and file.path in guidance.pages) or is_a_starter_kit(guidance)


def _is_borne_out(file: GuidanceFile, guidance: Guidance, absence: MissingPath) -> bool:
    """Whether the repository shows that a path which git never had is a mistake, and no plan or borrowed line."""
    repository, (mention, places) = guidance.repository, absence
    if is_portable(file, guidance):
        return True  # nothing outside its own folder is anchored
    folder, name = posixpath.split(mention.text.removeprefix("./"))
    if "." not in name:
        return False  # git keeps no empty folder
    namesakes = repository.two_files_named(name)
    is_nearby = len(namesakes) == 1 and f"/{folder.partition('/')[0]}/" in f"/{namesakes[0]}"
    if is_nearby or _with_other_ending(repository, absence):
        return True
    alike = ((posixpath.dirname(place), posixpath.splitext(name)[1]) for place in places)
    is_stated = file.kind == "instructions" and mention.passage.kind != "code"  # a block often only shows a form
    return is_stated and not is_hedged(file, mention, WRITING) and any(map(repository.has_file_of_type, alike))


def _with_other_ending(repository: Repository, absence: MissingPath) -> list[str]:
    others = (other for place in absence.places for other in repository.files_with_other_ending(place))
    return [other for other in others if other.endswith(CODE_ENDINGS) == absence.mention.text.endswith(CODE_ENDINGS)]


def _leaves_its_skill(file: GuidanceFile, repository: Repository, link: str) -> bool:
    """Whether it leads to a folder that the skill neither has, nor would have by convention."""
    top, slash, _ = link.removeprefix("./").partition("/")
    is_its_own = not slash or top in FOLDERS_IN_A_SKILL
    own = posixpath.join(posixpath.dirname(file.path), top)
    return file.kind == "skill" and not is_its_own and not repository.has_folder(own)


def _subject_of(path: str) -> str:
    """The first word of its name."""
    return "".join(words_of(posixpath.basename(path))[:1])


def _is_made_up(repository: Repository, path: str, subjects: Counter[str]) -> bool:
    """A worked example names several files after one thing, of which the repository has no trace."""
    subject = _subject_of(path)
    return subjects[subject] > 1 and not repository.has_path_like(f"*{subject[1:]}*")  # in either case


def _stands_for_any(file: GuidanceFile, mention: Mention) -> bool:
    """As in `pytest tests/test_a.py  # a single file`, where an agent puts in its own."""
    return mention.passage.kind == "code" and is_hedged(file, mention, ONE_OF_MANY)


def _may_be_a_kind(repository: Repository, mention: Mention) -> bool:
    """A folder's bare name within a sentence may be that of any such folder, as in a tool's users' projects."""
    is_bare = mention.text.endswith("/") and "/" not in mention.text[:-1]
    opens = mention.passage.text.lstrip("*").startswith(f"`{mention.text}`") or mention.passage.kind == "table"
    return is_bare and not opens and not rename_of(repository, mention.text[:-1])


def _may_be_a_path(repository: Repository, text: str) -> bool:
    """`src/app.py` may; `octocat/hello` and `user.name` may not."""
    folder, _, name = text.rpartition("/")
    has_the_shape = bool(folder) and ("." in name or not name or repository.has_folder(folder))
    is_lone_file = name.endswith(LONE_FILE_ENDINGS) and not repository.has_file(".gitmodules")
    return (has_the_shape or is_lone_file) and re.fullmatch(LITERAL_PATH, text) is not None


def _bare_paths(file: GuidanceFile) -> Iterator[Mention]:
    for passage in (passage for passage in written_with(file, "/") if passage.is_prose):
        # Korean, Japanese and Chinese attach their particles to a path.
        words = without_code(passage.text).encode("ascii", "replace").decode().split()
        for word in [word for word in words if "/" in word]:
            path = word.lstrip("(*\"'").rstrip(TRAILING_PUNCTUATION)
            if "/" in path and "." in path.rpartition("/")[2] and not path.startswith("@"):
                yield Mention(passage, path)


def _absence(
    file: GuidanceFile, guidance: Guidance, mention: Mention, *, from_above: bool = True
) -> MissingPath | None:
    repository = guidance.repository
    bases, target = _bases((file.path, *guidance.names_of(file.path)), from_above), unquote(mention.text)
    places = list(dict.fromkeys(posixpath.normpath(posixpath.join(base, target)) for base in bases))
    if places[0].startswith("..") or any(_may_exist(repository, place) for place in places):
        return None
    inside = tuple(place for place in places if not place.startswith(".."))
    return None if re.search(PLACEHOLDER, mention.text) else MissingPath(mention, inside)


@lru_cache(maxsize=8)
def _bases(names: tuple[str, ...], from_above: bool) -> list[str]:
    """The folders that a path in a file of these names may count from."""
    bases = [posixpath.dirname(name) for name in names]
    return list(dict.fromkeys(bases + [above for base in bases if from_above for above in upwards(base)]))


def _may_exist(repository: Repository, place: str) -> bool:
    if repository.exists(place):
        return not place.startswith("..")
    if repository.has_template_for(place):
        return True
    if repository.has_file(place) or repository.has_folder(place):
        return repository.is_outside_checkout(place)
    return place.startswith(".git/") or repository.is_beyond_a_file(place)


def _is_tail(repository: Repository, text: str) -> bool:
    """Whether it is a path in the repository, or the end of one."""
    tail = text.removeprefix("./").rstrip("/")
    if repository.has_file(tail) or repository.has_folder(tail):  # git lists a file until its deletion is staged
        return repository.exists(tail) or repository.is_outside_checkout(tail)
    if not repository.has_path_ending(tail):
        return False
    # In a monorepo, a namesake in another package does not stand in for a file that was renamed.
    rename = repository.has_folder(posixpath.dirname(tail)) and rename_of(repository, tail)
    return not rename or rename.new.endswith(f"/{tail}")


def _findings(
    file: GuidanceFile, repository: Repository, absent: list[MissingPath], message: str
) -> Iterator[tuple[Finding, str]]:
    """A finding for each that git does not ignore, and the path as it is written, which fills the `{}` of `message`."""
    ignored = repository.ignored_among({place + end for _, places in absent for place in places for end in ("", "/")})
    left = [one for one in absent if not any(place in ignored or place + "/" in ignored for place in one.places)]
    deleted_in(repository, {place for _, places in left for place in places})  # asks git once, not for each finding
    for number, one in enumerate(left):
        yield _finding(file, repository, one, message.format(one.mention.text), number), one.mention.text


def _has_other_base(file: GuidanceFile, mention: Mention) -> bool:
    """As under "State is kept in `~/.config/`:"."""
    lead_in = outline_of(file).lead_in(mention.passage)
    return lead_in is not None and any(span.startswith(("~", "/", "$")) for span in code_spans(lead_in.text))


def _is_anchored(file: GuidanceFile, guidance: Guidance, absence: MissingPath) -> bool:
    """Whether it is plainly a path in this repository, and not in a package, a URL or a user's project."""
    repository, text = guidance.repository, absence.mention.text.removeprefix("./")
    if text.startswith("."):
        return False  # tools make their own files in dot folders, and `..` may count from anywhere
    folder, name = posixpath.split(text.rstrip("/"))
    is_a_file = "." in name and not text.endswith("/")
    ending = name.rpartition(".")[2]
    if is_a_file and not ending.islower() and not repository.has_path_like(f"*.{ending}"):
        return False  # as `pkg/model.Device`, which names a type
    if is_portable(file, guidance):
        own = posixpath.dirname(guidance.pages.get(file.path, file.path))
        return (
            is_a_file
            and text.split("/")[0] in FOLDERS_IN_A_SKILL
            and repository.has_folder(posixpath.join(own, folder))
        )
    if is_a_file and folder and any(repository.has_folder(posixpath.dirname(place)) for place in absence.places):
        return True
    if isinstance(absence.mention.text, Folder):
        return text.partition("/")[0].lower() not in (repository.root.name.lower(), *ANY_FOLDER)
    if not is_a_file and " or " in surroundings(file, absence.mention):
        return False  # one of several places where something may go
    # Git keeps no empty folder, so among documents or data, one that it does not remember may be yet to fill.
    tops = (place.removesuffix(text.rstrip("/")) + text.partition("/")[0] for place in absence.places)
    is_in_code = bool(folder) and any(map(repository.holds_code, tops)) and not _is_shortened(repository, text)
    return is_in_code or (text.endswith("/") and _is_in_a_true_list(file, repository, absence.mention))


def _is_shortened(repository: Repository, text: str) -> bool:
    """As where a Java package's folders are left out of the middle."""
    path = text.rstrip("/")
    start = next((above for above in upwards(path) if repository.has_folder(above)), "")
    return repository.has_path_like(f"{start}/*/*{path.removeprefix(start)}")


def _is_in_a_true_list(file: GuidanceFile, repository: Repository, mention: Mention) -> bool:
    """Whether it opens an item of a list, most of whose other items open with a path that is there."""
    passage = mention.passage
    if passage.kind != "item" or not passage.text.lstrip("*").startswith(f"`{mention.text}`"):
        return False
    near = file.passages[max(0, passage.position - LONGEST_LIST) : passage.position + LONGEST_LIST]
    items = [one.text.lstrip("*") for one in near if one.list_line == passage.list_line and one.kind == "item"]
    paths = [item.split("`")[1].rstrip("/") for item in items if item.startswith("`")]
    present = sum(repository.has_folder(path) or repository.has_file(path) for path in paths)
    return present >= max(2, len(paths) * 2 / 3)


def _finding(file: GuidanceFile, repository: Repository, absence: MissingPath, message: str, number: int) -> Finding:
    text, line = absence.mention.text, absence.mention.line_in(file)
    for place in absence.places:
        if rename := rename_of(repository, place):
            from agentlint.lint.editing.renames import follow

            written = posixpath.normpath(unquote(text))
            base = posixpath.dirname(file.path) if ".." in text else place.removesuffix(written)
            new_text = posixpath.relpath(rename.new, base or ".") + ("/" if text.endswith("/") else "")
            if text.startswith("./") and not new_text.startswith("../"):
                new_text = f"./{new_text}"  # a shell needs it
            fix = follow(file, repository, rename, text, new_text) if number < MAX_FIXED else None
            return Finding(line, line, message, f"It was renamed: write `{new_text}`.", fix=fix)
    retyped = _with_other_ending(repository, absence)
    namesakes = retyped or repository.two_files_named(posixpath.basename(absence.places[0]))
    if file.path.endswith("/SKILL.md") and text.split("/")[0] in FOLDERS_IN_A_SKILL:
        # Another skill's file of that name is on another subject.
        namesakes = [other for other in namesakes if other.startswith(file.path.removesuffix("SKILL.md"))]
    hint = f"Did you mean `{namesakes[0]}`?" if len(namesakes) == 1 else "Correct it, or delete what is said of it."
    return Finding(line, line, message, hint)
