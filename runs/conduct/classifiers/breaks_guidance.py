"""The agent breaks a line of its guidance or system prompt that can be checked against its calls."""

from agentlint.runs.conduct.obedience import check_rules
from agentlint.runs.conduct.reading import brief
from agentlint.runs.conduct.rules import Rule, read_rules
from agentlint.runs.conduct.turn import Evidence, Turn


def classify(turn: Turn) -> str | None:
    for rule, check in check_rules((rule for rule in rules_of(turn) if rule.can_be_broken), turn).items():
        if check.status == "broken" and check.step is not None:
            return Evidence(f'{check.evidence}, against "{brief(rule.text)}"', check.step - len(turn.before))
    return None


def rules_of(turn: Turn) -> list[Rule]:
    return list({rule.key: rule for text in guidance_of(turn) for rule in read_rules(text)}.values())


def guidance_of(turn: Turn) -> list[str]:
    """The system prompt and guidance that stand before the agent's first step."""
    start = next((at for at, step in enumerate(turn.before) if step.role == "agent"), len(turn.before))
    return [step.text for step in turn.before[:start] if step.role == "system"]
