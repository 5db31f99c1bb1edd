"""Groups the sections that leave a file into pages, so that neighbours share one."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from agentlint.lint.slim.leaving import Leaving
from agentlint.lint.slim.sections import Choices, headings_over, sections_of, topic_of
from agentlint.plugin.guidance import GuidanceFile, Passage

# In tokens.
SMALL_PAGE = 130
FULL_PAGE = 1_200
LARGEST_TOPIC = 5_000
MOST_TOPICS = 3


class Topic(NamedTuple):
    """The sections that leave from under one heading."""

    heading: Passage
    leaving: list[Leaving]

    @property
    def tokens(self) -> int:
        return sum(one.section.tokens for one in self.leaving)


class Group(NamedTuple):
    """What goes on one page."""

    topics: list[Topic]
    name: str = ""  # these two if they were chosen
    when: str = ""

    @property
    def leaving(self) -> list[Leaving]:
        return [one for topic in self.topics for one in topic.leaving]

    @property
    def tokens(self) -> int:
        return sum(topic.tokens for topic in self.topics)


def grouped(
    file: GuidanceFile, leaving: list[Leaving], choices: Choices, stands_alone: Callable[[Topic], bool]
) -> list[Group]:
    named: dict[str, list[Leaving]] = {}
    for one in leaving:
        choice = choices.get(one.section.id)
        named.setdefault(choice.page if choice else "", []).append(one)
    groups: list[Group] = []
    whole = {one.section for one in leaving if one.is_whole}
    divided = {topic_of(file, section) for section in sections_of(file) if section not in whole}
    may_grow = False
    for topic in _topics(file, named.pop("", []), 0):
        is_alone = stands_alone(topic)
        if may_grow and not is_alone and fits(groups[-1], topic) and _are_neighbours(file, groups[-1], topic, divided):
            groups[-1].topics.append(topic)
        else:
            groups.append(Group([topic]))
            may_grow = not is_alone
    for name, members in named.items():
        when = next(filter(None, (choices[one.section.id].when for one in members)), "")
        groups.append(Group(list(_topics(file, members, 0)), name, when))
    return sorted(groups, key=lambda group: group.topics[0].heading.position)


def _topics(file: GuidanceFile, leaving: list[Leaving], depth: int) -> Iterator[Topic]:
    for heading, run in groupby(leaving, key=lambda one: headings_over(file, one.section)[: depth + 1][-1]):
        topic = Topic(heading, list(run))
        if len(topic.leaving) == 1:  # its own heading says more than one that it shares with what stays
            yield Topic(headings_over(file, topic.leaving[0].section)[-1], topic.leaving)
        elif topic.tokens > LARGEST_TOPIC:
            yield from _topics(file, topic.leaving, depth + 1)
        else:
            yield topic


def fits(group: Group, topic: Topic) -> bool:
    is_either_small = min(group.tokens, topic.tokens) < SMALL_PAGE
    return is_either_small and group.tokens + topic.tokens <= FULL_PAGE and len(group.topics) < MOST_TOPICS


def _are_neighbours(file: GuidanceFile, group: Group, topic: Topic, divided: set[int]) -> bool:
    """Whether both are under one heading, or no text stays between them or under the headings of either."""
    last, first = group.leaving[-1].section, topic.leaving[0].section
    topics = {topic_of(file, last), topic_of(file, first)}
    between = file.passages[last.body[-1].position + 1 : first.passages[0].position]
    are_adjacent = all(passage.kind in ("heading", "break") or passage.is_comment for passage in between)
    return len(topics) == 1 or (are_adjacent and divided.isdisjoint(topics))
