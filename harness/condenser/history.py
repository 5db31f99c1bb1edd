"""A conversation as the things that the agent did and saw."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentlint.base.text import clip_middle, one_line
from agentlint.plugin.model import Message, ToolCall

LONGEST_LABEL = 100
_HIT = re.compile(r"^\[([^\]\n]+)\]", re.MULTILINE)


@dataclass(frozen=True)
class Event:
    """One tool call with its output, or a remark with no call."""

    step: int
    remark: str  # what the agent said first
    call: ToolCall | None = None
    output: str = ""
    failed: bool = False
    refused: bool = False  # by the harness, so that it never happened

    @property
    def action(self) -> str:
        if not self.call:
            return ""
        return f"{self.call.name} {json.dumps(self.call.arguments, ensure_ascii=False, sort_keys=True)}"

    @property
    def label(self) -> str:
        brief = self._brief(LONGEST_LABEL)
        if self.refused:
            return f"{brief} (refused)"
        return f"{brief} (failed)" if self.failed else brief

    @property
    def is_search(self) -> bool:
        return bool(self.call and self.call.name == "search")

    @property
    def document(self) -> str:
        """The name that cites what was opened, if anything was."""
        return one_line(str(self.call.arguments.get("source", ""))).strip("[]") if self.call else ""

    @property
    def source(self) -> str:
        if self.document and not self.failed:
            return re.sub(r" page \d+$", "", self.document)
        return f"step {self.step}: {self._brief(LONGEST_LABEL // 2)}"

    @property
    def remark_source(self) -> str:
        return f"your words at step {self.step}"

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each source with what was seen of it. A search shows a little of several."""
        parts = _HIT.split(self.output) if self.is_search else []
        if len(parts) > 1:
            yield from zip(parts[1::2], parts[2::2], strict=True)
        elif self.document and not self.failed:
            path = re.escape(self.source.partition("#")[0])
            yield self.source, re.sub(rf"(?m)^\[{path}[^\]\n]*\] ?|^\(Next: .*\)\Z", "", self.output)
        elif self.output.strip():
            yield self.source, self.output

    def _brief(self, length: int) -> str:
        """The call in a few words. A path or an option says more of an action than the text that it wrote."""
        if not self.call:
            return ""
        values = {name: str(value) for name, value in self.call.arguments.items()}
        if len(values) > 1:
            kept = [f"{name}={value}" for name, value in values.items() if "\n" not in value]
            return f"{self.call.name} {_short(' '.join(kept), length)}"
        return " ".join([self.call.name, *(_short(value, length) for value in values.values())])


def events_in(messages: Sequence[Message], first_step: int) -> list[Event]:
    events: list[Event] = []
    for position, message in enumerate(messages):
        if message.role != "assistant":
            continue
        # Some servers give every call the same id, so answers are matched by their order.
        answers = iter(messages[position + 1 : position + 1 + len(message.calls)])
        for index, call in enumerate(message.calls or (None,)):
            answer = next(answers, Message("tool"))
            failed = answer.is_error or bool(re.search(r"\[exit status \d+\]$", answer.text))
            remark, refused = "" if index else message.text, bool(answer.warning and not answer.text)
            events.append(Event(first_step + len(events), remark, call, answer.text, failed, refused))
    return events


def _short(text: str, length: int) -> str:
    return clip_middle(one_line(text), length, "…", head=length // 3)
