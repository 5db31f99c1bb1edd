"""The built-in rules."""

from agentlint.plugin import hookimpl

RULES = {
    "generic-advice": "dead_weight",
    "persona": "dead_weight",
    "ritual": "dead_weight",
    "step-script": "dead_weight",
    "boilerplate": "dead_weight",
    "directory-tree": "dead_weight",
    "dependency-list": "dead_weight",
    "inventory": "dead_weight",
}


@hookimpl
def agentlint_rules() -> dict[str, str]:
    return {name: f"agentlint.lint.rules.{module}:{name.replace('-', '_')}" for name, module in RULES.items()}
