"""Scenarios that carry facts between a described app and a real program beside it."""

from copy import deepcopy

from agentlint.factory.desktop.phrases import SampleTable
from agentlint.factory.scenarios.draft import Draft, goal_between, saving
from agentlint.factory.scenarios.sheets import filled_in, typing_in_calc
from agentlint.factory.scenarios.texts import replaced, retyping_in_writer
from agentlint.gym_env.desktop.program_tasks.steps import switch_to
from agentlint.gym_env.desktop.solver import Look, Operator, Script, find_solvable_app

_ROWS = 3


def _reading(table: SampleTable, fields: tuple[str, ...], titles: list[str]) -> Script:
    look = Look(table.collection.name, fields, tuple(titles))
    return [switch_to(1), *Operator(table.schema, table.state).look(look), switch_to(0)]


def _draft(
    table: SampleTable, text: str, program: str, files: dict[str, object], script: Script, saved: dict[str, object]
) -> Draft:
    app = [{"command": [program, *files]}, table.schema.name]
    untouched: dict[str, object] = {"page": goal_between(table.schema, table.state, table.state)}
    return Draft(text, app, {"files": files, "page": table.state}, script, {"saved": untouched | saved})


def enter(table: SampleTable) -> Draft:
    field, golden = table.field("number", "choice", editable=True), deepcopy(table.state)
    values = {table.title(): table.fresh(field) for _ in range(_ROWS)}
    for item in golden[table.collection.name].values():
        item[field.name] = values.get(item[table.collection.title], item[field.name])
    table.require(golden != table.state)
    english = "The workbook has a new {f} for some {items}. Enter them in {app}"
    english += "|Bring the {f} of the {items} in {app} into line with the workbook"
    text = table.say(
        english, "통합 문서에 적힌 대로 {app} 앱에서 {item} 항목의 {f}을 바꿔 주세요", f=field, app=table.schema.title
    )
    script = [switch_to(1), *find_solvable_app(table.schema).solution(table.state, golden)]
    book = {"Changes": [[table.title_field.label, field.label], *map(list, values.items())]}
    saved: dict[str, object] = {"page": goal_between(table.schema, table.state, golden)}
    return _draft(table, table.voice.request(text), "localc", {"changes.xlsx": book}, script, saved)


def report(table: SampleTable) -> Draft:
    field, titles = table.field("number"), [table.title() for _ in range(_ROWS)]
    edits = {f"B{row}": table.with_title(title)[0][field.name] for row, title in enumerate(titles, 2)}
    book = {"Report": [[table.title_field.label, field.label], *([title] for title in titles)]}
    english = "Fill in the {f} of each {item} in the workbook from {app}, as a number with no unit"
    korean = "통합 문서에 있는 {item} 항목의 {f}을 {app} 앱에서 찾아 단위 없이 숫자로 입력해 주세요"
    text = saving(table.voice, table.say(english, korean, f=field, app=table.schema.title))
    script = _reading(table, (field.name,), titles) + typing_in_calc(edits)
    return _draft(
        table, text, "localc", {"report.xlsx": book}, script, {"files": {"report.xlsx": filled_in(book, edits)}}
    )


def letter(table: SampleTable) -> Draft:
    fields, title = (table.field("choice"), table.field("choice", "text")), table.title()
    gaps = {f"[{field.label.lower()}]": table.with_title(title)[0][field.name] for field in fields}
    table.require(all(gaps.values()))
    paragraphs = [f"You asked about {title}.", *(f"{field.label}: [{field.label.lower()}]" for field in fields)]
    english = "Replace the two bracketed gaps in the memo with what {app} shows for that {item}"
    korean = "메모의 대괄호 빈칸 두 곳을 {app} 앱에 나오는 해당 {item} 항목의 값으로 바꿔 주세요"
    text = saving(table.voice, table.say(english, korean, app=table.schema.title))
    script = _reading(table, tuple(field.name for field in fields), [title]) + retyping_in_writer(paragraphs, gaps)
    return _draft(
        table, text, "lowriter", {"memo.docx": paragraphs}, script, {"files": {"memo.docx": replaced(paragraphs, gaps)}}
    )
