"""Conversations to imitate: stored runs, tasks' own solutions, and QUEST's two mid-training exercises."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import gymnasium

from agentlint.base.json_toml import load_json
from agentlint.base.text import tokens_to_allow
from agentlint.gym_env.terminal.env import BASH_TOOL
from agentlint.harness.condenser import Condenser
from agentlint.harness.condenser.evidence import STANDINGS, Claim, Evidence, events_in
from agentlint.harness.condenser.ranking import ranked
from agentlint.harness.episode import Episode
from agentlint.harness.replay.context import is_fenced, messages_of
from agentlint.harness.replay.tools import tools_of
from agentlint.lint.repo.databases import run_store
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import Message, Reply, Tool, ToolCall
from agentlint.plugin.models.scripted import Scripted
from agentlint.plugin.models.text_commands import as_text
from agentlint.plugin.run import Run
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.runs.importers import openai_chat
from agentlint.runs.importing import read_runs
from agentlint.runs.logs.logfile import EmbeddedLog, UnreadableLog
from agentlint.runs.store.refusals import refusal_test
from agentlint.training.policies.chat import ChatTokenizer

TRUSTED_JUDGES = ("label", "verifier")
LAST_WORDS = "Done."
EXTRACT = "You get a goal and a page. Quote the lines of the page that bear on the goal, one a line, and nothing else."
SHORTEST_PAGE, LONGEST_EXTRACT = 100, 200  # tokens


@dataclass(frozen=True)
class Conversation:
    """Messages whose replies are to be imitated, with the tools that were on offer."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()

    @property
    def task(self) -> str:
        return next((message.text for message in self.messages if message.role == "user"), "")


def stored(root: Path, on_refused: Callable[[], object], *, only_successes: bool) -> Iterator[Conversation]:
    """The run store's runs, as conversations.

    A success counts if a verifier or a person's label says so: a log's own signs are too weak to train on.
    """
    with run_store(Repository(root), "read") as store:
        for summary in store.summaries():
            is_success = summary.outcome.status == "success" and store.judge_of(summary.id) in TRUSTED_JUDGES
            if summary.set_aside or (only_successes and not is_success):
                continue
            if summary.refuses_training:
                on_refused()
                continue
            run = store.load(summary.id)
            steps = [step for step in run.steps if not step.thread]
            yield Conversation(messages_of(steps), [BASH_TOOL] if is_fenced(run) else tools_of(run))


def refusals_in(root: Path, files: Sequence[Path]) -> Callable[[Run], bool]:
    """Tells whether a conversation is refused by any of the chat files, or by what the run store has seen."""
    with run_store(Repository(root), "read") as store:
        known = store.refusals()
    lines = ((file, line) for file in files for line in file.read_bytes().splitlines())
    return refusal_test((run for file, line in lines for run in _as_runs(file, line)), known)


def from_file(
    path: Path, is_refused: Callable[[Run], bool] | None = None, on_refused: Callable[[], object] = lambda: None
) -> Iterator[Conversation]:
    """Read JSON Lines of `{"messages": [{"role", "content"}, ...]}`, less the conversations that refuse training."""
    lines = path.read_bytes().splitlines()
    is_refused = is_refused or refusal_test(run for line in lines for run in _as_runs(path, line))
    for number, line in enumerate(lines, 1):
        try:
            if any(map(is_refused, _as_runs(path, line))):
                on_refused()
            elif line.strip():
                yield Conversation([_plain_message(message) for message in load_json(line.decode())["messages"]])
        except UnicodeError as error:
            raise AgentlintError(f"{path}: line {number}: is not UTF-8 text; save it as UTF-8") from error
        except (ValueError, TypeError, KeyError) as error:
            wanted = 'is not {"messages": [{"role": "system", "user" or "assistant", "content": TEXT}, ...]}'
            raise AgentlintError(f"{path}: line {number}: {wanted}") from error


def solved(env: gymnasium.Env[Any, Any], episode: Episode) -> Conversation:
    """Play the task's own solution, in an episode that has just begun."""
    controls, messages = env.get_wrapper_attr("controls"), episode.messages
    answer = ""
    for action in env.get_wrapper_attr("solution")():
        words = action.partition(" ")[2] if isinstance(action, str) else ""
        if episode.result or action == controls.finish(words):
            answer = words
            break
        recorded = controls.recorded(action)
        episode.advance(Reply(Message("assistant", calls=(ToolCall("command", recorded.tool, recorded.arguments),))))
    if not episode.result:
        episode.advance(Reply(Message("assistant", answer or LAST_WORDS)))
    return Conversation(messages, episode.tools)


