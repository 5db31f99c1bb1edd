"""`Research-v0`: the Gymnasium environment in which an agent searches documents and answers a question."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import gymnasium

from agentlint.base.text import one_line
from agentlint.gym_env.errors import EnvironmentFault, InvalidAction, SetupError, TaskError
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.search import Page, Search, reader
from agentlint.gym_env.research.synthesis import Synthesiser
from agentlint.gym_env.research.task import MAX_INSTRUCTION, ResearchTask
from agentlint.gym_env.research.task_set import ResearchTasks, TaskSource, Template, select
from agentlint.gym_env.rubrics import Scorer, Work
from agentlint.gym_env.spaces import UnicodeText
from agentlint.plugin import run
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Model, ModelSpec, Tool, ToolCall

Observation = dict[str, Any]
Info = dict[str, Any]
_T = TypeVar("_T")
PAGE = 4000  # characters
MAX_OUTPUT = 16_000
# It ends at a line's end or a space where it can: half of a number would be read as a number.
_PAGE = re.compile(rf"(?s).{{1,{PAGE}}}+\Z|.{{{PAGE // 2},{PAGE - 1}}}\n|.{{1,{PAGE - 1}}}\s|.{{{PAGE}}}")
_PAGE_NUMBER = re.compile(r"(.+) page ([1-9]\d{0,5})", re.DOTALL)
MAX_ACTION = 64_000
ARGUMENTS = {"search": "query", "open": "source", "answer": "text"}


class ResearchEnv(gymnasium.Env[Observation, str]):
    """A question, and documents to answer it from.

    An action is `search WORDS`, `open SOURCE` or `answer TEXT`. The answer ends the episode, and a rubric scores it.

    tasks: names or patterns of built-in tasks, task files, folders of them or `ResearchTask`s; each reset draws one.
    documents: a folder, or whatever the `search` plugin takes. With no `tasks`, each reset makes one from a folder.
    search: a search plugin's name, or the back end itself.
    judge: the model for a rubric's questions and for citation support. Without one, support goes by words.
    sandbox: where a rubric's Python checks run.
    results: how many a search shows.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 2}  # noqa: RUF012
    task_set = ResearchTasks

    def __init__(
        self,
        tasks: TaskSource | None = None,
        *,
        documents: str | Path | None = None,
        search: str | Search = "folder",
        judge: Model | ModelSpec | str | None = None,
        sandbox: str = "bubblewrap",
        results: int = 5,
        render_mode: str | None = None,
        plugins: Plugins | None = None,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        if not isinstance(results, int) or not 1 <= results <= 20:
            raise SetupError(f"results must be from 1 to 20, not {results!r}")
        self.render_mode, self._results = render_mode, results
        self._plugins = plugins or Plugins()
        self._scorer = Scorer(judge, sandbox, self._plugins)
        self._is_given = documents is not None or search != "folder"
        self._documents, self._back_end = documents, search
        self._sources: Sequence[ResearchTask | Template] = ()  # with none, tasks are made from the documents
        if tasks is not None or not self._is_given:
            self._sources = select("*" if tasks is None else tasks)
        self.action_space = UnicodeText(MAX_ACTION)
        self.observation_space = gymnasium.spaces.Dict(
            instruction=UnicodeText(MAX_INSTRUCTION), output=UnicodeText(MAX_OUTPUT)
        )
        self.controls = ResearchControls()
        self.task, self.answer = ResearchTask(""), ""
        # Nothing opens before the first reset: vector environments build a copy in the parent and then fork.
        self._opened: dict[object, Search] = {}
        self._search: Search | None = None
        self._running, self._screen = False, ""

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """`options` may hold "task", which is anything that `tasks` may be, for this episode alone."""
        super().reset(seed=seed)
        options = dict(options or {})
        sources = select(options.pop("task")) if "task" in options else self._sources
        if options:
            raise ValueError(f"the only option is 'task', not {next(iter(options))!r}")
        self._running, self.answer = False, ""
        random = Random(int(self.np_random.integers(2**63)))
        source = random.choice(sources or [self._synthesise])
        self.task = task = source if isinstance(source, ResearchTask) else source(random)
        if task.instruction not in UnicodeText(MAX_INSTRUCTION):
            raise TaskError(f"{task.name}: the instruction must be text of at most {MAX_INSTRUCTION:,} characters")
        if task.rubric:
            self._scorer.accept(task.rubric)
        self._search = self._documents_of(task) if sources else self._search
        self._running, self._screen = True, task.instruction
        return self._observation(""), self._info()

    def step(self, action: str) -> tuple[Observation, float, bool, bool, Info]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no episode is running: call reset()")
        try:
            verb, rest = parse(action)
            if verb == "answer":
                return self._score(rest)
            self._screen = self._find(rest) if verb == "search" else self._open(rest)
            return self._observation(self._screen), 0.0, False, False, self._info()
        except InvalidAction as refusal:
            return self._observation(str(refusal)), 0.0, False, False, self._info(error=str(refusal))
        except EnvironmentFault as fault:
            self._running = False
            return self._observation(""), 0.0, False, True, self._info(fault=str(fault))

    def render(self) -> Any:
        return self._screen if self.render_mode else None

    def close(self) -> None:
        for search in self._opened.values():
            getattr(search, "close", bool)()
        self._opened, self._search, self._running = {}, None, False

    def read_source(self, source: str) -> str | None:
        """The text that a citation stands for."""
        return reader(self)(source)

    def search(self, query: str, limit: int) -> Sequence[Page]:
        return _guarded(lambda: list(self._live().search(query, limit))[:limit])

    def read(self, source: str) -> Page | None:
        return _guarded(lambda: self._live().read(source))

    def solution(self) -> Iterator[str]:
        """From a fresh reset: a search and a look for each source of the reference, and then that answer."""
        if not self.task.reference:
            raise TaskError(f"{self.task.name} has no reference answer")
        for citation in Work(self.task.reference, read_source=self.read_source).citations:
            yield f"search {self.task.instruction.splitlines()[0]}"
            yield f"open {citation.source}"
        yield f"answer {self.task.reference}"

    def _live(self) -> Search:
        if not self._search:
            raise gymnasium.error.ResetNeeded("no documents are open: call reset()")
        return self._search

    def _documents_of(self, task: ResearchTask) -> Search:
        if task.texts:
            getattr(self._opened.get("texts"), "close", bool)()
            self._opened["texts"] = PassageIndex.of(task.texts)
            return self._opened["texts"]
        if not isinstance(self._back_end, str):
            return self._back_end
        if not (self._is_given or task.documents):
            raise TaskError(f"{task.name}: names no documents: give them with the option documents")
        place = self._documents if self._is_given else task.trusted_documents()
        if place in self._opened:
            _guarded(getattr(self._opened[place], "refresh", bool))
        else:
            self._opened[place] = _guarded(partial(self._plugins.load("searches", self._back_end), place))
        return self._opened[place]

    def _synthesise(self, random: Random) -> ResearchTask:
        self._search = self._documents_of(ResearchTask(""))
        if not isinstance(self._search, PassageIndex):
            raise SetupError("tasks are made only from a folder: with another search back end, give tasks")
        return Synthesiser(self._search, scorer=self._scorer).draw(random)

    def _find(self, query: str) -> str:
        found = self.search(query, self._results)
        hits = (f"[{page.source}] {one_line(page.title)}\n  {one_line(page.text)[:500]}" for page in found)
        return "\n\n".join(hits) or "Nothing was found. Try other words."

    def _open(self, source: str) -> str:
        paged = _PAGE_NUMBER.fullmatch(source)
        source, number = (paged[1], int(paged[2])) if paged else (source, 1)
        if not (page := self.read(source.strip("[]`'\" "))):
            raise InvalidAction(f"There is no source {source[:200]!r}. Open one that a search has shown.")
        texts = _PAGE.findall(page.text) or [""]
        if number > len(texts):
            raise InvalidAction(f"{page.source} ends before page {number}.")
        following = f"{page.source} page {number + 1}" if number < len(texts) else page.next
        shown = f"[{page.source}] {page.title}\n\n{texts[number - 1]}"
        return f"{shown}\n\n(Next: {following})" if following else shown

    def _score(self, answer: str) -> tuple[Observation, float, bool, bool, Info]:
        self._running, self.answer = False, answer
        if not self.task.rubric:
            return self._observation(""), 0.0, True, False, self._info()
        score = self._scorer.score(self.task.rubric, Work(answer, self.task.instruction, read_source=reader(self)))
        self._screen = str(score)
        return self._observation(""), score.reward, True, False, self._info(**score.as_info())

    def _observation(self, output: str) -> Observation:
        return {"instruction": self.task.instruction, "output": output.replace("\0", "")[:MAX_OUTPUT]}

    def _info(self, **facts: Any) -> Info:
        usual = {"is_success": False, "error": "", "fault": ""}
        return {"task": self.task.name, "scored": bool(self.task.rubric), **usual, **facts}


def _guarded(call: Callable[[], _T]) -> _T:
    try:
        return call()
    except (AgentlintError, gymnasium.error.Error):
        raise
    except Exception as error:
        raise EnvironmentFault(f"the search back end failed: {error!r}") from error


def parse(action: Any) -> tuple[str, str]:
    """An action's verb, and the rest of it."""
    if not isinstance(action, str) or len(action) > MAX_ACTION or "\0" in action:
        raise InvalidAction(f"An action is text of at most {MAX_ACTION:,} characters, with no NUL.")
    verb, rest, *_ = [*action.split(maxsplit=1), "", ""]
    verb = verb.lower().removesuffix(":")
    if verb not in ARGUMENTS or not (rest or verb == "answer"):
        raise InvalidAction("An action is 'search WORDS', 'open SOURCE' or 'answer TEXT'.")
    return verb, rest.strip()


def _tool(name: str, description: str) -> Tool:
    argument = ARGUMENTS[name]
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return Tool(name, description, parameters)


class ResearchControls:
    """The `search` and `open` tools: turns a model's calls into the environment's actions."""

    briefing = (
        "You answer a question from a collection of documents. Search them, and open what looks useful. "
        "Then reply with your answer and no tool call. After each statement, cite the source that you read it in, "
        "in square brackets, exactly as it was shown: [folder/page.md#section]."
    )
    tools = (
        _tool("search", "Search the documents by keywords."),
        _tool("open", "Read a source that a search or a page has named."),
    )

    def actions(self, call: ToolCall) -> Sequence[str]:
        value = call.arguments.get(ARGUMENTS[call.name])
        if not isinstance(value, str | int | float) or not str(value).strip():
            raise InvalidAction(f"{call.name} needs '{ARGUMENTS[call.name]}', as text.")
        parse(action := f"{call.name} {value}")
        return [action]

    def finish(self, answer: str) -> str:
        return f"answer {answer}".replace("\0", "")[:MAX_ACTION]

    def recorded(self, action: str) -> run.Action:
        verb, rest = parse(action)
        return run.Action(verb, {ARGUMENTS[verb]: rest})

    def seen(self, observation: Any, info: Mapping[str, Any]) -> run.Observation:
        return run.Observation(observation["output"], is_error=bool(info["error"]))
