"""A decoder that runs the same blocks `num_loops` times, with Nanbeige 4.2's layout and config keys.

Importing this registers the model with transformers' Auto classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    DynamicCache,
    DynamicLayer,
    GenerationMixin,
    LlamaConfig,
    PreTrainedModel,
)
from transformers import initialization as init
from transformers.masking_utils import create_causal_mask
from transformers.modeling_outputs import BaseModelOutputWithPast, CausalLMOutputWithPast
from transformers.modeling_utils import slice_logits_to_keep
from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaRMSNorm, LlamaRotaryEmbedding
from transformers.models.qwen2.modeling_qwen2 import Qwen2DecoderLayer
from transformers.models.qwen3.modeling_qwen3 import Qwen3DecoderLayer
from transformers.utils import can_return_tuple
from transformers.utils.generic import merge_with_config_defaults
from transformers.utils.output_capturing import capture_outputs

from agentlint.plugin.cores import Core, Size

BLOCKS = {"llama": LlamaDecoderLayer, "qwen2": Qwen2DecoderLayer, "qwen3": Qwen3DecoderLayer}
BLOCK_STYLES = {"llama": "llama", "mistral": "llama", "nanbeige": "llama", "qwen2": "qwen2", "qwen3": "qwen3"}
# Each changes what a checkpoint computes, so ignoring it would give a wrong model that still runs.
UNSUPPORTED = (
    *("enable_double_loop_split", "enable_hyper_connection", "enable_mhc", "enable_depth_attention"),
    *("emb_neighbor_num", "qk_layernorm", "sliding_window"),
)
IGNORED_LABEL = -100


class LoopedConfig(LlamaConfig):  # type: ignore[misc]
    """Llama's config with the loop's settings. They are read on every call, so they can be changed after loading."""

    model_type = "looped"

    num_loops: int = 2
    skip_loop_final_norm: bool = False  # norm once at the end, not after every loop
    loop_share_kv: bool | None = False  # later loops attend to the first loop's keys and values
    block_style: str = "llama"
    exit_gate: bool = False
    early_exit_threshold: float | None = None  # a token leaves once its chance of having left reaches this
    exit_entropy_weight: float = 0.05

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if type(self.num_loops) is not int or self.num_loops < 1:
            raise ValueError(f"num_loops must be a whole number from 1 up, not {self.num_loops!r}")
        if self.early_exit_threshold is not None and not self.exit_gate:
            raise ValueError("early_exit_threshold needs a model with exit_gate")
        if self.block_style not in BLOCKS:
            raise ValueError(f"block_style must be one of {', '.join(BLOCKS)}")

    @property
    def cache_slots(self) -> int:
        return int(self.num_hidden_layers * (1 if self.loop_share_kv else self.num_loops))


@dataclass
class LoopedOutput(BaseModelOutputWithPast):  # type: ignore[misc]
    loop_states: Tensor | None = None  # [loops run, batch, tokens, hidden], with an exit gate
    exit_chances: Tensor | None = None  # [loops run, batch, tokens], summing to 1 over the loops


class _LoopCache:
    """What the blocks take for a cache during one call. It gives each loop its own slots in the real one, if any."""

    def __init__(self, cache: Any, config: LoopedConfig) -> None:
        self.loop = 0
        self.has_left: Tensor | None = None  # [batch, tokens]
        self._cache, self._config = cache, config
        self._latest: dict[int, tuple[Tensor, Tensor]] = {}  # this call's tokens only
        self._first: dict[int, tuple[Tensor, Tensor]] = {}  # the past too

    def update(self, keys: Tensor, values: Tensor, layer: int, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        if layer in self._first:
            return self._first[layer]
        if self.has_left is not None:  # a token that has left shows deeper loops the last keys and values it made
            has_left, (old_keys, old_values) = self.has_left[:, None, :, None], self._latest[layer]
            keys, values = old_keys.where(has_left, keys), old_values.where(has_left, values)
        if self._config.early_exit_threshold is not None:
            self._latest[layer] = keys, values
        if self._cache is not None:
            slot = self.loop * self._config.num_hidden_layers + layer
            keys, values = self._cache.update(keys, values, slot, *args, **kwargs)
        if self._config.loop_share_kv:
            self._first[layer] = keys, values
        return keys, values

    def skip_remaining_loops(self) -> None:
        self.has_left = None
        while self.loop + 1 < self._config.num_loops:
            self.loop += 1
            for layer, (keys, values) in self._latest.items():
                self.update(keys, values, layer)


class LoopedPreTrainedModel(PreTrainedModel):  # type: ignore[misc]
    """What the looped models tell transformers of themselves."""

    config: LoopedConfig
    base_model_prefix = "model"
    supports_gradient_checkpointing = True
    _no_split_modules = tuple(block.__name__ for block in BLOCKS.values())
    _supports_sdpa = _supports_flash_attn = _supports_attention_backend = True
    _can_record_outputs = {"hidden_states": list(BLOCKS.values())}  # noqa: RUF012

    def _init_weights(self, module: nn.Module) -> None:
        # The second loop starts from a normed state. Embeddings 50 times smaller than that stall training.
        if isinstance(module, nn.Embedding) and not self.config.tie_word_embeddings:
            init.normal_(module.weight, std=1.0)
        else:
            super()._init_weights(module)


class LoopedModel(LoopedPreTrainedModel):
    def __init__(self, config: LoopedConfig) -> None:
        super().__init__(config)
        block = BLOCKS[config.block_style]
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size, config.pad_token_id)
        self.layers = nn.ModuleList(block(config, index) for index in range(config.num_hidden_layers))
        self.norm = LlamaRMSNorm(config.hidden_size, eps=config.rms_norm_eps)
        self.rotary_emb = LlamaRotaryEmbedding(config)
        self.early_exit_gate = nn.Linear(config.hidden_size, 1) if config.exit_gate else None
        self.gradient_checkpointing = False
        self.post_init()

    @merge_with_config_defaults  # type: ignore[untyped-decorator]
    @capture_outputs  # type: ignore[untyped-decorator]
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Any = None,
        inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> LoopedOutput:
        config = self.config
        state = self.embed_tokens(input_ids) if inputs_embeds is None else inputs_embeds
        cache = kwargs.pop("past_key_values", cache)
        if cache is None and use_cache:
            cache = DynamicCache(config=config)
        if cache is not None:
            _make_room(cache, config.cache_slots)
        if position_ids is None:
            seen = 0 if cache is None else cache.get_seq_length()
            position_ids = torch.arange(seen, seen + state.shape[1], device=state.device)[None]
        threshold = None if self.training else config.early_exit_threshold
        if config.loop_share_kv and any(block.gradient_checkpointing and block.training for block in self.layers):
            raise ValueError("loop_share_kv cannot be trained with activation checkpointing")
        slots = _LoopCache(cache, config)
        kwargs |= {
            "attention_mask": create_causal_mask(config, state, attention_mask, cache, position_ids),
            "position_embeddings": self.rotary_emb(state, position_ids=position_ids),
            "position_ids": position_ids,
            "cache": slots if cache is not None or config.loop_share_kv or threshold is not None else None,
        }

        states, exits = list[Tensor](), list[Tensor]()
        staying = state.new_ones(state.shape[:2], dtype=torch.float32)
        for slots.loop in range(config.num_loops):
            before = state
            for block in self.layers:
                state = block(state, **kwargs)
            if slots.has_left is not None:
                output = states[-1].where(slots.has_left[..., None], self.norm(state))
                state = before.where(slots.has_left[..., None], state if config.skip_loop_final_norm else output)
            else:
                output = self.norm(state)
                state = state if config.skip_loop_final_norm else output
            if self.early_exit_gate is not None:
                states.append(output)
                exits.append(staying * self.early_exit_gate(output)[..., 0].float().sigmoid())
                staying = staying - exits[-1]
                if threshold is not None:
                    slots.has_left = 1 - staying >= threshold
                    if slots.has_left.all():
                        slots.skip_remaining_loops()
                        break
        gated = {}
        if states:  # the last loop takes the chance that remains
            gated = {
                "loop_states": torch.stack(states),
                "exit_chances": torch.stack([*exits[:-1], exits[-1] + staying]),
            }
        return LoopedOutput(last_hidden_state=output, cache=cache, **gated)


class LoopedForCausalLM(LoopedPreTrainedModel, GenerationMixin):  # type: ignore[misc]
    _tied_weights_keys = {"lm_head.weight": "model.embed_tokens.weight"}  # noqa: RUF012

    def __init__(self, config: LoopedConfig) -> None:
        super().__init__(config)
        self.model = LoopedModel(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    @can_return_tuple  # type: ignore[untyped-decorator]
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Any = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        logits_to_keep: int | Tensor = 0,
        **kwargs: Any,
    ) -> Any:
        kwargs |= {"attention_mask": attention_mask, "position_ids": position_ids, "inputs_embeds": inputs_embeds}
        inner = self.model(input_ids=input_ids, cache=cache, use_cache=use_cache, **kwargs)
        logits = self.lm_head(slice_logits_to_keep(inner.last_hidden_state, logits_to_keep))
        loss = None
        if labels is not None and self.config.exit_gate and self.training:
            loss = self._expected_loss(inner, labels, kwargs.get("num_items_in_batch"))
        elif labels is not None:
            loss = self.loss_function(logits, labels, self.config.vocab_size, **kwargs)
        return CausalLMOutputWithPast(loss=loss, logits=logits, cache=inner.cache, hidden_states=inner.hidden_states)

    def _expected_loss(self, inner: Any, labels: Tensor, count: Tensor | None) -> Tensor:
        """Each loop's cross-entropy, weighted by the chance of leaving there, less a bonus for keeping all in use."""
        targets = labels[:, 1:].to(inner.loop_states.device)
        counted = targets != IGNORED_LABEL
        chances = inner.exit_chances[:, :, :-1][:, counted]  # [loops, targets]
        logits = (self.lm_head(state[:, :-1][counted]).float() for state in inner.loop_states)
        losses = torch.stack([nn.functional.cross_entropy(each, targets[counted], reduction="none") for each in logits])
        per_token = (chances * (losses + self.config.exit_entropy_weight * chances.clamp(min=1e-9).log())).sum(0)
        loss: Tensor = per_token.sum() / (counted.sum() if count is None else count)
        return loss


