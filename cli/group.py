"""A group whose commands are the modules of a package."""

import os
from importlib import import_module
from typing import Any

import click


class PackageGroup(click.Group):
    """Imports a command's module when it is asked for. `new_app.py` is `new-app`, and `import_.py` is `import`."""

    def __init__(self, *args: Any, package: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules().get(cmd_name)
        return import_module(f"{self._package}.{module}").command if module else None

    def _modules(self) -> dict[str, str]:
        names = os.listdir(import_module(self._package).__path__[0])  # pkgutil takes longer to import than this to run
        modules = filter(str.isidentifier, (name.removesuffix(".py") for name in names if not name.startswith("_")))
        return {module.rstrip("_").replace("_", "-"): module for module in modules}
