"""The built-in tasks. Each module has `sample`, which makes its app's data, and `TEMPLATES`."""

from collections.abc import Callable
from random import Random

from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.desktop.task import Template
from agentlint.gym_env.desktop.tasks import board, calendar, chat, documents, editor, mail, paint, spreadsheet

_MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (mail, chat, documents, calendar, spreadsheet, board, paint, editor)
}
SAMPLES: dict[str, Callable[[Random], State]] = {app: module.sample for app, module in _MODULES.items()}
TEMPLATES: dict[str, Template] = {
    f"{app}/{template.__name__.replace('_', '-')}": template
    for app, module in _MODULES.items()
    for template in module.TEMPLATES
}
