"""Text that says that another tool writes it, and would write it again if agentlint edited it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import LEARNED_START
from agentlint.lint.prose.words import words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

OPENING_PASSAGES, CLOSING_PASSAGES = 4, 2  # where a notice about the whole file stands
LONGEST_NOTICE = 600

BUILDING = """managed maintained synced synchronized synchronised compiled built assembled rendered produced written
    created copied mirrored exported derived""".split()
# The patterns below take a tenth of a small check to compile, so they see only text that has one of these.
CUES = (
    *"generat generi generad generer genereer genero gerad génér erzeugt oluşturul dihasilkan tạo генер".split(),
    *"生成 自動 自动 생성 autogen automatic auto- overwrit .ruler/".split(),
    *"edit édit edyt modifi modify bearbeit ändern bewerk wijzig редакт редагу изменя".split(),
    *"編集 変更 编辑 編輯 修改 수정 편집".split(),
    *("t change", "never change", "be changed", "be lost", "be replaced", "be discarded"),
    *(f"{verb} {word}" for verb in BUILDING for word in ("from", "by")),
)
# Each of these is matched against text in small letters.
GENERATED = (
    r"(?:auto-? ?|machine.|code )?generated|auto-?gen\b|generiert|erzeugt|généré|generad[oa]|gerad[oa]|generat[oa]\b"
    r"|gegenereerd|genererad|w?y?generowan|v?y?generov[aá]n|с?генер[иоу]|згенеров|oluşturul|dihasilkan|tạo tự động"
    r"|(?:自動|自动)的?に?[生產]|(?:자동(?:으로)? ?)?생성[된됨되돼됩]|자동 ?생성|生成"
)
BUILT = f"(?:{'|'.join(BUILDING)})"
BUILT_BY_A_TOOL = (
    rf"(?:automatically |auto-?){BUILT}|{BUILT} automatically|managed by|synced from"
    rf"|{BUILT} (?:from|by) (?:the )?[`\w.~-]{{0,60}}[`/]"
)
HANDS_OFF = (
    r"(?:do not|don.t|never|(?:must|should) not be) (?:hand-|manually |directly )?(?:edit|modif[yi]|change)(?:ed)?"
    r"|nicht (?:\w{1,12} ){0,2}(?:bearbeiten|ändern|editieren)|ne (?:pas |le )?(?:modifie|édite)[rz]"
    r"|n[oã]o? (?:lo )?(?:edit|modifi[cq])\w{1,3}|non modificare|niet (?:\w{1,12} )?(?:bewerken|wijzigen)|nie edytuj"
    r"|не (?:редакт|изменя|редагу)\w{1,9}|(?:編集|変更)(?:しない|禁止)|(?:请勿|請勿|不要|禁止)\w{0,4}(?:编辑|編輯|修改)"
    r"|(?:직접 )?(?:수정|편집) ?(?:하지|금지)"
)
OVERWRITTEN = r"(?:will|would|may) be (?:overwritten|lost|replaced|discarded)|(?:are|is|gets?) overwritten"
THIS_FILE = (
    r"this (?:\S{1,30} )??(?:file|document|skill|guide)\b|these instructions|diese[sr]? (?:datei|dokument)"
    r"|ce (?:fichier|document)|este (?:archivo|arquivo|fichero|ficheiro|documento)|questo (?:file|documento)"
    r"|dit (?:bestand|document)|ten plik|tento soubor|denna fil|(?:этот|данный|цей) (?:файл|документ)|bu dosya|file ini"
    r"|tệp này|[こ本]の?(?:ファイル|ドキュメント)|[此本该該](?:文件|文档|檔案)|[이본] (?:파일|문서)"
)
THIS_PART = (
    r"\b(?:this|the following|next) (?:section|block|list|table|part)|\b(?:section|block|list|table|lines?) below"
)
DESCRIBES = (
    r"설명|안내|가이드|지침|説明|ガイド|说明|介绍|指南|指导|beschreib|erklär|décri|expli[cq]|descri|descrev|опис|объясн"
)
RULERS_MARK = r"source: \S{0,200}?\.ruler/"
INVITATIONS = ("feel free", "safe to edit", "free to edit", "edit freely", "edit as needed", "initially", "originally")
# These may stand between "this file" and what is said of it.
LINKING = r"^(?:[\s*_,]|\b(?:is|was|are|has|been|gets|an?|now|fully|entirely)\b){0,24}+(?:automatically (?=gen))?"
MADE = f"{GENERATED}|{BUILT_BY_A_TOOL}"
FROM_HERE = r"(?:generated|built|synced|copied|compiled) from (?:this (?:file|one|document)|here)\b"
SENTENCE_END = r"[.!。][*_]{0,3}(?:\s|$)|。|\s[-–—]\s|\n\n"
DATED = r"(?: on| at)?:? ?\d"
PREAMBLE = (
    r"^\W*+(?:(?:note|warning|notice|important|caution)\W++)?"
    r"(?:automatically (?=gen)|(?:file|fichier|archivo|arquivo|automatisch) )?"
)
AFTER_MADE = r"(?: file| automati\w{1,9})?(?:\W*+$|[:,] (?!\d)| (?:by|from|with|via|using|par|por|von|aus)\b)"
AFTER_HANDS_OFF = r"(?: (?:this|it|directly|manually|by hand))*+(?:\W*+$|[:;,])"

OPENS, CLOSES = frozenset({"begin", "start", "begins", "starts"}), frozenset({"end", "ends", "stop"})
NOT_A_TOOLS = frozenset({"agentlint", "manual", "custom", "ignore"})  # as in `prettier-ignore-start`
TOOLS_TAGS = ("laravel-boost-guidelines", "claude-mem-context", "skills_system")


@lru_cache(maxsize=8)
def says_it_is_generated(file: GuidanceFile) -> int | None:
    """The line of a notice that the whole file is generated."""
    name = _name_of(file)
    for row, line in enumerate(file.lines[: file.body_start]):
        lowered = line.strip().lower()
        if not (lowered.startswith(("#", "auto", "generated")) and _has_a_cue(lowered)):
            continue
        is_field = re.match(r"(?:auto.?)?generated(?:.?(?:from|by))?: *+(?!false|no\b|[\"']?\d)\S", lowered)
        if is_field or (line.startswith("#") and _is_notice(lowered, name, is_comment=True)):
            return row + 1
    edges = dict.fromkeys(file.passages[:OPENING_PASSAGES] + file.passages[-CLOSING_PASSAGES:])
    for passage in edges:
        text = (passage.text or file.lines[passage.line - 1])[:LONGEST_NOTICE].lower()
        if (
            passage.kind in ("code", "table")
            or not _has_a_cue(text)
            or "agentlint" in text
            or re.search(THIS_PART, text)
        ):
            continue
        is_comment = text.startswith(("<!--", "[//]:", "[comment]:", "{/*"))
        # Lower down, only a notice that names the file is about all of it.
        is_lower = passage.position >= OPENING_PASSAGES or _is_in_a_section(file, passage)
        needs_subject = (is_lower and not _is_a_warning_footer(file, passage, text)) or passage.kind == "item"
        if _is_notice(text, name, is_comment=is_comment, needs_subject=needs_subject) and not any(
            passage.line - 1 in rows for rows in _marked_blocks(file)
        ):
            return passage.line
    return None


@lru_cache(maxsize=8)
def generated_blocks(file: GuidanceFile) -> list[range]:
    """The rows between a tool's markers, with the markers, and of each section that says that it is generated."""
    return [*_marked_blocks(file), *_noticed_sections(file)] if "<" in file.text else []


