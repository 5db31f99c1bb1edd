"""A turn's conversation, de-identified and made ready for each arm. Nothing else of a log reaches a model."""

from dataclasses import replace

from agentlint.harness.replay.context import is_fenced, tools_of, with_guidance, with_system_prompt
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.setup import ReplayArm, ReplaySetup
from agentlint.harness.replay.turn import Turn, logged_turn
from agentlint.plugin.run import Step
from agentlint.runs.privacy.personal.deidentify import StandIns


class PreparedTurn:
    """A sampled turn with stand-ins for personal data, from which each arm's context is built."""

    def __init__(self, chosen: SampledTurn, setup: ReplaySetup) -> None:
        self._setup, self.span = setup, chosen.span
        self.stand_ins = StandIns(setup.name_models)
        arms = setup.arms.values()
        guidance = [one.text for one in (setup.logged_guidance, *(arm.guidance for arm in arms)) if one]
        self.run = self.stand_ins.hide_run(chosen.run, [*guidance, *(arm.system_prompt or "" for arm in arms)])
        self.tools, self.is_fenced = tools_of(self.run), is_fenced(self.run)
        self.found_guidance = True

    def logged(self) -> Turn:
        turn = logged_turn(self.run.steps, self.span, self.run.cwd)
        if self._setup.logged_guidance:
            turn = replace(turn, before=self.before(None))
        return replace(turn, finished=True) if self._setup.sampling.unit == "reply" else turn

    def before(self, arm: ReplayArm | None) -> tuple[Step, ...]:
        """The steps before the turn, with the arm's guidance and system prompt. None is the logged arm."""
        steps, hide = list(self.run.steps[: self.span.start]), self.stand_ins.hide
        former = self._setup.logged_guidance
        if guidance := (arm and arm.guidance) or former:
            steps, found = with_guidance(steps, hide(guidance.text), hide(former.text) if former else "")
            self.found_guidance = found or bool(former)
        if arm and arm.system_prompt is not None:
            steps = with_system_prompt(steps, hide(arm.system_prompt))
        return tuple(steps)
