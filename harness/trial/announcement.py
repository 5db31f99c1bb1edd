"""What is worth knowing about a trial before paying for it."""

from collections.abc import Iterator

from agentlint.base.text import count, dollars, roughly
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.harness.attempt import open_environment
from agentlint.harness.task_fit import commands_that_cannot_run
from agentlint.harness.trial.api import Trial
from agentlint.harness.trial.forecast import FEWEST_PAIRS, FEWEST_STEPS, STEPS, Forecast, forecast
from agentlint.harness.trial.plan import TrialPlan
from agentlint.harness.trial.summary import points, size_of
from agentlint.plugin.manager import Plugins
from agentlint.runs.conduct.questions import QUESTIONS


def plan_in_words(trial: Trial) -> Iterator[str]:
    plan, ahead = trial.plan, trial.forecast
    done = len(plan.jobs) - ahead.runs
    reused = f" {done:,} are done already, so {ahead.runs:,} are left." if done else ""
    yield f"Planned {size_of(plan)}. Arms: {', '.join(arm.name for arm in plan.arms)}.{reused}"
    if not ahead.runs:
        return
    yield _cost_in_words(trial, ahead)
    if judge := plan.attempt.judge:
        yield f"On top of that, {judge.name} reads each run {len(QUESTIONS)} times, as the judge."
    if plan.reruns:
        yield f"If an arm looks harmful, up to {2 * plan.reruns * (len(plan.arms) - 1):,} more runs settle it."
    how = "going by the runs so far" if ahead.measured_pairs >= FEWEST_PAIRS else "as is assumed"
    enough = max(roughly(ahead.tasks_for_verdict), len(plan.tasks) + 1)
    more = f" About {enough:,} tasks would make it 80%; --repeats or a wider --margin help too."
    yield (
        f"Chance of a verdict: {ahead.chance_of_verdict:.0%} that an arm as good as {plan.arms[0].name} is shown to "
        f"be within {points(plan.margin)}, if {ahead.disagreement:.0%} of pairs differ by chance, {how}."
        + (more if ahead.chance_of_verdict < 0.75 else "")
    )


def _cost_in_words(trial: Trial, ahead: Forecast) -> str:
    """Cost grows with the square of a run's length, so no single figure is honest before a run is measured."""
    plan = trial.plan
    hint = "" if plan.prices.by_model else " --price INPUT,CACHED,OUTPUT gives dollars."
    if ahead.measured_runs:
        return f"Cost: about {_amount(plan, ahead)}, going by {count(ahead.measured_runs, 'run')} so far.{hint}"
    short, steps = forecast(plan, trial.reusable, FEWEST_STEPS), min(STEPS, plan.attempt.limits.steps)
    costs = f"about {_amount(plan, ahead)} if runs take {count(steps, 'step')}"
    if steps > FEWEST_STEPS:
        costs = f"about {_amount(plan, short)} if runs take {FEWEST_STEPS} steps, and {costs}"
    return f"Cost: not measured yet; {costs}. --budget-runs 4 measures it, and those runs are reused.{hint}"


def _amount(plan: TrialPlan, ahead: Forecast) -> str:
    tokens = f"{roughly(ahead.tokens):,} tokens"
    if ahead.cost is None:
        return tokens
    price = dollars(ahead.cost) if plan.prices.by_model else f"priced like {roughly(round(ahead.cost)):,} uncached ones"
    return f"{tokens} ({price})"


def cautions(trial: Trial) -> Iterator[str]:
    yield from likenesses(trial.plan)
    yield from (f"left out {name}, which an arm gives away: {leak}" for name, leak in trial.left_out.items())
    yield from (f"every arm gives {name} away: {leak}" for name, leak in trial.given_away.items())
    if len(trial.reusable) < len(trial.plan.jobs) and not trial.setup.ray_address:
        yield from _missing_commands(trial.plan)


def likenesses(plan: TrialPlan) -> Iterator[str]:
    baseline, *others = plan.arms
    for arm in (arm for arm in others if plan.model_of(arm.name) == plan.model_of(baseline.name)):
        if arm.files == baseline.files:
            yield f"{arm.name} and {baseline.name} have the same guidance, so only chance can part them."
        elif plan.briefings[arm.name][:2] == plan.briefings[baseline.name][:2]:  # its text and its skills
            yield f"{arm.name} and {baseline.name} differ only in files that are not loaded when a run starts."


def _missing_commands(plan: TrialPlan) -> Iterator[str]:
    """Tried on the newest mined task. Others are not of this project, and its commands mean nothing there."""
    mined = [task for task in plan.tasks if task.commit]
    if not mined or plan.attempt.agent.is_logged_in:
        return
    newest, missing = max(mined, key=lambda task: task.name).value, dict[str, None]()
    with open_environment(plan.attempt, Plugins(plan.attempt.disabled_plugins)) as env:
        for arm in plan.arms:
            if arm.files and isinstance(terminal := env.unwrapped, TerminalEnv):
                missing |= dict.fromkeys(commands_that_cannot_run(terminal, newest, arm.files, plan.attempt.load_as))
    yield from (f"the guidance names `{command}`, which cannot run in the tasks" for command in missing)
