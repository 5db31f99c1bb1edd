"""The adapter for `hf:MODEL`: a Hugging Face model in this process, on the GPU if there is one."""

import inspect
import io
import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agentlint.plugin.cores.loading import best_device, load_model, load_processor
from agentlint.plugin.model import (
    ContextOverflow,
    Message,
    ModelError,
    ModelSpec,
    ModelUnavailable,
    Reply,
    Tool,
    ToolsUnsupported,
)
from agentlint.plugin.models.conversation import read_call, stop_of, well_formed, without_thinking

# isort: split
# After `loading`, which says how to install these and turns telemetry off.
import torch
import transformers
from jinja2 import TemplateError
from PIL import Image

Enough = Callable[[str], bool]
MAX_TOKENS = 1024
_generating = threading.Lock()  # the random state belongs to the whole process


class HuggingFace:
    def __init__(self, spec: ModelSpec) -> None:
        if spec.base_url or spec.key_env:
            raise ModelError(f"{spec.name} runs in this process; for a server, use openai:{spec.model} with --base-url")
        self.name, self._spec = spec.name, spec
        self._processor = load_processor(spec.model)
        if not self._processor.chat_template:
            raise ModelError(f"{spec.name} has no chat template; choose an instruction-tuned model")
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._sees = self._tokenizer is not self._processor
        self._model = load_model(spec.model).to(best_device())
        self._context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        special = (token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special)
        self._special = re.compile("|".join(re.escape(token) for token in special if len(token) > 1) or "(?!)")
        ends = self._model.generation_config.eos_token_id
        self._ends = list({*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None})
        renamed = "cache" in inspect.signature(self._model.forward).parameters
        self._cache_name = "cache" if renamed else "past_key_values"
        self._last: tuple[torch.Tensor, Any] | None = None  # the tokens last read, and their keys and values

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        return self._reply(messages, [tool.as_function() for tool in tools] or None, seed, None)

    def reply_until(self, messages: Sequence[Message], enough: Enough, seed: int | None) -> Reply:
        return self._reply(messages, None, seed, enough)

    def _reply(self, messages: Sequence[Message], functions: Any, seed: int | None, enough: Enough | None) -> Reply:
        with _generating, torch.inference_mode():
            if functions and not self._calls_tools(functions):
                raise ToolsUnsupported(f"{self.name} has no templates for writing and reading tool calls")
            inputs = self._inputs(well_formed(messages, self.name), functions).to(self._model.device)
            prompt = inputs["input_ids"][0]
            written, cached = self._generate(inputs, seed, enough)
            message = self._read(written, prompt.tolist(), functions)
        return Reply(
            message, stop_of(message, cut_off=written[-1] not in self._ends), len(prompt), len(written), cached
        )

    def _calls_tools(self, functions: Any) -> bool:
        if not getattr(self._tokenizer, "response_template", None):
            return False
        hello = [Message("user", "Hello.")]
        return not torch.equal(self._inputs(hello, functions)["input_ids"], self._inputs(hello, None)["input_ids"])

    def _inputs(self, messages: Sequence[Message], functions: Any) -> Any:
        try:
            return self._processor.apply_chat_template(
                [self._turn(message) for message in messages],
                tools=functions,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            )
        except TemplateError as error:
            if messages[0].role != "system":
                raise ModelError(f"the chat template of {self.name} rejects the conversation: {error}") from error
        # Some templates have no system role.
        return self._inputs(well_formed([replace(messages[0], role="user"), *messages[1:]], self.name), functions)

    def _turn(self, message: Message) -> dict[str, Any]:
        if message.images and not self._sees:
            raise ModelError(f"{self.name} cannot see images; choose a vision model")
        # A file that holds `<|im_end|>` must not end the turn that shows it.
        text = self._special.sub(lambda token: f"{token[0][0]}\u200b{token[0][1:]}", message.text)
        pictures = [{"type": "image", "image": Image.open(io.BytesIO(png)).convert("RGB")} for png in message.images]
        content = [*pictures, {"type": "text", "text": text}] if self._sees else text
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
        links = {"tool_calls": calls, "tool_call_id": message.call_id}
        return {"role": message.role, "content": content, **{name: link for name, link in links.items() if link}}

    def _generate(self, inputs: Any, seed: int | None, enough: Enough | None) -> tuple[list[int], int]:
        """The new tokens, and how many of the prompt's did not need reading again."""
        prompt, limit = inputs["input_ids"][0], self._spec.max_tokens or MAX_TOKENS
        if self._context and len(prompt) >= self._context:
            raise ContextOverflow(f"{self.name} reads {self._context:,} tokens, and was given {len(prompt):,}")
        settings: dict[str, Any] = {}
        if (temperature := self._spec.temperature) is not None:
            settings = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        if enough:
            settings["stopping_criteria"] = [partial(self._has_said, enough, prompt.tolist())]
        if cached := self._reusable(prompt):
            settings[self._cache_name] = self._last and self._last[1]
        self._last, started = None, time.monotonic()
        with torch.random.fork_rng(devices=[], enabled=seed is not None):
            if seed is not None:
                torch.manual_seed(seed)
            try:
                output = self._model.generate(
                    **inputs,
                    **settings,
                    max_new_tokens=min(limit, self._context - len(prompt)) if self._context else limit,
                    max_time=self._spec.timeout,
                    eos_token_id=self._ends,
                    pad_token_id=self._ends[0],
                    return_dict_in_generate=True,
                )
            except torch.OutOfMemoryError:
                raise ModelUnavailable(f"{self.name} ran out of GPU memory at {len(prompt):,} tokens") from None
        written: list[int] = output.sequences[0, len(prompt) :].tolist()
        if written[-1] not in self._ends and time.monotonic() - started > self._spec.timeout:
            raise ModelUnavailable(f"{self.name} timed out")
        if not self._sees and _can_be_cropped(cache := output.get(self._cache_name)):
            self._last = output.sequences[0, :-1], cache
        return written, cached

    def _has_said(self, enough: Enough, prompt: list[int], tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        ends_a_line = "\n" in self._tokenizer.decode(tokens[0, -1:])
        done = ends_a_line and enough(self._read(tokens[0, len(prompt) :].tolist(), prompt, None).text)
        return torch.tensor([done], device=tokens.device)

    def _reusable(self, prompt: torch.Tensor) -> int:
        """Crops the last cache to what this prompt shares with it. A turn then costs only its own tokens."""
        if not self._last:
            return 0
        tokens, cache = self._last
        length = min(len(tokens), len(prompt) - 1)
        shared = int((tokens[:length] == prompt[:length]).cumprod(0).sum())
        if shared < len(tokens):
            cache.crop(shared - len(tokens))
        return shared

    def _read(self, written: list[int], prompt: list[int], functions: Any) -> Message:
        opened = "<think>" if self._tokenizer.decode(prompt[-4:]).rstrip().endswith("<think>") else ""
        text = without_thinking(opened + self._tokenizer.decode(written, skip_special_tokens=True))
        if not getattr(self._tokenizer, "response_template", None):
            return Message("assistant", text)
        try:
            said = self._tokenizer.parse_response(written, prefix=prompt, tools=functions)
            asked = [call["function"] for call in said.get("tool_calls") or ()]
            calls = tuple(read_call("", call["name"], call.get("arguments")) for call in asked)
        except (ValueError, LookupError, TypeError) as error:
            broken = replace(read_call("", "unreadable", None), problem=f"The tool call cannot be read: {error}")
            return Message("assistant", text, calls=(broken,) if functions else ())
        return Message("assistant", said.get("content") or "", calls=calls)


def _can_be_cropped(cache: Any) -> bool:
    """Sliding windows and recurrent layers forget what came before."""
    plain = transformers.cache_utils.DynamicLayer
    return type(cache) is transformers.DynamicCache and all(type(layer) is plain for layer in cache.layers)