def _make_room(cache: Any, slots: int) -> None:
    """transformers sizes a cache by `num_hidden_layers`."""
    if not isinstance(cache, DynamicCache):
        raise ValueError(f"a looped model needs a DynamicCache, not a {type(cache).__name__}")
    if len(cache.layers) < slots:
        if cache.get_seq_length():
            raise ValueError("this cache was filled with fewer loops")
        cache.layers += [DynamicLayer() for _ in range(slots - len(cache.layers))]


def configure(saved: Mapping[str, Any]) -> LoopedConfig:
    settings = {key: value for key, value in saved.items() if key not in ("architectures", "auto_map", "layer_types")}
    kind = settings.pop("model_type", "looped")
    if kind != "looped":
        if kind not in BLOCK_STYLES:
            raise ValueError(f"a {kind} model cannot be looped; these can: {', '.join(BLOCK_STYLES)}")
        settings["block_style"] = BLOCK_STYLES[kind]
    if not settings.pop("use_sliding_window", not kind.startswith("qwen")):
        settings.pop("sliding_window", None)
    if weights := settings.pop("loop_loss_weights", None):  # Nanbeige's own code lets these overrule `num_loops`
        settings["num_loops"] = len(weights) + 1
    if used := [key for key in UNSUPPORTED if settings.get(key)]:
        raise ValueError(f"the looped core does not implement {', '.join(used)}")
    return LoopedConfig(**settings)


def sizes(config: LoopedConfig, context: int) -> dict[str, Size]:
    """Beside a plain model of the same effective depth. The cache is counted at two bytes a number."""
    with torch.device("meta"):
        model = LoopedForCausalLM(config)
    total, blocks = model.num_parameters(), sum(weight.numel() for weight in model.model.layers.parameters())
    depth = config.num_hidden_layers * config.num_loops
    attending = depth * config.num_attention_heads * config.head_dim * context * 2
    flops = 2 * (blocks * config.num_loops + model.lm_head.weight.numel() + attending)
    slot = 2 * 2 * config.num_key_value_heads * config.head_dim * context
    unshared = blocks * config.num_loops
    return {
        "looped": Size(total, blocks, depth, flops, slot * config.cache_slots),
        "unrolled": Size(total - blocks + unshared, unshared, depth, flops, slot * depth),
    }


CORE = Core(LoopedForCausalLM, configure, sizes)
AutoConfig.register(LoopedConfig.model_type, LoopedConfig, exist_ok=True)
AutoModel.register(LoopedConfig, LoopedModel, exist_ok=True)
AutoModelForCausalLM.register(LoopedConfig, LoopedForCausalLM, exist_ok=True)
