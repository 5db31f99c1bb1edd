"""The judge of a rubric: a model that answers its questions, checks citations and marks answers."""

from collections.abc import Mapping

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.plugin.judging import JudgePrompt, JudgeVerdict
from agentlint.plugin.model import ContextOverflow, Model, ModelUnavailable, ask

TRIES = 3
_MARK = r"(10(?:\.0+)?|\d(?:\.\d+)?)(?: ?/ ?10)?"


class JudgeFault(EnvironmentFault):
    """The judge gave no verdict. The work has neither passed nor failed."""


class RubricJudge:
    """A judge model at work on one score. `tokens` counts what it has read and written."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.tokens = 0

    def holds(self, question: str, exhibits: Mapping[str, str]) -> tuple[bool, str]:
        """Whether the answer to `question` is yes, and the reason."""
        verdict = self._ask(JudgePrompt(question, exhibits, "yes or no"))
        return verdict.answer == "yes", verdict.reason

    def supports(self, source: str, claim: str) -> bool | None:
        """Whether the source supports the claim. None where there is nothing to verify."""
        question = "Does the source support the claim? Say unknown only if the claim states nothing to verify."
        exhibits = {"source": source, "claim": claim}
        verdict = self._ask(JudgePrompt(question, exhibits, "supported, unsupported or unknown"))
        return {"supported": True, "unsupported": False}.get(verdict.answer)

    def marks(self, criterion: str, task: str, first: str, second: str) -> tuple[float, float]:
        """The marks of two answers, each from 0 to 10."""
        question = f"Mark answer A and answer B from 0 to 10 on this alone: {criterion}"
        exhibits = {"task": task, "answer A": first, "answer B": second}
        pattern = f"A ?[=:] ?{_MARK}[ ,;]+B ?[=:] ?{_MARK}"
        marks = self._ask(JudgePrompt(question, exhibits, "A=<mark> B=<mark>", pattern)).groups
        return float(marks[0]), float(marks[1])

    def _ask(self, question: JudgePrompt) -> JudgeVerdict:
        for attempt in range(TRIES):
            try:
                reply = ask(self._model, question.system, question.prompt, seed=attempt)
            except (ModelUnavailable, ContextOverflow) as error:
                raise JudgeFault(f"the judge failed: {error}") from error
            self.tokens += reply.input_tokens + reply.output_tokens
            if reply.stop == "done" and (verdict := question.read(reply.message.text)):
                return verdict
        last = reply.message.text[-200:]
        raise JudgeFault(f"the judge gave no readable verdict in {TRIES} tries; it last said {last!r}")
