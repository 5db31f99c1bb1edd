"""The plugin contract: hooks, the manager and the core types."""

import pluggy

hookimpl = pluggy.HookimplMarker("agentlint")
