"""Files that were meant for agents, but whose names differ in case from those that agents look for."""

import posixpath

from agentlint.lint.agents import COPILOT_INSTRUCTIONS, RULE_FORMATS, SKILL_FOLDERS

USUAL_NAMES = {
    name.lower(): name for name in ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
}


def rightly_cased(path: str) -> str:
    """The name that agents look for, of which `path` is a spelling; or else `path`."""
    folder, slash, base = path.rpartition("/")
    lowered = base.lower()
    if path.lower() == COPILOT_INSTRUCTIONS:
        return COPILOT_INSTRUCTIONS
    if lowered == "skill.md" and f"{posixpath.dirname(folder)}/".endswith(SKILL_FOLDERS):
        return f"{folder}/SKILL.md"
    for rules in RULE_FORMATS:
        if path.startswith(rules.folder):
            return path[: -len(rules.ending)] + rules.ending if lowered.endswith(rules.ending) else path
    return folder + slash + USUAL_NAMES.get(lowered, base)
