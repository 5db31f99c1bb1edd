"""The built-in tasks in real programs. Each group is a module with `TEMPLATES`, which loads when it is asked for."""

import re
from importlib import import_module
from importlib.util import find_spec

from agentlint.gym_env.desktop.task import Template
from agentlint.plugin.extras import require_extra

GROUPS = ("calc", "writer", "impress", "gimp", "inkscape", "blender", "files", "across")
_LIBRARIES = ("docx", "openpyxl", "pptx", "pypdf", "svgelements")


def are_available() -> bool:
    """Whether the libraries for their files are installed, as they are with the desktop extra."""
    return all(map(find_spec, _LIBRARIES))


def templates(pattern: str = "*") -> dict[str, Template]:
    """By name, the templates of each group that `pattern` could match."""
    groups = [group for group in GROUPS if _could_match(pattern, f"{group}/")]
    if groups:
        require_extra("desktop", *_LIBRARIES)
    return {
        f"{group}/{template.__name__.replace('_', '-')}": template
        for group in groups
        for template in import_module(f"{__name__}.{group}").TEMPLATES
    }


def _could_match(pattern: str, prefix: str) -> bool:
    fixed = re.split(r"[*?\[]", pattern)[0]
    return fixed.startswith(prefix) or (fixed != pattern and prefix.startswith(fixed))
