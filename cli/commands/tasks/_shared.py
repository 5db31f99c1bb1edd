"""What the factory's commands have in common."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.harness.executor import Executor

paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))


def require_factory() -> None:
    require_extra("harness", "gymnasium", "PIL", "loky", "tomli_w", "tqdm")


def executor_for(workers: int | None, ray_address: str | None) -> Executor:
    from agentlint.harness.executor import Executor

    return Executor(workers or 1, ray_address=ray_address)