def condensing(conversation: Conversation, threshold: int) -> Iterator[Conversation]:
    """Each request that the condenser would put to a model, answered with the claims that it quotes without one."""
    listener = Scripted(lambda _: "")
    condenser, known = Condenser(threshold, listener), set[Claim]()
    for _ in _sessions(conversation.messages, condenser):
        if listener.asked:
            request, new = listener.asked.pop(), [claim for claim in condenser.state.claims if claim not in known]
            known = set(condenser.state.claims)
            lists = {name: [_entry(claim) for claim in new if claim.standing == name] for name in STANDINGS}
            yield Conversation([*request, Message("assistant", json.dumps(lists, ensure_ascii=False))])


def extraction(conversation: Conversation) -> Iterator[Conversation]:
    """Each long output, with the lines of it that the condenser ranks highest for the task."""
    for event in events_in(conversation.messages, 1):
        if (size := tokens_to_allow(event.output)) >= SHORTEST_PAGE:
            evidence = Evidence()
            evidence.add(replace(event, remark=""))
            pieces = list(evidence.pieces.values())
            best = ranked(pieces, evidence, conversation.task, min(size // 4, LONGEST_EXTRACT))
            if quoted := "\n".join(piece.claim.text for piece in pieces if piece in best):
                asked = Message("user", f"Goal: {conversation.task}\n\nPage:\n{event.output}")
                yield Conversation([Message("system", EXTRACT), asked, Message("assistant", quoted)])


def rows_of(conversation: Conversation, chat: ChatTokenizer, context: int, condense_at: int | None = None) -> list[Row]:
    """A conversation tokenised as a rollout would be, with a row for each stretch between condensations."""
    rows = []
    for opening, rest in _sessions(conversation.messages, Condenser(condense_at) if condense_at else None):
        row, texts = Row(), as_text([*opening, *rest], conversation.tools)
        start = len(texts) - len(rest)
        chat.add_input(row, texts[:start])
        for is_reply, turn in groupby(texts[start:], lambda message: message.role == "assistant"):
            if len(row.tokens) >= context:
                break
            if is_reply:
                chat.add_reply(row, "\n\n".join(message.text for message in turn))
            else:
                chat.add_input(row, list(turn))
        row.trim(context)
        rows += [row] if Kind.ACTION in row.kinds else []
    return rows


def _sessions(
    messages: Sequence[Message], condenser: Condenser | None
) -> Iterator[tuple[list[Message], list[Message]]]:
    """What each stretch starts from, and what was said in it. Each is given just after the fold that ends it."""
    turns = [position for position, message in enumerate(messages) if message.role == "assistant"]
    if not turns or not turns[0]:
        return
    opening, rest = list(messages[: turns[0]]), list[Message]()
    for start, end in zip(turns, [*turns[1:], None], strict=True):
        rest += messages[start:end]
        context = [*opening, *rest]
        if condenser and end and (condensed := condenser(context)) is not context:
            yield opening, rest
            opening, rest = condensed, []
    yield opening, rest


def _as_runs(path: Path, line: bytes) -> list[Run]:
    """A line of a chat file, as importing would read it. Whoever parses the line reports what is wrong with it."""
    try:
        return list(read_runs(EmbeddedLog(path, "", lambda: io.BytesIO(line)), {"openai-chat": openai_chat}, Counter()))
    except UnreadableLog:
        return []


def _entry(claim: Claim) -> dict[str, Any]:
    entry = {"claim": claim.text, "sources": claim.sources, "reason": claim.reason, "next_action": claim.next_action}
    return {key: value for key, value in entry.items() if value}


def _plain_message(given: Any) -> Message:
    """Tables of conversations write null for the keys that a message lacks. Any other key could change its sense."""
    match given:
        case {"role": "system" | "user" | "assistant" as role, "content": str(content), **others}:
            if all(value is None for value in others.values()):
                return Message(role, content.encode().decode())  # JSON can spell what a tokenizer cannot take
    raise ValueError(given)
