"""The paths and shell commands that guidance mentions, and whether it says that they exist."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import code_spans
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

EXAMPLES = word_set("example eg template")
# Near these, a thing is not said to be there now.
PAST_OR_ELSEWHERE = EXAMPLES | word_set("""
    removed deleted former formerly previously old renamed moved replaced became was were longer upstream external
    history changelog recent future planned todo missing absent
""")
# Near these, what is said of a file stays true once it is gone.
ABSENCE_HEDGES = PAST_OR_ELSEWHERE | word_set("no not dont if add create save place move output write delete generate")
# Near these, a command may be an example, or one that is not to be run.
COMMAND_HEDGES = PAST_OR_ELSEWHERE | word_set("""
    such like instance if optional optionally no not never dont avoid instead bad wrong incorrect consumer will add
    equivalent etc
""")
# Near these, a path may also be a file that is yet to be made.
PATH_HEDGES = COMMAND_HEDGES - word_set("never") | word_set("""
    create creating created new adding added generate generated generating output write written save saved stored
    produce produced emit would copy temporary your should go place put move
    single specific individual particular branch named naming
""")
# A heading or lead-in hedges all that stands under it only with these.
OWNER_HEDGES = PAST_OR_ELSEWHERE | word_set("such create creating adding output never dont avoid bad wrong incorrect")
# Those words, of the past, of examples and of files yet to be made, in Korean, Japanese and Chinese.
HEDGE_IN_ASIA = (
    "제거|삭제|폐기|이전|예시|예[:를]|생성|추가|작성|저장|금지|없|않"
    "|削除|廃止|旧|以前|例|作成|生成|追加|保存|出力|禁止|ない|删除|移除|废弃|创建|新建|添加|输出|不要"
)
ANOTHER_REPOSITORY = (
    r"(?i)\b(?:sibling|separate|other|another|companion|parent|downstream|target|user's|their) "
    r"(?:\S+ )?(?:repo|project)"
    r"|\b(?:in|from|of|see|under) (?:the |our )?(?!(?:this|the|our|a|each|same|current|whole|entire|git|main) )"
    r"\S+ repo(?:sitory)?\b|://(?:github|gitlab)\.com/[\w.-]+/[\w.-]+(?:/(?:tree|blob)/|/?(?![\w./-]))"
)
SHELLS = frozenset({"bash", "sh", "shell", "console", "zsh", "powershell", "cmd"})
SENTENCE_WINDOW = 300
MAX_MENTIONS = 20_000  # of each sort, in one file
LONGEST_PART = 8_000  # characters; the text around is searched again for each mention in it


class Mention(NamedTuple):
    """A path or a command as it is written, and the passage that holds it."""

    passage: Passage
    text: str

    def line_in(self, file: GuidanceFile) -> int:
        rows = self.passage.rows if self.passage.line < self.passage.end_line else ()
        return next((row + 1 for row in rows if self.text in file.lines[row]), self.passage.line)


@lru_cache(maxsize=8)
def parts_of(file: GuidanceFile) -> list[Passage]:
    """Its passages, with each very long one in several parts. Mentions are looked for in these."""
    return [part for p in file.passages for part in (_cut_up(file, p) if len(p.text) > LONGEST_PART else (p,))]


def written_with(file: GuidanceFile, mark: str) -> list[Passage]:
    """The parts of its prose and tables that hold `mark`."""
    parts = parts_of(file) if mark in file.text else ()
    return [part for part in parts if mark in part.text and (part.is_prose or part.kind == "table")]


def is_template(file: GuidanceFile) -> bool:
    """Whether it is guidance for the projects that are made from this one."""
    return any(folder in ("template", "templates") or "{{" in folder for folder in file.path.split("/")[:-1])


def is_a_starter_kit(guidance: Guidance) -> bool:
    """Whether the repository's name says so. Its guidance speaks of files that its users will add."""
    return re.search(r"(?i)starter|template|boilerplate|skeleton", guidance.repository.root.name) is not None


def is_portable(file: GuidanceFile, guidance: Guidance) -> bool:
    """Whether it is a skill or a skill's reference, either of which may speak of any project."""
    return any(name.endswith("SKILL.md") for name in guidance.names_of(guidance.pages.get(file.path, file.path)))


