"""Scenarios in two documents, one to read and one to edit: in the mock editor, or in LibreOffice Writer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from agentlint.factory.scenarios.draft import Draft, asking, saving
from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import ME, PROJECTS, day
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, find, switch_to
from agentlint.gym_env.desktop.script import click, write
from agentlint.gym_env.desktop.tasks import SAMPLES
from agentlint.gym_env.wording import Voice

_CITIES = ("Busan", "Lisbon", "Oslo", "Quito", "Nairobi", "Osaka", "Dublin")


@dataclass(frozen=True)
class TextWork:
    """Words to replace in the first of two documents, or a question about them."""

    text: str
    documents: Mapping[str, list[str]]  # paragraphs, by title
    replacements: Mapping[str, str] = field(default_factory=dict)
    answer: str = ""
    rivals: Sequence[str] = ()


def replaced(paragraphs: Sequence[str], replacements: Mapping[str, str]) -> list[str]:
    return [reduce(lambda text, pair: text.replace(*pair), replacements.items(), each) for each in paragraphs]


def gaps(voice: Voice) -> TextWork:
    random, project = voice.random, voice.random.choice(PROJECTS)
    columns = random.sample(records.TOPICS[:-1], 4), random.sample(_CITIES, 4), records.people(random, 4)
    sessions = list(zip(*columns, random.sample(range(12, 90), 4), strict=True))
    topic, city, host, seats = random.choice(sessions)
    invitation = [f"You are invited to the {topic} workshop.", "We meet in [city], where [host] will welcome you."]
    invitation += ["There is room for [seats] people, so please answer soon."]
    schedule = ["The {} workshop is in {}. {} hosts it, and it has {} seats.".format(*each) for each in sessions]
    titles = {"a": f"{project} invitation", "b": f"{project} schedule"}
    text = voice.say(
        '"{a}" still has three gaps in square brackets. Replace them with the details in "{b}"|'
        'Finish "{a}": put the right facts from "{b}" in place of the bracketed words',
        '"{a}" 문서의 대괄호 빈칸 세 곳을 "{b}" 문서에서 찾은 내용으로 바꿔 주세요',
        **titles,
    )
    documents = {titles["a"]: invitation, titles["b"]: schedule}
    return TextWork(text, documents, {"[city]": city, "[host]": host, "[seats]": str(seats)})


def correct(voice: Voice) -> TextWork:
    random, project = voice.random, voice.random.choice(PROJECTS)
    is_place = random.random() < 0.5
    old, refused, new = random.sample(_CITIES if is_place else records.MONTHS, 3)
    plan = [f"The {project} launch takes place in {old}.", f"Everyone should keep their diary free for {old}."]
    winner, loser = random.sample(records.FIRST_NAMES, 2)
    proposals = random.sample([f"{winner} proposed {new}.", f"{loser} proposed {refused}."], 2)
    minutes = [f"The launch cannot be in {old} after all.", *proposals, f"The meeting agreed with {winner}."]
    titles = {"a": f"{project} launch plan", "b": f"{project} minutes"}
    text = voice.say(
        'The {w} of the launch has changed; see "{b}". Correct it wherever "{a}" names it|'
        'Update every mention of the {w} in "{a}" to what was decided in "{b}"',
        '"{b}" 문서에서 결정된 대로 "{a}" 문서에 나오는 {w} 이름을 모두 고쳐 주세요',
        w=voice.say(*(("city", "도시") if is_place else ("month", "달"))),
        **titles,
    )
    return TextWork(text, {titles["a"]: plan, titles["b"]: minutes}, {old: new})


def ask(voice: Voice) -> TextWork:
    random, project = voice.random, voice.random.choice(PROJECTS)
    actions, people, cities = random.sample(records.ACTIONS, 5), records.people(random, 5), random.sample(_CITIES, 5)
    duties = sorted(f"{action}: {person} will see to it." for action, person in zip(actions, people, strict=True))
    offices = sorted(f"{person} works from {city}." for person, city in zip(people, cities, strict=True))
    titles = {"a": f"{project} duties", "b": f"{project} staff"}
    text = voice.say(
        'Going by "{a}" and "{b}", in which city is the person who has to {d}?',
        '"{a}" 문서와 "{b}" 문서를 보면 "{d}" 담당자는 어느 도시에서 일하나요?',
        d=actions[0].lower(),
        **titles,
    )
    return TextWork(text, {titles["a"]: duties, titles["b"]: offices}, answer=cities[0], rivals=cities[1:])


def in_documents(work: TextWork, voice: Voice) -> Draft:
    state, (target, source) = SAMPLES["documents"](voice.random), work.documents
    usual = {"owner": ME, "modified": day(0), "folder": "Plans"}
    for key, (title, body) in zip(("target", "source"), work.documents.items(), strict=True):
        state["documents"][key] = {"title": title, **usual, "shared": {}, "body": body}
    script = [click(target), click("All documents"), click(source)]
    if work.answer:
        return Draft(asking(voice, work.text), "documents", state, script, {"answer": work.answer}, work.rivals)
    script += [click("All documents"), click(target)]
    for old, new in work.replacements.items():
        script += [click("Find and replace"), write(f"{old}\t{new}"), click("Replace all")]
    goal = {"changes": {"documents.target.body": replaced(work.documents[target], work.replacements)}}
    return Draft(voice.request(work.text), "documents", state, script, {"goal": goal})


def retyping_in_writer(paragraphs: Sequence[str], replacements: Mapping[str, str]) -> list[Action]:
    places = [(old, new) for old, new in replacements.items() for _ in range(" ".join(paragraphs).count(old))]
    return [*(step for old, new in places for step in (*find(old), write(new))), SAVE]


def in_writer(work: TextWork, voice: Voice) -> Draft:
    files = {f"{title}.docx": paragraphs for title, paragraphs in work.documents.items()}
    app, state, target = [{"command": ["lowriter", name]} for name in files], {"files": files}, next(iter(files))
    if work.answer:
        return Draft(
            asking(voice, work.text), app, state, [switch_to(1)], {"answer": work.answer, "saved": {}}, work.rivals
        )
    script = [switch_to(1), switch_to(0), *retyping_in_writer(files[target], work.replacements)]
    saved = {"files": {target: replaced(files[target], work.replacements)}}
    return Draft(saving(voice, work.text), app, state, script, {"saved": saved})


WORKS = {f"text.{draw.__name__}": draw for draw in (gaps, correct, ask)}
