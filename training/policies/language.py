"""A transformers model as a policy, with LoRA or in full."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any

import peft
import safetensors.torch
import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from agentlint.plugin.cores.loading import load_config, load_model, load_processor
from agentlint.plugin.model import ModelError
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.policies.chat import ChatTokenizer
from agentlint.training.policies.policy import Diverged, draw, padded_kinds
from agentlint.training.policies.prefix_tree import ATTENTION, ForwardPass, Layout, PrefixTree
from agentlint.training.recipe import LoraOptions, Precision

FULL_ATTENTION = {"full_attention", "sliding_attention"}
NARROWEST_HALVED = 256  # in a narrower model, the casts cost a processor more than the products save


class LanguagePolicy:
    """A language or vision-language model.

    `network` stays in eval mode: dropout, or a router's noise, would spoil the ratios.
    """

    def __init__(
        self,
        name: str,
        device: torch.device,
        lora: LoraOptions | None = None,
        *,
        tokens_per_pass: int = 2048,
        checkpointing: bool = False,
        image_options: Mapping[str, Any] | None = None,
        precision: Precision = "auto",
    ) -> None:
        self.device, self.tokens_per_pass = device, tokens_per_pass
        self._halved = precision == "bfloat16" or (precision == "auto" and _gains_from_bfloat16(name, device, lora))
        self.chat = ChatTokenizer(load_processor(name))
        for option, value in (image_options or {}).items():
            owners = (self.chat.processor.image_processor, self.chat.processor) if self.chat.sees else ()
            if (owner := next((each for each in owners if hasattr(each, option)), None)) is None:
                raise ModelError(f"{name} has no image option {option}")
            setattr(owner, option, value)
        # Small updates vanish in 16-bit weights, so only frozen ones are kept that way.
        self._model = load_model(name, torch.bfloat16 if self._halved and lora else torch.float32).to(device)
        self._name, config = name, self._model.config.get_text_config()
        self.context: int = getattr(config, "max_position_embeddings", 2**17)
        self._exit_threshold = getattr(config, "early_exit_threshold", None)
        if self._exit_threshold is not None:
            config.early_exit_threshold = None  # every loop is trained
        self.layout = (
            _grid_layout(self._model, self.chat) if hasattr(self._model.base_model, "get_rope_index") else None
        )
        self.network: nn.Module = self._adapted(lora) if lora else self._model
        if not lora and self.chat.sees:
            self._model.requires_grad_(False).get_decoder().requires_grad_(True)
        try:
            if checkpointing:
                self._checkpoint_blocks()
            self._use_tree()
        except (NotImplementedError, TypeError, ValueError) as cause:
            raise ModelError(f"{name} cannot be trained here: {cause}") from cause

    def logits(self, nodes: Sequence[int] | Tensor, tree_pass: ForwardPass) -> Tensor:
        """[nodes, vocabulary]: what follows each of these nodes of the pass."""
        pixels = self.chat.pixels(tree_pass.pictures).to(self.device) if tree_pass.pictures else {}
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._halved):
            output = self._model(
                input_ids=tree_pass.tokens,
                position_ids=tree_pass.positions,
                logits_to_keep=torch.as_tensor(nodes, dtype=torch.long, device=self.device) - tree_pass.first_node,
                use_cache=False,
                tree_pass=tree_pass,
                **pixels,
            )
        logits: Tensor = output.logits[0].float()
        return logits

    def log_probs(
        self, rows: Sequence[Row], targets: Sequence[Kind], temperature: float
    ) -> Iterator[tuple[slice, Tensor]]:
        start = 0
        while start < len(rows):
            tree, paths = PrefixTree(self.layout), list[list[int]]()
            for row in rows[start:]:
                if paths and tree.pending + len(row.tokens) > self.tokens_per_pass:
                    break
                paths.append([])
                tree.follow(row, paths[-1])
            taken = slice(start, start + len(paths))
            start = taken.stop
            yield taken, self._scored(rows[taken], paths, tree.take_pass(self.device), targets, temperature)

    def save(self, folder: Path) -> None:
        self._write(self.network, folder)

    def restore(self, folder: Path) -> None:
        if isinstance(self.network, peft.PeftModel):
            weights = safetensors.torch.load_file(folder / peft.utils.SAFETENSORS_WEIGHTS_NAME)
            peft.set_peft_model_state_dict(self.network, weights)
        else:
            self._model.load_state_dict(load_model(str(folder), torch.float32).state_dict())

    def export(self, folder: Path) -> None:
        if isinstance(self.network, peft.PeftModel):
            if self.device.type == "cpu":  # 16 bits would round off part of what was learnt
                self.network.float()
            self.network = self.network.merge_and_unload()
            vars(self.network).pop("peft_config", None)
        if self._exit_threshold is not None:
            self._model.config.early_exit_threshold = self._exit_threshold
        self._write(self.network, folder)

    def _write(self, network: Any, folder: Path) -> None:
        network.save_pretrained(folder, **({} if network is self._model else {"save_embedding_layers": False}))
        self.chat.processor.save_pretrained(folder)

    def _scored(
        self,
        rows: Sequence[Row],
        paths: list[list[int]],
        tree_pass: ForwardPass,
        targets: Sequence[Kind],
        temperature: float,
    ) -> Tensor:
        kinds = padded_kinds(rows).to(self.device)  # [rows, tokens]
        is_target = torch.isin(kinds, torch.tensor(targets, device=self.device))
        nodes = nn.utils.rnn.pad_sequence([torch.tensor(path) for path in paths], True).to(self.device)
        # A token is predicted at its parent, once however many rows share it. Only actions have a temperature.
        asked = 2 * nodes.roll(1, 1)[is_target] + (kinds[is_target] == Kind.ACTION)
        distinct, which = torch.unique(asked, return_inverse=True)
        logits = self.logits(distinct // 2, tree_pass)  # [distinct, vocabulary]
        if temperature != 1:
            logits = logits / torch.where(distinct % 2 == 1, temperature, 1.0)[:, None]
        chosen = logits.log_softmax(-1)[which, tree_pass.tokens[0, nodes[is_target]]]
        return chosen.new_zeros(kinds.shape).masked_scatter(is_target, chosen)

    def _adapted(self, lora: LoraOptions) -> nn.Module:
        # Adapting only the top layers shortens the backward pass.
        blocks = next(part for part in self._model.get_decoder().modules() if isinstance(part, nn.ModuleList))
        wanted = {part for block in blocks[-(lora.layers or 0) :] for part in block.modules()}
        names = [name for name, part in self._model.named_modules() if part in wanted and isinstance(part, nn.Linear)]
        if not names:
            raise ModelError(f"{self._name} has no linear layers for LoRA to adapt; set lora to null")
        config = peft.LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=names, task_type="CAUSAL_LM")
        adapted = peft.get_peft_model(self._model, config)
        adapted.active_peft_config.base_model_name_or_path = self._name
        for layer in adapted.modules():
            if type(layer) is peft.tuners.lora.Linear:
                layer.forward = partial(_adapted_product, layer)
        network: nn.Module = adapted.eval()
        return network

    def _checkpoint_blocks(self) -> None:
        self._model.activation_checkpointing_enable()
        self._model.disable_input_require_grads()  # it would take the backward pass through the frozen blocks too
        for module in self._model.modules():
            if isinstance(module, GradientCheckpointingLayer):
                module.training = True  # the block alone, and not its parts

    @torch.no_grad()
    def _use_tree(self) -> None:
        """Switch to the tree's attention, and check that a second branch gives what it gives alone."""
        first, second = Row([5, 6, 7, 8]), Row([5, 9, 10])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._halved):
            expected = self._model(input_ids=torch.tensor([second.tokens], device=self.device)).logits[0, -1].float()
        self._model.set_attn_implementation({"text_config": ATTENTION} if self.chat.sees else ATTENTION)
        tree, path = PrefixTree(self.layout), list[int]()
        tree.follow(first, [])
        tree.follow(second, path)
        if others := set(getattr(self._model.config.get_text_config(), "layer_types", None) or ()) - FULL_ATTENTION:
            raise NotImplementedError(f"it has {', '.join(sorted(others))} layers")
        error = (self.logits(path[-1:], tree.take_pass(self.device))[0] - expected).norm() / expected.norm()
        if error > (0.1 if self._halved else 1e-3):
            raise NotImplementedError("it does not take its attention from transformers' attention interface")


