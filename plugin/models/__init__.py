"""Model adapters, and `open_model`, which opens one by its name, `provider:model`."""

from collections.abc import Sequence
from contextlib import suppress

from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Message, Model, ModelError, ModelSpec, Reply, Tool, ToolsUnsupported
from agentlint.plugin.models.text_commands import as_text, is_settled, with_commands


def open_model(spec: ModelSpec | str, plugins: Plugins | None = None) -> Model:
    """Open `provider:model`. Unless the spec forbids it, a model that cannot call tools gets plain-text commands."""
    spec = ModelSpec(spec) if isinstance(spec, str) else spec
    plugins = plugins or Plugins()
    providers = plugins.announced("models")
    if spec.provider not in providers or not spec.model.strip():
        advice = (
            f"'{spec.name}' is not PROVIDER:MODEL with one of the providers {', '.join(sorted(providers))}; "
            "for Ollama, vLLM and the like, use openai:MODEL with --base-url"
        )
        raise ModelError(plugins.with_problems(advice))
    adapter: Model = plugins.load("models", spec.provider)(spec)
    if spec.text_commands is False:
        return adapter
    return WithTextCommands(adapter, text_commands=bool(spec.text_commands))


class WithTextCommands:
    """A model that falls back on plain-text commands if it has no tool calling.

    `text_commands` is True from the start, or from when the model first raises `ToolsUnsupported`.
    """

    def __init__(self, adapter: Model, *, text_commands: bool) -> None:
        self.adapter, self.name, self.text_commands = adapter, adapter.name, text_commands

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        if not self.text_commands:
            with suppress(ToolsUnsupported):
                return self.adapter.reply(messages, tools, seed=seed)
            self.text_commands = True
        plain = as_text(messages, tools)
        # Small models go on long after their command, and the rest is dropped, so an adapter may stop in mid-reply.
        if tools and hasattr(self.adapter, "reply_until"):
            return with_commands(self.adapter.reply_until(plain, lambda text: is_settled(text, tools), seed), tools)
        try:
            return with_commands(self.adapter.reply(plain, seed=seed), tools)
        except ToolsUnsupported as error:
            raise ModelError(f"{self.name}: raised ToolsUnsupported for a request with no tools: {error}") from error
