"""The built-in tasks in real programs. Each group is a module with `TEMPLATES`, which loads when it is asked for."""

import re
from importlib import import_module

from agentlint.gym_env.desktop.task import Template
from agentlint.plugin.extras import require_extra

GROUPS = (
    "calc",
    "writer",
    "impress",
    "files",
    "across",
)
_LIBRARIES = ("docx", "openpyxl", "pptx", "pypdf")


def templates(pattern: str = "*") -> dict[str, Template]:
    """By name, the templates of each group that `pattern` could match."""
    fixed = re.split(r"[*?\[]", pattern)[0]
    groups = [group for group in GROUPS if f"{group}/".startswith(fixed) or fixed.startswith(f"{group}/")]
    if groups:
        require_extra("desktop", *_LIBRARIES)
    return {
        f"{group}/{template.__name__.replace('_', '-')}": template
        for group in groups
        for template in import_module(f"{__name__}.{group}").TEMPLATES
    }
