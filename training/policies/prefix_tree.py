"""Runs many token sequences through a model as one tree, so that what they share is computed once.

Rollouts share the system prompt, a group shares its task, and often several share a command and its output. The model
is given the tree's new nodes as a single unpadded sequence, and `attend` lets each node see only its ancestors.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface

from agentlint.plugin.trainers.rows import Row

ATTENTION = "agentlint_prefix_tree"
# A block of queries is scored against all the ancestors of any of them, so small blocks waste little.
BLOCK_TOKENS = 256
BLOCK_BRANCHES = 6
FEW_KEYS = 1024  # beyond this, the scores that the backward pass keeps would take too much memory
# Gives the time, height and width of each token of a row, for a model that lays pictures out on a grid.
Layout = Callable[[Row], Sequence[tuple[int, ...]]]


@dataclass(frozen=True)
class AttentionBlock:
    """Some of a pass's queries, with the keys that any of them may see."""

    queries: slice  # among the pass's tokens
    keys: Tensor  # [keys], node numbers
    distances: Tensor  # [queries, keys]; negative if the key is not the query or its ancestor
    masks: dict[tuple[int, int | None], Tensor] = field(default_factory=dict)

    def mask(self, repeats: int, window: int | None, dtype: torch.dtype) -> Tensor:
        """What is added to the scores."""
        if (repeats, window) not in self.masks:
            visible = self.distances >= 0
            if window:
                visible &= self.distances < window
            self.masks[repeats, window] = torch.where(visible, 0, -torch.inf).to(dtype).repeat(repeats, 1)
        return self.masks[repeats, window]


class KeyValueCache:
    """Every node's keys and values. Slots go by the order of attention calls, so each loop of a core has its own."""

    def __init__(self) -> None:
        self._slots: list[list[Tensor]] = []
        self._next = self._start = 0

    def begin(self, first_node: int) -> None:
        self._next, self._start = 0, first_node

    def keep(self, *states: Tensor) -> list[Tensor]:
        if self._next == len(self._slots):
            self._slots.append([state[:0] for state in states])
        slot, end = self._slots[self._next], self._start + len(states[0])
        for index, state in enumerate(states):
            if end > len(slot[index]):
                grown = state.new_empty((2 * end, *state.shape[1:]))
                grown[: self._start] = slot[index][: self._start]
                slot[index] = grown
            slot[index][self._start : end] = state
        self._next += 1
        return slot


@dataclass(frozen=True)
class ForwardPass:
    """The nodes that one call of the model computes."""

    first_node: int
    tokens: Tensor  # [1, nodes]
    positions: Tensor  # [1, nodes], or with a layout [3, 1, nodes]
    pictures: list[bytes]
    blocks: list[AttentionBlock]
    cache: KeyValueCache | None


class PrefixTree:
    """A trie of the rows' tokens. Without `remember` it serves for one pass, which can be differentiated."""

    def __init__(self, layout: Layout | None = None, *, remember: bool = False) -> None:
        self._layout = layout
        self._children: dict[tuple[int, int, bytes | None], int] = {}
        self._tokens: list[int] = []
        self._positions: list[tuple[int, ...]] = []
        self._computed = 0
        self._branches: list[tuple[list[int], int]] = []  # a path, and how many nodes at its end are new
        self._pictures: list[bytes] = []
        self._cache = KeyValueCache() if remember else None

    @property
    def pending(self) -> int:
        return len(self._tokens) - self._computed

    def follow(self, row: Row, path: list[int]) -> None:
        """Extend `path`, the nodes of the start of `row`, to all of it. The last node will be in the next pass."""
        size = len(self._tokens)
        has_new_picture = any(start >= len(path) for start in row.pictures)
        laid_out = self._layout(row) if self._layout and has_new_picture else None
        for position in range(len(path), len(row.tokens)):
            picture = row.pictures.get(position)
            edge = (path[-1] if path else -1, row.tokens[position], picture)
            node = self._children.get(edge)
            if node is None or (node < self._computed and position == len(row.tokens) - 1):
                node = self._children[edge] = len(self._tokens)
                self._tokens.append(row.tokens[position])
                self._positions.append(laid_out[position] if laid_out else self._after(path))
                self._pictures += [picture] if picture else []
            path.append(node)
        if added := len(self._tokens) - size:
            self._branches.append((path[:], added))

    def _after(self, path: list[int]) -> tuple[int, ...]:
        """The position of text that follows text. A picture always arrives with the token that closes it."""
        return (self._positions[path[-1]][0] + 1 if path else 0,) * (3 if self._layout else 1)

    def take_pass(self, device: torch.device) -> ForwardPass:
        first, blocks, start = self._computed, [], 0
        for pieces in self._pieces_by_block():
            blocks.append(_block(pieces, start, device))
            start = blocks[-1].queries.stop
        if self._cache:
            self._cache.begin(first)
        tokens = torch.tensor([self._tokens[first:]], device=device)
        positions = torch.tensor(self._positions[first:], device=device).T
        positions = positions[:, None] if self._layout else positions
        taken = ForwardPass(first, tokens, positions, self._pictures, blocks, self._cache)
        self._computed, self._branches, self._pictures = len(self._tokens), [], []
        return taken

    def _pieces_by_block(self) -> Iterator[list[tuple[list[int], int]]]:
        pieces: list[tuple[list[int], int]] = []
        for path, added in self._branches:
            for start in range(len(path) - added, len(path), BLOCK_TOKENS):
                count = min(BLOCK_TOKENS, len(path) - start)
                if len(pieces) == BLOCK_BRANCHES or count + sum(new for _, new in pieces) > BLOCK_TOKENS:
                    yield pieces
                    pieces = []
                pieces.append((path[: start + count], count))
        yield pieces