def surroundings(file: GuidanceFile, mention: Mention) -> str:
    """Its sentence, or its row of a table, or its line of code with the comment above."""
    row = mention.line_in(file) - 1
    if mention.passage.kind not in ("table", "code") or len(file.lines[row]) > LONGEST_PART:
        return _sentence_with(mention.text, mention.passage.text)
    above = file.lines[row - 1][:SENTENCE_WINDOW] if mention.passage.kind == "code" and row else ""
    return (above if above.lstrip().startswith("# ") else "") + file.lines[row]


def is_placed_elsewhere(file: GuidanceFile, mention: Mention) -> bool:
    """Whether its sentence, lead-in or heading speaks of another repository."""
    texts = (surroundings(file, mention), *(owner.text for owner in outline_of(file).owners(mention.passage, 2)))
    return any(
        re.search(ANOTHER_REPOSITORY, text) for text in texts if "epo" in text or "://" in text or "project" in text
    )


def is_hedged(file: GuidanceFile, mention: Mention, hedges: frozenset[str]) -> bool:
    """Whether one of `hedges` near the mention shows that it may not be meant as a present fact."""
    if is_template(file):
        return True
    passage, text = mention
    around = re.sub(r"`[^`]*+`|(?m:^[ $]*+go )", " ", surroundings(file, mention).replace(text, " ")).replace(
        "e.g", "eg"
    )
    above = outline_of(file).owners(passage)
    owners = (words_of(owner.text) for owner in above[:2])
    return (
        "❌" in around
        or _is_an_old_name(mention)
        or (not around.isascii() and re.search(HEDGE_IN_ASIA, around) is not None)
        or any("example" in words_of(owner.text) for owner in above if owner.kind == "heading" and owner.level > 1)
        or not hedges.isdisjoint(words_of(around))
        or any(map((OWNER_HEDGES & hedges).intersection, owners))
    )


def _is_an_old_name(mention: Mention) -> bool:
    """Whether an arrow leads from it to a new one."""
    passage, text = mention
    arrows = re.finditer(r"`(?= ?(?:→|->) ?`)", passage.text) if "→" in passage.text or "->" in passage.text else ()
    return any(passage.text.endswith(text, 0, arrow.start()) for arrow in arrows)


@lru_cache(maxsize=8)
def spans_in(file: GuidanceFile) -> list[Mention]:
    spans = (Mention(part, span) for part in written_with(file, "`") for span in code_spans(part.text))
    return list(islice(spans, MAX_MENTIONS))


@lru_cache(maxsize=8)
def shell_lines_in(file: GuidanceFile) -> list[Mention]:
    blocks = (p for p in parts_of(file) if p.kind == "code" and (not p.marker or p.marker in SHELLS))
    return [Mention(block, line.strip()) for block in blocks for line in block.text.split("\n")]


def commands_in(file: GuidanceFile, programs: tuple[str, ...]) -> Iterator[tuple[Mention, list[str]]]:
    """Each use of one of these programs in a code span or a shell block, with its words."""
    return islice(_commands_in(file, programs), MAX_MENTIONS)


def _commands_in(file: GuidanceFile, programs: tuple[str, ...]) -> Iterator[tuple[Mention, list[str]]]:
    names_one = re.compile("|".join(programs)).search
    for mention in (*spans_in(file), *shell_lines_in(file)):
        if names_one(mention.text):
            for command in mention.text.partition("#")[0].removeprefix("$ ").replace("&&", ";").split(";"):
                words = command.split()
                if words and words[0] in programs:
                    yield mention, words


def _cut_up(file: GuidanceFile, passage: Passage) -> Iterator[Passage]:
    """Between lines, and a line that is too long at a space."""
    start, size = passage.line - 1, 0
    for row in range(start, passage.end_line + 1):
        line = file.lines[row] if row < passage.end_line else ""
        if size and (not line or size + len(line) > LONGEST_PART):
            yield passage._replace(line=start + 1, end_line=row, text="".join(file.lines[start:row]))
            start, size = row, 0
        if len(line) > LONGEST_PART:
            for text in re.findall(rf"(?s).{{1,{LONGEST_PART}}}(?<!\S)|.{{1,{LONGEST_PART}}}", line + " "):
                yield passage._replace(line=row + 1, end_line=row + 1, text=text)
            start = row + 1
        else:
            size += len(line)


def _sentence_with(part: str, text: str) -> str:
    before, _, after = text.partition(part)
    opening = before[-SENTENCE_WINDOW:].replace("e.g.", "eg").rpartition(". ")[2]
    return opening + part + after[:SENTENCE_WINDOW].partition(". ")[0]
