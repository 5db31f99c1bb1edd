"""Gets a model's or an agent's verdicts for `archive`, from the cache where it can."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from agentlint.base.text import count
from agentlint.cli.options.agents import take_agent
from agentlint.lint.judge.model_judge import BATCH, Examination, briefing, examine, questions_in
from agentlint.lint.judge.reply_cache import ReplyCache
from agentlint.lint.judge.verdicts import LABELS, Verdicts
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Model
from agentlint.plugin.models import open_model

AGENT_BATCH = 120  # an agent pays for its own long prompt with every request


class ChosenJudge(NamedTuple):
    name: str
    spec: object  # what its answers are cached under
    open: Callable[[], Model]
    batch: int = BATCH


class Judgement(NamedTuple):
    judge: str
    verdicts: Verdicts
    cached: int
    unjudged: int
    examination: Examination

    def as_json(self) -> dict[str, object]:
        requests = self.examination.requests
        counts = {"judged": len(self.verdicts), "cached": self.cached, "unjudged": self.unjudged}
        return {"name": self.judge, **counts, "requests": len(requests), "tokens": sum(one.tokens for one in requests)}

    def summary(self) -> str:
        tokens = sum(one.tokens for one in self.examination.requests)
        cost = f"{self.cached:,} from the cache, {count(tokens, 'token')}"
        return f"{self.judge} judged {count(len(self.verdicts), 'passage')} ({cost})."

    def shortfall(self) -> str:
        if not self.unjudged:
            return ""
        why = "gave no usable verdict"
        if self.examination.failures:
            why = "would have archived test passages that are plainly needed, so it was not believed"
        return f"{self.judge} {why}: {count(self.unjudged, 'passage')} left unjudged"


def chosen_judge(given: dict[str, Any], plugins: Plugins) -> ChosenJudge:
    """From the values of `--model`, `--agent` and their companions."""
    if not any(value for name, value in given.items() if name != "model"):
        spec = given["model"]
        return ChosenJudge(spec.name, spec, lambda: open_model(spec, plugins))
    if not given["agent"]:
        raise click.UsageError("the options for an outside agent need --agent")
    from agentlint.harness.agents.as_model import agent_as_model

    agent = take_agent(dict(given))
    model = agent_as_model(agent, plugins=plugins)
    return ChosenJudge(model.name, agent, lambda: model, AGENT_BATCH)


def judgement_of(judge: ChosenJudge, files: list[GuidanceFile], kept: frozenset[str]) -> Judgement:
    questions, answers, examination = questions_in(files, kept), ReplyCache(judge.spec, briefing()), Examination()
    known = answers.known()
    cached = {question.id: known[question.id] for question in questions if known.get(question.id) in LABELS}
    if new := [question for question in questions if question.id not in cached]:
        model = judge.open()
        with click.progressbar(
            length=len(new), label="Judging", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            try:
                examine(model, new, examination, batch=judge.batch, on_progress=bar.update)
            finally:
                answers.add(examination.verdicts)
    verdicts = cached | examination.verdicts
    return Judgement(judge.name, verdicts, len(cached), len(questions) - len(verdicts), examination)
