"""LibreOffice Writer: tasks that are scored on the saved document."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any

from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, find, keys, repeat
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats.documents import TABLE_TASTES, Block, document, to_bytes
from agentlint.gym_env.desktop.programs.formats.printouts import SamePrintout
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

NAME = "report.docx"


def writer(name: str) -> NativeApp:
    return NativeApp(["lowriter", name])


def report(random: Random, heading_style: str | None = "Heading 1") -> tuple[str, list[str], list[Block]]:
    """A project's name, its report's headings, and the report: a title, and a paragraph under each heading."""
    project, topics = random.choice(PROJECTS), random.sample(records.TOPICS[:-1], 4)
    lines = records.sentences(random, project, 12)
    blocks: list[Block] = [("Title", f"{project} status report")]
    for index, topic in enumerate(topics):
        blocks += [(heading_style, topic) if heading_style else topic, " ".join(lines[3 * index : 3 * index + 3])]
    return project, topics, blocks


def task(instruction: str, blocks: Sequence[Block], model: Any, solution: Sequence[Action], *free: str) -> Task:
    reward = Saved({NAME: to_bytes(model)}, ignore=[f"{NAME}:{pattern}" for pattern in free])
    state = {"files": {NAME: to_bytes(document(blocks))}}
    return Task(f"{instruction} Save the file.", writer(NAME), state, reward, [*solution, SAVE])


def apply_headings(random: Random) -> Task:
    _, topics, blocks = report(random, None)
    level = random.randint(1, 2)
    model = document([(f"Heading {level}", block) if block in topics else block for block in blocks])
    solution = [step for number in (1, 2, 2, 2) for step in (*repeat("ctrl+down", number), press(f"ctrl+{level}"))]
    return task(
        f"The four section titles are plain text. Give them the Heading {level} style.", blocks, model, solution
    )


def replace_name(random: Random) -> Task:
    old, _, blocks = report(random)
    new = random.choice([project for project in PROJECTS if project != old])
    blocks += [f"Questions about {old} go to {old}field Consulting, who have run {old} from the start."]

    def renamed(text: Any) -> str:
        return re.sub(rf"\b{old}\b", new, text)

    model = document(
        [(block[0], renamed(block[1])) if isinstance(block, tuple) else renamed(block) for block in blocks]
    )
    instruction = f"Project {old} is now called {new}. Change its name throughout, but not that of the firm {old}field."
    solution = [press("ctrl+h"), write(old), *keys("alt+d alt+p"), write(new), *keys("alt+l esc esc")]
    return task(instruction, blocks, model, solution)


def emphasise(random: Random) -> Task:
    _, _, blocks = report(random)
    deadline = f"{random.randint(2, 28)} {random.choice(records.MONTHS)}"
    looks = {"bold": "ctrl+b", "italic": "ctrl+i", "underline": "ctrl+u"}
    first, second = random.sample(sorted(looks), 2)
    person = records.people(random, 1)[0]
    parts = ["Send your comments to ", person, " by ", deadline, " at the latest."]
    model = document(blocks)
    runs = list(map(model.add_paragraph().add_run, parts))
    setattr(runs[1], first, True)
    setattr(runs[3], second, True)
    said = {"bold": "in bold", "italic": "in italics", "underline": "underlined"}
    instruction = f"In the last sentence, I want the person's name {said[first]} and the date {said[second]}."
    solution = [*find(person), press(looks[first]), *find(deadline), press(looks[second])]
    return task(instruction, [*blocks, "".join(parts)], model, solution)


def make_list(random: Random) -> Task:
    _, _, blocks = report(random)
    actions = random.sample(records.ACTIONS, random.randint(3, 6))
    kind, style, chord = random.choice([("bulleted", "List Bullet", "shift+f12"), ("numbered", "List Number", "f12")])
    head, end = [*blocks[:5], ("Heading 1", "Next steps")], "We will meet again in two weeks."
    model = document([*head, *((style, action) for action in actions), end])
    solution = [*find(actions[0]), press("home"), *repeat("shift+down", len(actions) - 1), *keys(f"shift+end {chord}")]
    instruction = f"Turn the {len(actions)} things to do under Next steps into a {kind} list."
    return task(instruction, [*head, *actions, end], model, solution)


def insert_table(random: Random) -> Task:
    _, _, blocks = report(random)
    rows: records.Table = [
        ["Region", "Shops"],
        *([region, random.randint(3, 60)] for region in random.sample(records.REGIONS, 3)),
    ]
    blocks = [*blocks[:5], "Our shops are spread as follows."]
    listed = ", ".join(f"{region} has {shops}" for region, shops in rows[1:])
    instruction = (
        f"At the end, add a table with the columns Region and Shops, and a row for each of these, in order: {listed}."
    )
    typed = "\t".join(str(cell) for row in rows for cell in row)
    solution = [*keys("ctrl+end enter ctrl+f12 enter"), write(typed)]
    styled = [f"blocks.{len(blocks)}.{taste}" for taste in TABLE_TASTES]
    return task(instruction, blocks, document([*blocks, rows]), solution, *styled)


def update_table(random: Random) -> Task:
    heading, *rows = records.purchases(random, 6)
    dropped, changed = random.sample(range(len(rows)), 2)
    quantity = rows[changed][1] + random.randint(1, 9)
    updated = [[row[0], quantity if index == changed else row[1], row[2]] for index, row in enumerate(rows)]
    del updated[dropped]
    head, end = [("Title", f"Order for {random.choice(records.CUSTOMERS)}")], "Prices are without tax."
    instruction = (
        f'In the table, change the quantity for "{rows[changed][0]}" to {quantity}, and remove the row for '
        f'"{rows[dropped][0]}".'
    )
    solution = [
        *find(rows[changed][0]),
        *keys("tab home shift+end"),
        write(str(quantity)),
        *find(rows[dropped][0]),
        *keys("alt+a d r"),
    ]
    return task(instruction, [*head, [heading, *rows], end], document([*head, [heading, *updated], end]), solution)


def number_pages(random: Random) -> Task:
    project, _, blocks = report(random)
    model, header = document(blocks), f"{project} {random.choice(['draft', 'confidential', 'internal copy'])}"
    section = model.sections[0]
    section.header.paragraphs[0].text = header
    section.header_distance = section.footer_distance = section.top_margin
    (field := OxmlElement("w:instrText")).text = "PAGE"
    section.footer.paragraphs[0].add_run()._r.append(field)
    instruction = f'Put "{header}" in the header of every page, and just the page number in the footer.'
    solution = [*keys("alt+i a a enter"), write(header), *keys("alt+i a r enter alt+i p enter")]
    return task(instruction, blocks, model, solution)


def turn_page(random: Random) -> Task:
    _, topics, blocks = report(random)
    model, index = document(blocks), random.randint(1, 3)
    section = model.sections[0]
    section.orientation, section.page_width, section.page_height = (
        WD_ORIENT.LANDSCAPE,
        section.page_height,
        section.page_width,
    )
    model.paragraphs[1 + 2 * index].paragraph_format.page_break_before = True
    instruction = f"Turn the whole document to landscape, and make the {topics[index]} section start on a new page."
    solution = [
        *repeat("ctrl+down", 1 + 2 * index),
        *keys("ctrl+enter alt+shift+p"),
        click_at(366, 100),
        click_at(400, 296),
        press("enter"),
    ]
    return task(instruction, blocks, model, solution)


def reorder_sections(random: Random) -> Task:
    _, topics, blocks = report(random)
    moved, dropped = random.sample([1, 2], 2)
    sections = [blocks[start : start + 2] for start in range(1, len(blocks), 2)]
    model = document([blocks[0], *sections[moved], *sections[0], *sections[3]])
    instruction = (
        f"Delete the {topics[dropped]} section, heading and all, and move {topics[moved]} up to be the first section."
    )
    solution = [
        *repeat("ctrl+down", 1 + 2 * dropped),
        *repeat("ctrl+shift+down", 2),
        *keys("shift+right delete ctrl+home"),
    ]
    solution += [*repeat("ctrl+down", 3), *repeat("ctrl+shift+down", 2), *repeat("ctrl+alt+up", 2)]
    return task(instruction, blocks, model, solution, "*.follows_a_blank_line")


def add_comment(random: Random) -> Task:
    _, topics, blocks = report(random)
    index, model = random.randrange(len(topics)), document(blocks)
    remark = random.choice(["Please check these figures.", "Is this still true?", "Ask finance before we send this."])
    model.add_comment(model.paragraphs[2 + 2 * index].runs, remark, author="")._comment_elm.attrib.pop(qn("w:date"))
    instruction = f'Attach the comment "{remark}" to the paragraph under the {topics[index]} heading.'
    solution = [*repeat("ctrl+down", 2 + 2 * index), press("ctrl+alt+c"), write(remark), press("esc")]
    return task(instruction, blocks, model, solution)


def export_pdf(random: Random) -> Task:
    project, _, blocks = report(random)
    name = f"{project.lower()}-{random.choice(['final', 'for-review', 'print'])}.pdf"
    start = to_bytes(document(blocks))
    state, reward = {"files": {NAME: start}}, Saved(judges={name: SamePrintout(start)})
    solution = [click_at(161, 44), write(f"{name}\n")]
    instruction = f"Export this report as a PDF named {name}, in the report's own folder."
    return Task(instruction, writer(NAME), state, reward, solution)


def lay_out_notice(random: Random) -> Task:
    project, size = random.choice(PROJECTS), random.choice([18, 20, 24])
    lines, actions = records.sentences(random, project, 4), random.sample(records.ACTIONS, 4)
    title, person = f"Notice to the {project} team", records.people(random, 1)[0]
    opening, draft = " ".join(lines), "Draft, not for circulation."
    blocks = [title, draft, "Where we stand", opening, "What to do", *actions]
    model = document([title, ("Heading 2", blocks[2]), opening, ("Heading 2", blocks[4])])
    for action in actions:
        model.add_paragraph(action, "List Number")
    signature = model.add_paragraph(person)
    signature.alignment, signature.runs[0].italic = WD_ALIGN_PARAGRAPH.RIGHT, True
    top, _, body, *_ = model.paragraphs
    top.alignment, top.runs[0].bold, top.runs[0].font.size = WD_ALIGN_PARAGRAPH.CENTER, True, Pt(size)
    body.alignment, body.paragraph_format.line_spacing = WD_ALIGN_PARAGRAPH.JUSTIFY, 1.5
    instruction = (
        f"Get this notice ready to print. Centre the first line and make it bold, at {size} points. Delete the line "
        'that calls it a draft. Give "Where we stand" and "What to do" the Heading 2 style. Justify the long paragraph '
        "and set its line spacing to 1.5. Make the four things to do a numbered list. Below the list, and not as part "
        f'of it, add the line "{person}" in italics, aligned right.'
    )
    solution = [*keys("ctrl+end enter ctrl+r ctrl+i"), write(person), *find(draft), *keys("delete delete")]
    solution += [*find(title), *keys("ctrl+e ctrl+b"), *repeat("ctrl+]", (size - 12) // 2)]
    solution += [
        *find(blocks[2]),
        *keys("ctrl+2 home ctrl+down ctrl+j alt+o s down down enter"),
        *find(blocks[4]),
        press("ctrl+2"),
    ]
    solution += [*find(actions[0]), press("home"), *repeat("shift+down", 3), *keys("shift+end f12")]
    return task(instruction, blocks, model, solution, f"blocks.{len(model.paragraphs) - 1}.*.follows_a_blank_line")


TEMPLATES = (
    apply_headings,
    replace_name,
    emphasise,
    make_list,
    insert_table,
    update_table,
    number_pages,
    turn_page,
    reorder_sections,
    add_comment,
    export_pdf,
    lay_out_notice,
)