def _adapted_product(layer: Any, inputs: Tensor) -> Tensor:
    """A LoRA layer's output. PEFT's own goes over it four more times, to cast, scale and add."""
    [name], flat = layer.active_adapters, inputs.flatten(0, -2)
    narrow = nn.functional.linear(flat, layer.lora_A[name].weight) * layer.scaling[name]
    return torch.addmm(layer.base_layer(flat), narrow, layer.lora_B[name].weight.T).view(*inputs.shape[:-1], -1)


def _gains_from_bfloat16(name: str, device: torch.device, lora: LoraOptions | None) -> bool:
    """Only where the hardware multiplies it: emulated, it is several times slower than float32."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    if not lora or not torch.cpu._is_avx512_bf16_supported():  # without LoRA, each token would cast every weight
        return False
    return bool(load_config(name)[0].get_text_config().hidden_size >= NARROWEST_HALVED)


def _grid_layout(model: Any, chat: ChatTokenizer) -> Layout:
    """Qwen-VL's positions, from the model's own code. Left to itself, it would take a whole tree for one row."""

    @lru_cache(maxsize=256)
    def grid(picture: bytes) -> Any:
        return chat.pixels([picture])["image_grid_thw"]

    def layout(row: Row) -> list[tuple[int, ...]]:
        tokens = torch.tensor([row.tokens])
        positions, _ = model.base_model.get_rope_index(
            tokens,
            mm_token_type_ids=(tokens == chat.processor.image_token_id).int(),
            image_grid_thw=torch.cat([grid(picture) for picture in row.pictures.values()]),
        )
        return list(map(tuple, positions[:, 0].T.tolist()))

    return layout


@dataclass
class Cursor:
    """A row that is being written."""

    random: Random
    row: Row = field(default_factory=Row)
    path: list[int] = field(default_factory=list)


class Sampler:
    """Samples tokens for many rows at once.

    It keeps the keys and values of all that it has read, so it is good only until the weights change.
    """

    def __init__(self, policy: LanguagePolicy, temperature: float) -> None:
        self._policy, self._temperature = policy, temperature
        self._tree = PrefixTree(policy.layout, remember=True)

    @torch.inference_mode()
    def step(self, cursors: Sequence[Cursor]) -> None:
        """Read whatever is new in each row, be it a token or a whole observation, and add one sampled token."""
        waiting = []
        for cursor in cursors:
            self._tree.follow(cursor.row, cursor.path)
            waiting.append(cursor)
            if cursor is cursors[-1] or self._tree.pending >= self._policy.tokens_per_pass:
                self._sample(waiting)
                waiting = []

    def _sample(self, cursors: Sequence[Cursor]) -> None:
        tips = list(dict.fromkeys(cursor.path[-1] for cursor in cursors))
        logits = self._policy.logits(tips, self._tree.take_pass(self._policy.device))
        if self._policy.chat.sees:  # the model would look for a picture to put in its place
            logits[:, self._policy.chat.processor.image_token_id] = -torch.inf
        cumulative = (logits / max(self._temperature, 1e-6)).softmax(-1).cumsum(-1).cpu()
        if not cumulative[:, -1].isfinite().all():
            raise Diverged("the model's output is not finite")
        by_tip = dict(zip(tips, cumulative, strict=True))
        for cursor in cursors:
            cursor.row.add([draw(by_tip[cursor.path[-1]], cursor.random)], Kind.ACTION)
