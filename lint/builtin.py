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
    "shouting": "shouting",
    "formatter-rule": "formatter_rule",
    "duplicate-text": "duplicate_text",
    "copied-file": "copied_file",
    "opposed-rules": "opposed_rules",
    "long-procedure": "long_procedure",
    "heavy-import": "cost",
    "over-budget": "cost",
    "missing-path": "references",
    "stale-tree": "stale_tree",
    "broken-link": "references",
    "broken-import": "references",
    "missing-command": "commands",
    "wrong-package-manager": "commands",
    "replaced-tool": "replaced_tool",
    "over-byte-limit": "not_loaded",
    "hidden-file": "not_loaded",
    "link-as-text": "not_loaded",
    "ignored-setting": "not_loaded",
    "unreadable-file": "not_loaded",
    "misnamed-file": "not_loaded",
    "import-chain": "imports",
    "punctuated-import": "imports",
    "inert-import": "imports",
    "dead-glob": "scopes",
    "scope-key": "scopes",
    "frontmatter": "skills",
    "skill-spec": "skills",
    "skill-collision": "skills",
    "dropped-skill": "skills",
    "long-skill": "skill_bodies",
    "skill-trigger": "skill_bodies",
    "unlinked-reference": "skill_bodies",
    "secret": "hazards",
    "invisible-unicode": "hazards",
    "unknown-directive": "directives",
}


@hookimpl
def agentlint_rules() -> dict[str, str]:
    rules = {name: f"agentlint.lint.rules.{module}:{name.replace('-', '_')}" for name, module in RULES.items()}
    return rules | {"rarely-needed": "agentlint.lint.slim.forecast:rarely_needed"}
