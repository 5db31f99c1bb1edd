"""A small convolutional policy that looks at a screenshot and clicks. It is not told the task."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
import safetensors.torch
import torch
from PIL import Image
from torch import Tensor, nn

from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.policies.policy import draw

FILE_NAME = "pixels.safetensors"
SHRINK, CELL = 4, 16  # screen pixels to an input pixel, and to a place that can be clicked
ROWS_PER_PASS = 16


class PixelPolicy:
    """A policy that only clicks. A row's tokens are the cells that were clicked, each with the screenshot before it."""

    def __init__(self, device: torch.device, width: int = 16) -> None:
        self.device = device
        last = nn.Conv2d(width, 1, 1)
        nn.init.zeros_(last.weight)  # it starts by clicking anywhere
        layers: list[nn.Module] = []
        for channels, size, stride in ((3, 4, 2), (width, 4, 2), (width, 3, 1)):
            layers += [nn.Conv2d(channels, width, size, stride, padding=1), nn.GroupNorm(width, width), nn.ReLU()]
        self.network: nn.Module = nn.Sequential(*layers, last).to(device)

    @torch.inference_mode()
    def click(self, row: Row, screenshot: bytes, temperature: float, random: Random) -> tuple[int, int]:
        logits = self._logits([screenshot])[0]
        cell = draw((logits.flatten() / max(temperature, 1e-6)).softmax(0).cumsum(0).cpu(), random)
        row.pictures[len(row.tokens)] = screenshot
        row.add([cell], Kind.ACTION)
        down, across = divmod(cell, logits.shape[1])
        return across * CELL + CELL // 2, down * CELL + CELL // 2

    def log_probs(
        self, rows: Sequence[Row], targets: Sequence[Kind], temperature: float
    ) -> Iterator[tuple[slice, Tensor]]:
        for start in range(0, len(rows), ROWS_PER_PASS):
            some = rows[taken := slice(start, start + ROWS_PER_PASS)]
            logits = self._logits([picture for row in some for picture in row.pictures.values()]).flatten(1)
            cells = torch.tensor([cell for row in some for cell in row.tokens], device=self.device)
            chosen = -nn.functional.cross_entropy(logits / temperature, cells, reduction="none")
            yield taken, nn.utils.rnn.pad_sequence(list(chosen.split([len(row.tokens) for row in some])), True)  # type: ignore[no-untyped-call]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        safetensors.torch.save_file(self.network.state_dict(), folder / FILE_NAME, {"version": "1"})

    export = save

    def restore(self, folder: Path) -> None:
        self.network.load_state_dict(safetensors.torch.load_file(folder / FILE_NAME))

    def _logits(self, screenshots: Sequence[bytes]) -> Tensor:
        """[screenshots, cells down, cells across]"""
        pictures = (Image.open(io.BytesIO(png)).convert("RGB") for png in screenshots)
        shrunk = np.stack([np.asarray(picture.reduce(SHRINK)) for picture in pictures])
        logits: Tensor = self.network(torch.from_numpy(shrunk).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1)[:, 0]
        return logits
