"""Tells guidance that a repository ships to others from the guidance of its own agents."""

import re

from agentlint.lint.repo.manifests import DEPENDENCY_MANIFESTS
from agentlint.lint.repo.repository import upwards
from agentlint.lint.slim.draft import Draft
from agentlint.plugin.guidance import GuidanceFile

IN_A_TEMPLATE = r"(?:[^./][^/]*/)*?templates?/(?=[^/]+/)"


def why_shipped(draft: Draft, file: GuidanceFile) -> str:
    """As words to follow its path; or nothing, as for any file that was named."""
    if draft.targets.names(file.path):
        return ""
    if template := re.match(IN_A_TEMPLATE, file.path):
        return f"is in {template[0]}, which the project may hand to its users; name it to slim it"
    is_in_the_open = file.kind == "skill" and not re.search(r"(?:^|/)\.[\w-]+/", file.path)
    for folder in upwards(file.path)[2:-1] if is_in_the_open else ():
        is_a_package = any(draft.repository.has_file(f"{folder}/{name}") for name in DEPENDENCY_MANIFESTS)
        if is_a_package and not draft.repository.has_folder(f"{folder}/.claude-plugin"):
            return f"ships with {folder}/, whose code may load it alone; name it to slim it"
    return ""
