"""The plugin contract: hooks, the manager and the core types."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pluggy

    hookimpl: pluggy.HookimplMarker
else:

    def __getattr__(name: str) -> object:
        """Makes `hookimpl` on first use, since the core types need no pluggy."""
        if name != "hookimpl":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import pluggy

        return pluggy.HookimplMarker("agentlint")
