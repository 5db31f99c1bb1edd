"""Registers the environments without importing Gymnasium, which would double the linter's start-up time."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# Name: (import string, step limit).
ENVIRONMENTS = {
    "Desktop-v0": ("agentlint.gym_env.desktop.env:DesktopEnv", 50),
    "Terminal-v0": ("agentlint.gym_env.terminal.env:TerminalEnv", 100),
    "Research-v0": ("agentlint.gym_env.research.env:ResearchEnv", 50),
}
SHORT_NAMES = {name.partition("-")[0].lower(): name for name in ENVIRONMENTS}


def register_with_gymnasium() -> None:
    """Register now if Gymnasium is loaded, and otherwise as soon as it is."""
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register(gymnasium: ModuleType) -> None:
    for name, (target, step_limit) in ENVIRONMENTS.items():
        # Research has no work to score but the answer.
        wrappers = [] if name == "Research-v0" else ["step_limit:ScoreAtLimit"]
        wrappers.append("forking:Forkable")
        gymnasium.register(
            f"agentlint/{name}",
            entry_point=target,
            max_episode_steps=step_limit,
            # After a first reset that raises, the checker breaks every step. The tests run the full one.
            disable_env_checker=True,
            additional_wrappers=tuple(
                gymnasium.envs.registration.WrapperSpec(place.partition(":")[2], f"agentlint.gym_env.{place}", {})
                for place in wrappers
            ),
        )


class _AfterGymnasium:
    """An import hook. `gymnasium.make("module:id")` does not run a module again if it is already imported."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later_finders)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
