"""The edit that makes a file of guidance follow a rename, and whether the file still says the same after it."""

import posixpath
import re
from fnmatch import fnmatchcase

from agentlint.lint.markdown.frontmatter import GLOB_KEYS, line_of
from agentlint.lint.markdown.inline import code_spans
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import code_rows, learned_rows
from agentlint.lint.prose.mentions import LONGEST_PART, PAST_OR_ELSEWHERE
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.history import Rename
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.plugin.guidance import Edit, GuidanceFile, Passage

# With any of these, a sentence may be about the old name itself: forbidding it, or telling what became of it.
ABOUT_THE_NAME = PAST_OR_ELSEWHERE | word_set("""
    no not never dont doesnt isnt cannot cant wont avoid stop forbidden banned ignore instead rather than unless
    legacy deprecated obsolete retired stale gone dead anymore once originally earlier until since ago now still
    had did went came split kept held took began migration migrate migrating rename move mv rm remove delete
    branch tag release version repo repository fork backport alias shim compatibility bad wrong formerly prior
""")
# A file that went to such a place has been retired, and is not the same thing under a new name.
RETIRED = word_set("""
    old legacy deprecated archive archived attic backup bak orig disabled unused obsolete trash vendor example sample
    template fixture
""")
COMMON_ENGLISH = frozenset(
    "the a is are in of to and for with from see use run read it this live lives go goes under at by when".split()
)
PRESENT_PASSIVE = r"\b(?:is|are|be|gets?)(?: [a-z]{1,20}+){0,2}? [a-z]{1,30}ed\b"
PAST_OR_DATED = r"\b[a-z]{1,30}[a-df-z]ed\b|\b(?:19|20)\d\d\b|\bv?\d{1,4}\.\d|\bv\d|#\d|->|=>|→|❌|🚫|~~"
# Git's commands reach into history, and `REVISION:PATH` or `HOST:PATH` is not in this checkout.
IN_ANOTHER_TREE = r"\bgit (?!add )[a-z-]|[\w^~}](?<!mdc):[\w.-]{1,99}+/"
EARLIER_SIDE = r"(?i)(?:^|\|)[ *_]{0,9}+(?:before|from)[ *_]{0,9}+(?:[|:]|$)"  # as a column, a label or a heading
FEW_WORDS = 12


def follow(file: GuidanceFile, repository: Repository, rename: Rename, old: str, new: str) -> Edit | None:
    """Write `new` wherever the file has `old`, its frontmatter included. These are the two paths as it spells them."""
    # A folder's name is also the start of the paths and patterns within it.
    ending = "" if old.endswith("/") else r"(?![\w-]|\.\w)"
    pattern = re.compile(rf"(?<![\w./-]){re.escape(old)}{ending}")
    rows = [row for row, line in enumerate(file.lines) if old in line and len(line) <= LONGEST_PART]
    rows = [row for row in rows if pattern.search(file.lines[row])]
    if not rows or " " in new:
        return None
    lines = list(file.lines)
    for row in rows:
        lines[row] = pattern.sub(lambda _: new, lines[row])
    is_safe = (
        rename.is_certain
        and RETIRED.isdisjoint(set(words_of(rename.new)) - set(words_of(rename.old)))
        and not _changes_what_is_run(file, rows, old, new)
        and not _names_both(file, rows, old, new)
        and not _leaves_behind(file, lines, repository, rename, new)
        and all(_only_points(file, row, pattern) for row in rows if row >= file.body_start)
    )
    return Edit(rows[0] + 1, rows[-1] + 1, "".join(lines[rows[0] : rows[-1] + 1]), is_safe)


def _changes_what_is_run(file: GuidanceFile, rows: list[int], old: str, new: str) -> bool:
    """Whether a command would be given another type of file, as `node build.js` would by `build.ts`."""
    if posixpath.splitext(old)[1] == posixpath.splitext(new)[1]:
        return False
    in_blocks = code_rows(file)
    code = (text for row in rows for text in ([file.lines[row]] if row in in_blocks else code_spans(file.lines[row])))
    return any(old in text and not text.lstrip().startswith(old) for text in code)


def _names_both(file: GuidanceFile, rows: list[int], old: str, new: str) -> bool:
    """As "Use NEW, and leave OLD alone" does. A file that knows the new name may have the old one on purpose."""
    if re.search(rf"(?<![\w./-]){re.escape(new.rstrip('/'))}(?!/?[\w-])", file.text.replace(old, "")):
        return True
    name = posixpath.basename(new.rstrip("/"))
    return name not in old and any(name in file.lines[row] for row in rows)


def _leaves_behind(file: GuidanceFile, lines: list[str], repository: Repository, rename: Rename, new: str) -> bool:
    """Whether the old name would stay in another spelling, or a pattern that scopes the file would miss the new."""
    name = posixpath.basename(rename.old)
    rest = "".join(lines).replace(new, "")
    if "." in name and name != posixpath.basename(rename.new) and re.search(rf"(?<![\w-]){re.escape(name)}\b", rest):
        return True
    gone = [place for place in upwards(rename.old)[:-1] if not repository.exists(place)]
    scope = "".join(lines[min(line_of(file, key) - 1 or file.body_start for key in GLOB_KEYS) : file.body_start])
    globs = [glob.replace("**/", "*") for glob in re.findall(r"[^\s,\"'\[\]]++", scope)]
    if any(glob.removeprefix("./").startswith(f"{place}/") for glob in globs for place in gone):
        return True
    was_in_scope = any(fnmatchcase(rename.old, glob) for glob in globs)
    return was_in_scope and not any(fnmatchcase(rename.new, glob) for glob in globs)


def _only_points(file: GuidanceFile, row: int, pattern: re.Pattern[str]) -> bool:
    """Whether the line says where something is today, in English. A link or an import does in any language."""
    line = file.lines[row]
    if row in learned_rows(file):  # `regenerate` would take the line for the user's
        return False
    if all(line.endswith(("](", "](mdc:", "@"), 0, match.start()) for match in pattern.finditer(line)):
        return True
    passage = next((one for one in file.passages if row in one.rows), None)
    if passage is None:
        return False
    own = line if passage.kind in ("table", "code") else passage.text
    context = [owner.text for owner in outline_of(file).owners(passage, 2)]
    if passage.kind == "table":
        context.append(file.lines[passage.line - 1])
    if re.search(IN_ANOTHER_TREE, own) or any(re.search(EARLIER_SIDE, text) for text in (own, *context)):
        return False
    said = _prose(own)
    return (
        _is_english(file, passage, said)
        and ABOUT_THE_NAME.isdisjoint(words_of(" ".join([said, *map(_prose, context)])))
        and not re.search(PAST_OR_DATED, re.sub(PRESENT_PASSIVE, "", said))
    )


def _prose(text: str) -> str:
    """Its words without code and paths, but for the commands that move or delete."""
    bare = re.sub(r"`(?:git )?(mv|rm) [^`]{0,400}+`|`[^`]{0,400}+`", r" \1 ", text[:LONGEST_PART])
    return " ".join(word for word in bare.lower().split() if "/" not in word)


def _is_english(file: GuidanceFile, passage: Passage, said: str) -> bool:
    if any(character.isalpha() and not character.isascii() for character in said):
        return False
    words = re.findall(r"[a-z]++", _prose(file.text))
    is_a_label = len(words) < FEW_WORDS and (passage.kind in ("table", "code") or re.search(r"[:–—]| - ", f" {said}"))
    return bool(is_a_label) or sum(word in COMMON_ENGLISH for word in words) * 10 >= len(words)
