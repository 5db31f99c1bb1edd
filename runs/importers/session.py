"""What most importers share: a transcript that knows who wrote each prompt, and messages made of content blocks."""

from dataclasses import replace
from typing import Any

from agentlint.plugin.run import Action, Observation, Run
from agentlint.runs.commands.tools import action_of, first_of, hides_a_command, observation_of
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.logs.user_turns import feedback_in
from agentlint.runs.transcript import Transcript, text_of

MAX_RUNNING_OUTPUT = 100_000  # kept from each end of a long-running command's output
# Content blocks, as Cursor, Droid, Pi and Entire each spell them.
CALLS = frozenset({"tool_use", "tool-call", "toolCall"})
RESULTS = frozenset({"tool_result", "tool-result"})
UNKEPT = frozenset({"image", "reasoning", "redacted", "redacted-reasoning", "redacted_thinking", "thinking"})
# These agents' own names, in lower case and without underscores.
SHELLS = frozenset({"execute", "runterminalcommand", "runterminalcommandv2"})
EDITORS = frozenset(
    "applypatch delete deletefile editfile editfilev2 editnotebook multistrreplace searchreplace strreplace "
    "write".split()
)
PATH_KEYS = ("target_file", "targetFile", "relativeWorkspacePath", "target_notebook")


class SessionTranscript(Transcript):
    """The transcript of a session that a person, a script or both may have driven."""

    def __init__(self, agent: str, log: LogFile) -> None:
        super().__init__(agent)
        self.log = log
        self.is_headless = False  # whether a program writes the prompts that come now
        self._has_a_person = self._has_a_script = False

    def prompt(self, content: Any) -> None:
        """Take a message in the user's turn. Each part of a list is judged by itself."""
        for part in content if isinstance(content, list) else [content]:
            if self.thread or (self.is_headless and self._has_a_person):
                self.say("system", part)
            else:
                self._hear(text_of(part))

    def call(self, call_id: object, action: Action) -> None:
        if hides_a_command(action):
            self.log.unread(action.tool)
        super().call(call_id, action)

    def take_feedback(self, refusal: str) -> None:
        """Keep what the user typed while refusing a call, even a sub-agent's."""
        if not self.is_headless and (typed := feedback_in(refusal)):
            self.say("user", typed)

    def continue_answer(self, call_id: object, more: Observation) -> None:
        """Add to the result of a command that was still running when its call was answered."""
        step = self.step_of(call_id)
        if step and step.observation and step.observation.exit_code is None:
            text = step.observation.text + more.text
            if len(text) > 2 * MAX_RUNNING_OUTPUT:
                text = text[:MAX_RUNNING_OUTPUT] + text[-MAX_RUNNING_OUTPUT:]
            self.answer(call_id, replace(more, text=text))

    def run(self) -> Run:
        self.note(scripted=not self._has_a_person and (self._has_a_script or self.is_headless))
        return super().run()

    def _hear(self, text: str) -> None:
        before = len(self.steps)
        self.say("user", text)
        if not any(step.role == "user" for step in self.steps[before:]):
            return
        if self.is_headless:
            self._has_a_script = True
        elif not self._has_a_person:
            self._has_a_person = True
            # A person has resumed a script's session, so the run as a whole can no longer be marked.
            for at in range(before if self._has_a_script else 0):
                if self.steps[at].role == "user":
                    self.steps[at] = replace(self.steps[at], role="system")


def blocks_of(content: Any) -> list[Record]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def take_block(transcript: SessionTranscript, role: str, block: Record, cwd: str = "") -> None:
    """`cwd` is where each command starts, or empty if the agent keeps one shell."""
    kind = block.get("type", "text")
    if kind == "text" and role == "assistant":
        transcript.say("agent", block)
    elif kind == "text":
        transcript.say("user" if role == "user" and not transcript.thread else "system", block)
    elif kind in CALLS:
        action = action_named(first_of(block, "name", "toolName"), first_of(block, "input", "args", "arguments"), cwd)
        transcript.call(first_of(block, "id", "toolCallId"), action)
    elif kind in RESULTS:
        result = observation_of(first_of(block, "content", "result"), is_error=first_of(block, "is_error", "isError"))
        transcript.answer(first_of(block, "tool_use_id", "toolCallId"), result)
    elif kind not in UNKEPT:
        transcript.log.skip(kind)


def action_named(tool: Any, arguments: Any, cwd: Any = "") -> Action:
    """Like `action_of`, for the tools of Cursor and Droid as well."""
    plain = str(tool).lower().replace("_", "")
    action = action_of("shell" if plain in SHELLS else "edit" if plain in EDITORS else tool, arguments, cwd)
    if action.edits and (path := first_of(action.arguments, *PATH_KEYS)):
        action = replace(action, edits=(str(path),))
    return replace(action, tool=str(tool or "unknown"))
