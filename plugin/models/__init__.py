"""Model adapters, named `provider:model`."""

from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Model, ModelError, ModelSpec
from agentlint.plugin.models.fallback import WithTextCommands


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
