"""The built-in tasks. Each seed invents the archive of a survey of islands, so no answer can be known or learnt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from agentlint.gym_env.research.task import ResearchTask, as_yaml, parse_task
from agentlint.gym_env.research.templates import Draft, Fact, objective, open_ended

STATIONS = 12
STARTS = "Bar Cor Dun El Fen Gal Hal Ism Jor Kel Lum Mor Nor Os Pel Quin Ros Sel Tor Ul Var Wen Yar Zel".split()
ENDS = "ath berg by dale ek ey ford holm is lin mere ness ock ra sund vik".split()
SUBJECTS = "tides fog seabirds lichens currents ice whales lightning plankton dunes seals magnetism".split()


@dataclass(frozen=True)
class Station:
    """One invented research station, with all that the archive says of it."""

    name: str
    island: str
    keeper: str
    town: str  # where the keeper was born
    vessel: str
    subject: str
    opened: int
    height: int
    length: int  # of the vessel
    old_channel: int
    channel: int
    beds: int

    def fact(self, about: str) -> Fact:
        station, keeper, vessel = f"stations/{self.name}.md", f"people/{self.keeper}.md", f"vessels/{self.vessel}.md"
        sentence, source, answer = {
            "opened": (f"{self.name} Station opened in {self.opened}.", station, self.opened),
            "height": (f"{self.name} Station stands {self.height} metres above the sea.", station, self.height),
            "subject": (f"{self.name} Station studies {self.subject} on {self.island}.", station, self.name),
            "keeper": (f"The keeper of {self.name} Station is {self.keeper}.", station, self.keeper),
            "vessel": (f"Supplies reach {self.name} Station on the {self.vessel}.", station, self.vessel),
            "town": (f"{self.keeper} was born in {self.town}.", keeper, self.town),
            "length": (f"The {self.vessel} is {self.length} metres long.", vessel, self.length),
            "channel": (f"{self.name} Station now uses radio channel {self.channel}.", "notices.md", self.channel),
            "beds": (f"{self.name} 관측소의 숙소에는 침대가 {self.beds}개 있다.", "숙소.md", self.beds),
        }[about]
        return Fact(sentence, source, (str(answer),))

    def text(self, *abouts: str) -> str:
        return " ".join(self.fact(about).sentence for about in abouts)


def _archive(stations: list[Station]) -> dict[str, str]:
    texts = {
        "notices.md": "# Notices\n\nThese replace what a station's own page says.",
        "숙소.md": "# 관측소 숙소 안내",
    }
    for one in stations:
        texts[f"stations/{one.name}.md"] = (
            f"# {one.name} Station\n\n{one.text('subject', 'opened')}\n\n## Site\n\n{one.text('height')}\n\n"
            f"## Running\n\n{one.text('keeper', 'vessel')}\n\n"
            f"## Radio\n\nThe station was given radio channel {one.old_channel}. Changes are given in the notices."
        )
        texts[f"people/{one.keeper}.md"] = f"# {one.keeper}\n\n{one.text('town')} Keepers serve for five years."
        texts[f"vessels/{one.vessel}.md"] = f"# The {one.vessel}\n\n{one.text('length')} She sails twice a month."
        texts["notices.md"] += f"\n\n## {one.name}\n\n{one.text('channel')}"
        texts["숙소.md"] += f"\n\n## {one.name}\n\n{one.text('beds')} 예약은 관리인이 받는다."
    return texts


def _stations(random: Random) -> list[Station]:
    names = iter(random.sample([start + end for start in STARTS for end in ENDS], 6 * STATIONS))
    numbers, years = iter(random.sample(range(11, 400), 5 * STATIONS)), random.sample(range(1880, 2020), STATIONS)
    return [
        Station(
            *(next(names), next(names), f"{next(names)} {next(names)}", next(names), next(names), subject, year),
            *(next(numbers), next(numbers), next(numbers), next(numbers), next(numbers)),
        )
        for subject, year in zip(SUBJECTS, years, strict=True)
    ]


def _ask(question: str, *abouts: str) -> Callable[[list[Station]], Draft]:
    return lambda chosen: objective(question.format(chosen[0]), list(map(chosen[0].fact, abouts)), chained=True)


def _heights(chosen: list[Station]) -> Draft:
    question = f"How high above the sea is each of these stations: {', '.join(one.name for one in chosen)}?"
    return objective(question, [station.fact("height") for station in chosen])


def _profile(chosen: list[Station]) -> Draft:
    facts = [chosen[0].fact(about) for about in ("subject", "opened", "keeper", "vessel", "channel")]
    return open_ended(f"Describe {chosen[0].name} Station for a newcomer: its work, history and running.", facts)


TEMPLATES: dict[str, Callable[[list[Station]], Draft]] = {
    "survey/look-up": _ask("When did {0.name} Station open?", "opened"),
    "survey/corrected": _ask("Which radio channel does {0.name} Station use today?", "channel"),
    "survey/korean": _ask("{0.name} 관측소 숙소의 침대는 몇 개입니까?", "beds"),
    "survey/two-steps": _ask("Who keeps {0.name} Station, and where were they born?", "keeper", "town"),
    "survey/three-steps": _ask(
        "Which station studies {0.subject}, which vessel supplies it, and how long is she?",
        "subject",
        "vessel",
        "length",
    ),
    "survey/several": _heights,
    "survey/profile": _profile,
}


def sample_task(name: str, random: Random) -> ResearchTask:
    stations = _stations(random)
    draft = TEMPLATES[name](random.sample(stations, 3))
    return replace(parse_task(as_yaml(draft.keys), name), template=name, texts=_archive(stations))
