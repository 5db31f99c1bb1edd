"""What a server offers of one environment. All that names a file or a program is fixed here, before any client."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import gymnasium

from agentlint.gym_env.forking import Checkpoint
from agentlint.gym_env.registration import SHORT_NAMES
from agentlint.harness.tasks import open_task_set
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import TaskEntry

MOST_CHECKPOINTS = 4096


class Offer:
    """An environment with its settings and its tasks, and the checkpoints that its sessions share."""

    def __init__(self, name: str, sources: Sequence[str] = (), options: Mapping[str, Any] | None = None) -> None:
        options = dict(options or {})
        if options.get("attach") or options.get("sandbox") == "none":
            raise AgentlintError("an environment with no sandbox is not served: any client could run commands as you")
        if "tasks" in options:
            raise AgentlintError("give the tasks as arguments, and not as an option")
        self.name, self._sources = name, list(sources)
        self._options: dict[str, Any] = options | ({"tasks": self._sources} if sources else {})
        self._checkpoints: OrderedDict[str, Checkpoint] = OrderedDict()
        self._lock = threading.Lock()
        try:
            self.make().close()  # Mistakes show now, and not to the first client.
        except (TypeError, ValueError) as error:
            raise AgentlintError(f"{name}: {str(error).partition(' was raised from')[0]}") from None

    def make(self) -> gymnasium.Env[Any, Any]:
        return gymnasium.make(f"agentlint/{SHORT_NAMES[self.name]}", **self._options)

    @cached_property
    def tasks(self) -> dict[str, TaskEntry]:
        """By the names that clients use."""
        task_set = open_task_set(SHORT_NAMES[self.name], self._options, Plugins())
        # Questions about the user's own documents are made at each reset, and have no names.
        sources = self._sources or (() if self._options.keys() & {"documents", "search"} else ["*"])
        named: dict[str, TaskEntry] = {}
        for task in (task for source in sources for task in task_set.find(source)):
            named[f"{task.name}-{len(named) + 1}" if task.name in named else task.name] = task
        return named

    def task(self, name: object) -> Any:
        """A client's word is only ever looked up: `reset` would take it for a path or a pattern."""
        if not isinstance(name, str) or name not in self.tasks:
            raise AgentlintError(f"this server offers no task {name!r}; it has {', '.join(list(self.tasks)[:5])}, ...")
        return self.tasks[name].value

    def keep(self, checkpoint: Checkpoint) -> str:
        key = secrets.token_urlsafe(12)
        with self._lock:
            self._checkpoints[key] = checkpoint
            if len(self._checkpoints) > MOST_CHECKPOINTS:
                self._checkpoints.popitem(last=False)
        return key

    def checkpoint(self, key: object) -> Checkpoint:
        if not (found := isinstance(key, str) and self._checkpoints.get(key)):
            raise AgentlintError(f"there is no checkpoint {key!r}; the server keeps the last {MOST_CHECKPOINTS}")
        return found