@lru_cache(maxsize=8)
def generated_rows(file: GuidanceFile) -> frozenset[int]:
    return frozenset(row for rows in generated_blocks(file) for row in rows)


def _has_a_cue(text: str) -> bool:
    return any(map(text.__contains__, CUES))


def _is_in_a_section(file: GuidanceFile, passage: Passage) -> bool:
    """Under a heading that is not the file's title."""
    return bool(passage.heading) and any(other.kind == "heading" for other in file.passages[: passage.heading])


def _is_a_warning_footer(file: GuidanceFile, passage: Passage, text: str) -> bool:
    """What stands last, under a rule, belongs to no section. A mere credit there is no notice."""
    is_footer = passage is file.passages[-1] and file.passages[passage.position - 1].kind == "break"
    return is_footer and re.search(f"{HANDS_OFF}|{OVERWRITTEN}", text) is not None


def _is_notice(text: str, name: str, *, is_comment: bool, needs_subject: bool = False) -> bool:
    """Whether `text` says that the file called `name`, in which it stands, is generated."""
    if _names_its_copy(text, name):
        return False
    if any(map(text.__contains__, INVITATIONS)) and not re.search(HANDS_OFF, text):
        return False
    if is_comment and not needs_subject:
        # A date alone says when it was written, not that it will be again.
        is_made = any(not re.match(DATED, text[made.end() :]) for made in re.finditer(MADE, text))
        return is_made or any(re.search(pattern, text) for pattern in (HANDS_OFF, OVERWRITTEN, RULERS_MARK))
    for sentence in filter(_has_a_cue, re.split(SENTENCE_END, text)):
        if _is_about_the_file(sentence) or (not needs_subject and _is_a_bare_notice(sentence)):
            return True
        needs_subject = needs_subject or _is_about_another_file(sentence, name)  # "Do not edit it" now means that one
    return False


