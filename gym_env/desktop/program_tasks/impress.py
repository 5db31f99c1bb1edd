"""LibreOffice Impress: tasks that are scored on the saved presentation."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from random import Random
from typing import Any

from PIL import Image, ImageDraw

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, keys, repeat
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats.presentations import TASTES, Slide, presentation, runs, to_bytes
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

NAME = "talk.pptx"
EDIT_TITLE, EDIT_BODY, LEAVE = [click_at(530, 210)], [click_at(350, 287)], keys("esc esc")


def impress(name: str) -> NativeApp:
    return NativeApp(["loimpress", name])


def deck(random: Random) -> list[Slide]:
    topics = random.sample(records.TOPICS[:-1], random.randint(5, 6))
    lines = records.sentences(random, random.choice(PROJECTS), 2 * len(topics))
    return [Slide(topic, lines[2 * index : 2 * index + 2]) for index, topic in enumerate(topics)]


def go_to(index: int) -> list[Action]:
    """From the first slide."""
    return repeat("pagedown", index)


def task(instruction: str, slides: Sequence[Slide], model: Any, solution: Sequence[Action], *free: str) -> Task:
    reward = Saved({NAME: to_bytes(model)}, ignore=[f"{NAME}:{pattern}" for pattern in free])
    state = {"files": {NAME: to_bytes(presentation(slides))}}
    return Task(f"{instruction} Save the file.", impress(NAME), state, reward, [*solution, SAVE])


def changed(slides: Sequence[Slide], index: int, **changes: Any) -> list[Slide]:
    return [replace(slide, **changes) if number == index else slide for number, slide in enumerate(slides)]


def new_slide(number: int) -> list[str]:
    """What is free on a slide that the agent lays out."""
    return [f"slides.{number}.*.{fact}" for fact in TASTES]


def retitle(random: Random) -> Task:
    slides = deck(random)
    index, title = (
        random.randrange(1, len(slides)),
        random.choice(["Open questions", "What we learned", "Lessons so far"]),
    )
    solution = [*go_to(index), *EDIT_TITLE, press("ctrl+a"), write(title), *LEAVE]
    instruction = f'Change the title of the {slides[index].title} slide to "{title}".'
    return task(instruction, slides, presentation(changed(slides, index, title=title)), solution)


def add_slide(random: Random) -> Task:
    slides, added = deck(random), Slide("Next steps", random.sample(records.ACTIONS, 3))
    index = random.randrange(len(slides))
    model = presentation([*slides[: index + 1], added, *slides[index + 1 :]])
    points = ", ".join(f'"{point}"' for point in added.points)
    instruction = (
        f'After the {slides[index].title} slide, add one titled "{added.title}" with three bullet points: {points}.'
    )
    solution = [
        *go_to(index),
        press("ctrl+m"),
        *EDIT_TITLE,
        write(added.title),
        *LEAVE,
        *EDIT_BODY,
        write("\n".join(added.points)),
        *LEAVE,
    ]
    return task(instruction, slides, model, solution, *new_slide(index + 2))


def trim_deck(random: Random) -> Task:
    slides = deck(random)
    hidden, deleted = sorted(random.sample(range(len(slides)), 2))
    kept = [slide for slide in changed(slides, hidden, hidden=True) if slide is not slides[deleted]]
    instruction = (
        f"The talk is too long. Delete the {slides[deleted].title} slide, and hide the {slides[hidden].title} slide so "
        "that it stays in the file but is skipped in the show."
    )
    solution = [*go_to(hidden), *keys("alt+l h"), *go_to(deleted - hidden), *keys("alt+l d")]
    return task(instruction, slides, presentation(kept), solution)


def move_slide(random: Random) -> Task:
    slides = deck(random)
    index, to_end = random.randrange(1, len(slides) - 1), random.random() < 0.5
    rest = [slide for slide in slides if slide is not slides[index]]
    model = presentation([*rest, slides[index]] if to_end else [slides[index], *rest])
    instruction = f"Move the {slides[index].title} slide so that it comes {'last' if to_end else 'first'}."
    return task(instruction, slides, model, [*go_to(index), press("alt+shift+end" if to_end else "alt+shift+home")])


def add_notes(random: Random) -> Task:
    slides = deck(random)
    index = random.randrange(len(slides))
    notes = f"{random.choice(['Thank', 'Hand over to', 'Take questions with'])} {records.people(random, 1)[0]} here."
    instruction = f'Add the speaker note "{notes}" to the {slides[index].title} slide.'
    solution = [*go_to(index), *keys("alt+v e"), click_at(480, 392), write(notes), *LEAVE]
    return task(instruction, slides, presentation(changed(slides, index, notes=notes)), solution)


def style_titles(random: Random) -> Task:
    slides = deck(random)[: random.randint(4, 5)]
    look, chord = random.choice([("bold", "ctrl+b"), ("italic", "ctrl+i")])
    model = presentation(slides)
    for slide in list(model.slides)[1:]:
        for run in runs(slide.shapes.title):
            setattr(run.font, look, True)
    one = [press("pagedown"), *EDIT_TITLE, *keys(f"ctrl+a {chord}"), *LEAVE]
    return task(f"Make the title {look} on every slide but the first.", slides, model, one * (len(slides) - 1))


def logo(random: Random) -> bytes:
    picture = Image.new("RGB", (random.randrange(120, 240), random.randrange(80, 120)), "white")
    ImageDraw.Draw(picture).ellipse((0, 0, *picture.size), tuple(random.choices(range(200), k=3)))
    picture.save(stream := BytesIO(), "PNG")
    return stream.getvalue()


def insert_picture(random: Random) -> Task:
    slides = deck(random)
    pictures = {f"{project.lower()}-logo.png": logo(random) for project in random.sample(PROJECTS, 3)}
    name, index, model = random.choice(list(pictures)), random.randrange(len(slides)), presentation(slides)
    model.slides[index].shapes.add_picture(BytesIO(pictures[name]), 0, 0)
    instruction = f"Put the picture {name} from the home folder anywhere on the {slides[index].title} slide."
    solution = [*go_to(index), *keys("alt+i enter"), write(f"~/{name}"), press("enter")]
    made = task(instruction, slides, model, solution, f"slides.{index + 1}.picture*.place")
    return replace(made, state={"files": {NAME: to_bytes(presentation(slides)), **pictures}})


def add_agenda(random: Random) -> Task:
    slides = deck(random)
    agenda = Slide(random.choice(["Agenda", "Overview", "Today"]), [slide.title for slide in slides])
    instruction = (
        f'Start the talk with a new slide titled "{agenda.title}", which has the title of each of the other slides as '
        "a bullet point, in their order."
    )
    solution = [
        press("ctrl+m"),
        *EDIT_TITLE,
        write(agenda.title),
        *LEAVE,
        *EDIT_BODY,
        write("\n".join(agenda.points)),
        *LEAVE,
    ]
    return task(
        instruction,
        slides,
        presentation([agenda, *slides]),
        [*solution, press("alt+shift+home")],
        *new_slide(1),
    )


TEMPLATES = (retitle, add_slide, trim_deck, move_slide, add_notes, style_titles, insert_picture, add_agenda)
