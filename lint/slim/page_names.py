"""Names a page after its topics."""

import re

from agentlint.lint.slim.grouping import Group
from agentlint.lint.slim.sections import headings_over
from agentlint.lint.slim.titles import LONGEST_NAME, plain, slug
from agentlint.lint.slim.wording import subject_of
from agentlint.plugin.guidance import GuidanceFile


def title_for(group: Group) -> str:
    return ", ".join(dict.fromkeys(plain(topic.heading.text) for topic in group.topics))


def name_for(file: GuidanceFile, group: Group) -> str:
    """A file name without its ending."""
    by_size = sorted(group.topics, key=lambda topic: -topic.tokens)
    major = [topic for topic in group.topics if topic in by_size[:2] and topic.tokens * 3 > by_size[0].tokens]
    names = [
        slug(re.sub(r"(?<=.{3})(?:[(（].*| [-–—] .*)|(?<=.{12}): .*", "", subject_of(file, topic))) for topic in major
    ]
    both = ("-and-" if "".join(names).isascii() else "-").join(dict.fromkeys(filter(None, names)))
    return slug(group.name) or (both if len(both) <= LONGEST_NAME else names[major.index(by_size[0])]) or "notes"


def wider_names(file: GuidanceFile, group: Group) -> list[str]:
    """For when the name is taken: with the heading above, or with the file that it came from."""
    name, above = name_for(file, group), headings_over(file, group.leaving[0].section)
    folder, _, base = file.path.rpartition("/")
    source = folder.rpartition("/")[2] if base[:1].isupper() and folder[:1] not in ("", ".") else base.split(".")[0]
    firsts = (slug(one) for one in (*(plain(heading.text) for heading in above[:1]), source.split("-instr")[0]))
    return [f"{first}-{name}" for first in firsts if first and first not in name]