def _block(pieces: list[tuple[list[int], int]], start: int, device: torch.device) -> AttentionBlock:
    keys = np.unique(np.concatenate([path for path, _ in pieces]))
    distances = []
    for path, count in pieces:
        key_positions = np.full(len(keys), len(path), dtype=np.int32)  # beyond every query, unless on the path
        key_positions[np.searchsorted(keys, path)] = np.arange(len(path))
        distances.append(np.arange(len(path) - count, len(path), dtype=np.int32)[:, None] - key_positions)
    stacked = torch.from_numpy(np.concatenate(distances)).to(device)
    return AttentionBlock(slice(start, start + len(stacked)), torch.from_numpy(keys).to(device), stacked)


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: Any, *, tree_pass: ForwardPass, **options: Any
) -> tuple[Tensor, None]:
    """transformers' attention interface. It takes [1, heads, nodes, size], and gives [1, nodes, heads, size]."""
    if options.get("softcap") or options.get("s_aux") is not None:
        raise NotImplementedError("its attention has a soft cap or sinks")
    keys, values = key[0].transpose(0, 1), value[0].transpose(0, 1)  # [nodes, key heads, size]
    if tree_pass.cache:
        keys, values = tree_pass.cache.keep(keys, values)
    heads, key_heads = query.shape[1], key.shape[1]
    window, outputs = options["sliding_window"] if "sliding_window" in options else _window_of(module), []
    for block in tree_pass.blocks:
        # The heads that share keys go in as more queries, so that the keys need no repeating.
        attended = _attention(
            query[:, :, block.queries].reshape(1, key_heads, -1, query.shape[-1]),
            keys.index_select(0, block.keys).transpose(0, 1)[None],
            values.index_select(0, block.keys).transpose(0, 1)[None],
            block.mask(heads // key_heads, window, query.dtype),
            options.get("scaling") or query.shape[-1] ** -0.5,
        )
        outputs.append(attended.reshape(1, heads, -1, value.shape[-1]).transpose(1, 2))
    return torch.cat(outputs, dim=1), None


def _attention(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Over few keys, plain products beat a processor's fused kernel, which gains nothing from bfloat16."""
    if query.is_cpu and values.dtype == torch.bfloat16 and keys.shape[2] <= FEW_KEYS:
        # What all keys share cancels in the softmax, and would use up the scores' few digits.
        keys = keys - keys.detach().mean(2, keepdim=True)
        return ((query * scale) @ keys.mT).add_(mask).softmax(-1) @ values
    return torch.nn.functional.scaled_dot_product_attention(query, keys, values, mask, scale=scale)


def _window_of(module: Any) -> int | None:
    """Qwen2-MoE and PhiMoE pass no window: they put it only into the mask, which the tree replaces."""
    config: Any = getattr(module, "config", None)
    if not hasattr(type(config), "sliding_window"):  # a stray key in config.json, which the model ignores
        return None
    kinds = getattr(config, "layer_types", None)
    return None if kinds and kinds[module.layer_idx] != "sliding_attention" else config.sliding_window


AttentionInterface.register(ATTENTION, attend)
