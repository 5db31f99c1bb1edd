"""Makes a looped model out of any other, and measures one. The architecture itself is in `plugin/cores`."""

from collections.abc import Mapping
from pathlib import Path

from agentlint.plugin.cores import Size
from agentlint.plugin.cores.loading import load_config, load_model, load_processor, saving
from agentlint.plugin.errors import AgentlintError


def sizes_of(model: str, loops: int | None, context: int) -> Mapping[str, Size]:
    """The model's size and those that its core compares it with, at `context` tokens. Reads no weights."""
    config, core = load_config(_with_core(model, loops))
    assert core
    return core.sizes(config, context)


def make_looped(
    model: str, folder: Path, loops: int | None, *, is_random: bool, tokenizer: str | None, dry_run: bool
) -> int:
    """Save `model` in `folder` as a looped one, and give its number of parameters."""
    if folder.exists() and any(folder.iterdir()):
        raise AgentlintError(f"{folder}: is not empty")
    name = _with_core(model, loops) + ("&random=true" if is_random else "")
    processor, made = load_processor(tokenizer or name), load_model(name, "auto")
    if len(processor) > made.config.vocab_size:
        sizes = f"the tokenizer has {len(processor)} tokens, but vocab_size is {made.config.vocab_size}"
        raise AgentlintError(f"{sizes}; raise it in the config")
    if tokenizer:  # or the model would begin and stop at another vocabulary's tokens
        for key in ("bos_token_id", "eos_token_id", "pad_token_id"):
            setattr(made.generation_config, key, getattr(processor, key))
        made.config.bos_token_id, made.config.eos_token_id = processor.bos_token_id, processor.eos_token_id
    if not dry_run:
        with saving(folder):
            made.save_pretrained(folder)
            processor.save_pretrained(folder)
    return int(made.num_parameters())


def _with_core(model: str, loops: int | None) -> str:
    """The model's name with a core in its settings. One with no core of its own is looped."""
    place, _, query = model.partition("?")
    has_core = "core=" in query or load_config(place)[1]
    settings = (query, "" if has_core else "core=looped", f"num_loops={loops}" if loops else "")
    return f"{place}?{'&'.join(filter(None, settings))}"
