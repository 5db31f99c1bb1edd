"""Turns a conversation into tokens a turn at a time, so that sampled tokens are never tokenised again."""

import io
import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError
from PIL import Image

from agentlint.plugin.model import Message, ModelError
from agentlint.plugin.models.text_commands import NO_OUTPUT
from agentlint.plugin.trainers.rows import Kind, Row

# Stands in for a message's text. The tabs show whether the template strips it.
STAND_IN = "\t\ue000\t"
EXCHANGE = (Message("user"), Message("assistant"))


class ChatTokenizer:
    """A model's chat template and tokenizer, which add messages to a `Row` and mark the kind of each token."""

    def __init__(self, processor: Any) -> None:
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.sees = self.tokenizer is not processor
        if not processor.chat_template:
            raise ModelError(f"{self.tokenizer.name_or_path} has no chat template: train an instruction-tuned model")
        self._special = {token for token, added in self.tokenizer.added_tokens_decoder.items() if added.special}
        self._strips = STAND_IN not in self._render(EXCHANGE[:1])
        _, before_reply, after_reply, _ = self._frame([*EXCHANGE, Message("user")])
        opener = self._frame(EXCHANGE[:1])[-1]
        self._lead = before_reply.removeprefix(opener) if before_reply.startswith(opener) else ""
        closers = (token for token in self._encode(after_reply) if token in self._special)
        self.end_of_turn: int = next(closers, self.tokenizer.eos_token_id)
        self.stops = {self.end_of_turn, self.tokenizer.eos_token_id}

    def add_input(self, row: Row, messages: Sequence[Message]) -> None:
        """Add what the model reads before its next reply, up to that reply's first token."""
        is_opening = not row.tokens
        frame = self._frame(messages) if is_opening else self._frame([*EXCHANGE, *messages])[len(EXCHANGE) :]
        if not is_opening and row.tokens[-1] in self.stops:
            frame[0] = frame[0].split(self.tokenizer.decode(self.end_of_turn), 1)[-1]
        pictures = [picture for message in messages for picture in message.images]
        spans: list[tuple[str, Kind | None]] = [(frame[0], None)]
        for message, after in zip(messages, frame[1:], strict=True):
            shown = message.shown.strip() if self._strips else message.shown
            text = message.text.rstrip() if self._strips else message.text
            split = 0 if message.warning == NO_OUTPUT else max(len(shown) - len(text), 0)  # silence is an answer
            is_observed = bool(message.call_id) and not is_opening
            spans.append((shown[:split], Kind.PROMPT if is_opening else Kind.WARNING))
            spans += [(shown[split:], Kind.OBSERVATION if is_observed else Kind.PROMPT), (after, None)]
        self._add_spans(row, spans, pictures)

    def add_reply(self, row: Row, text: str) -> None:
        """Add a reply that was not sampled here."""
        row.add([*self._encode(self._lead + text, split_special_tokens=True), self.end_of_turn], Kind.ACTION)

    def read(self, tokens: Sequence[int]) -> str:
        text: str = self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return text

    def pixels(self, pictures: Sequence[bytes]) -> Any:
        return self.processor.image_processor([[_opened(picture) for picture in pictures]], return_tensors="pt")

    def _add_spans(self, row: Row, spans: Sequence[tuple[str, Kind | None]], pictures: list[bytes]) -> None:
        """The spans are tokenised as one text, as they would be at inference. A kind of None is the template's."""
        whole = "".join(text for text, _ in spans)
        authors = [kind for text, kind in spans for _ in text]
        encoded = self.tokenizer(whole, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        for token, (start, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
            covered = authors[start : max(end, start + 1)]
            kind = min((author or Kind.PROMPT for author in covered), default=Kind.PROMPT)
            if token in self._special and None not in covered:  # output that spells a role marker stays text
                row.add(self._encode(whole[start:end], split_special_tokens=True), kind)
            elif self.sees and token == self.processor.image_token_id:
                row.pictures[len(row.tokens)] = picture = pictures.pop(0)
                expanded = self.processor(text=whole[start:end], images=[_opened(picture)], add_special_tokens=False)
                row.add([int(each) for each in expanded["input_ids"][0]], Kind.PROMPT)
            else:
                row.add([token], kind)

    def _frame(self, messages: Sequence[Message]) -> list[str]:
        """The template's own text before, between and after the messages."""
        frame = re.split(STAND_IN.replace("\t", "\t?"), self._render(messages))
        if len(frame) != len(messages) + 1:
            raise ModelError(f"the chat template of {self.tokenizer.name_or_path} drops or repeats messages")
        return frame

    def _render(self, messages: Sequence[Message]) -> str:
        if not self.sees and any(message.images for message in messages):
            raise ModelError(f"{self.tokenizer.name_or_path} cannot see screenshots: train a vision model, or pixels")
        conversation = [{"role": message.role, "content": self._content(message)} for message in messages]
        try:
            return str(self.processor.apply_chat_template(conversation, tokenize=False, add_generation_prompt=True))
        except TemplateError as error:
            raise ModelError(f"the chat template of {self.tokenizer.name_or_path} failed: {error}") from error

    def _content(self, message: Message) -> Any:
        if not self.sees:
            return STAND_IN
        return [*({"type": "image"} for _ in message.images), {"type": "text", "text": STAND_IN}]

    def _encode(self, text: str, **options: Any) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False, **options))


def _opened(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")