def _names_its_copy(text: str, name: str) -> bool:
    """As "CLAUDE.md is generated from this file" does, anywhere but in CLAUDE.md."""
    return " from " in text and name not in text and re.search(FROM_HERE, text) is not None


def _name_of(file: GuidanceFile) -> str:
    return file.path.rpartition("/")[2].lower()


def _is_about_another_file(sentence: str, name: str) -> bool:
    other = re.search(r"`|\w/|\w\.\w", sentence)
    made = other and re.search(MADE, sentence)
    return bool(other and made and other.start() < made.start() and name not in sentence[: made.start()])


def _is_a_bare_notice(sentence: str) -> bool:
    """As "Generated from docs/" and "Do not edit by hand" are, which can be about nothing but their own file."""
    opening = re.sub(PREAMBLE, "", sentence)
    if made := re.match(MADE, opening):
        names_its_source = made[0].endswith((" from", "`", "/")) and not made[0].startswith(("maintained", "managed"))
        return names_its_source or bool(re.match(AFTER_MADE, opening[made.end() :]))
    order = re.match(HANDS_OFF, opening)
    return bool(order and re.match(AFTER_HANDS_OFF, opening[order.end() :]))


def _is_about_the_file(sentence: str) -> bool:
    subject = re.search(THIS_FILE, sentence)
    if not subject:
        return False
    if not subject[0].startswith(("this", "these")):  # other languages order their words in other ways
        return bool(re.search(MADE, sentence) or re.search(HANDS_OFF, sentence)) and not re.search(DESCRIBES, sentence)
    before, after = sentence[: subject.start()], sentence[subject.end() :]
    if any(order.end() == len(before) - 1 for order in re.finditer(HANDS_OFF, before)):
        return bool(re.match(AFTER_HANDS_OFF, after))
    said = re.sub(LINKING, "", after)
    return any(re.match(pattern, said) for pattern in (MADE, OVERWRITTEN, HANDS_OFF))


@lru_cache(maxsize=8)
def _marked_blocks(file: GuidanceFile) -> list[range]:
    blocks: list[range] = []
    opened: list[int] = []
    named: dict[str, int] = {}  # the row of the last comment that opens with each word
    for row, comment in _comments(file):
        words = words_of(comment)
        if not words or not NOT_A_TOOLS.isdisjoint(words[:4]):
            continue
        if comment.startswith("/") and words[0] in named:
            blocks.append(range(named.pop(words[0]), row + 1))
        elif opened and not CLOSES.isdisjoint(words) and OPENS.isdisjoint(words):
            blocks.append(range(opened.pop(), row + 1))
        elif not OPENS.isdisjoint(words):
            opened.append(row)
        named[words[0]] = row
    for tag in (tag for tag in TOOLS_TAGS if f"</{tag}>" in file.text):
        rows = [row for row, line in enumerate(file.lines) if line.startswith((f"<{tag}", f"</{tag}>"))]
        if rows:
            blocks.append(range(rows[0], rows[-1] + 1))
    return blocks


def _comments(file: GuidanceFile) -> Iterator[tuple[int, str]]:
    """The row and the opening words of each HTML comment."""
    for passage in file.passages if "<!--" in file.text else ():
        for row in passage.rows if passage.kind != "code" and "<!--" in passage.text else ():
            for comment in re.findall(r"(?<!`)<!--((?:(?!-->).){0,200})", file.lines[row]):
                yield row, comment.strip()


def _noticed_sections(file: GuidanceFile) -> Iterator[range]:
    for comment in (passage for passage in file.passages if passage.is_comment):
        text = comment.text[:LONGEST_NOTICE].lower()
        if "agentlint" in text or not _has_a_cue(text) or _names_its_copy(text, _name_of(file)):
            continue
        if not re.search(rf"(?:{GENERATED})(?!{DATED})|{HANDS_OFF}", text):
            continue
        is_marked = any(comment.line - 1 in rows for rows in _marked_blocks(file))
        if not is_marked and comment.line != says_it_is_generated(file):
            yield range(comment.line - 1, _end_of_section(file, comment))


def _end_of_section(file: GuidanceFile, comment: Passage) -> int:
    """A comment is about the heading that follows it, or else about the rest of its own section."""
    following = file.passages[comment.position + 1 :]
    if following and following[0].kind == "heading":
        last = outline_of(file).governed(following[0]).stop - 1
        following = following[: last - comment.position]
    else:
        end = next((index for index, passage in enumerate(following) if passage.kind == "heading"), len(following))
        following = following[:end]
    end_line = comment.end_line
    for passage in following:
        if passage.text.startswith(LEARNED_START):
            break
        end_line = passage.end_line
    return end_line
