"""Skills: what a task demands of an agent, whatever its app, data, wording or template."""

from fnmatch import fnmatchcase
from functools import cache

# Each skill's templates. A template belongs to the first skill that has a pattern for it.
SKILLS = {
    "shell-look-up": "explore/apply-note explore/join-tables explore/trace-request explore/undo-renames",
    "shell-read-error": "explore/obey-error explore/isolate-failure",
    "shell-read-help": "explore/read-help",
    "shell-page-through": "explore/turn-pages",
    "shell-compare": "explore/compare-versions",
    "shell-rank": "explore/free-space files.*.longest",
    "shell-branch": "explore/follow-runbook",
    "shell-aggregate": "explore/total-unknown-table files.count-lines.* files.add-up.*",
    "shell-collect": "files.list-paths.* files.concatenate.*",
    "shell-organise": "files.delete.* files.move.* files.mirror.* files.change-extension.* files.make-executable",
    "shell-edit-lines": (
        "files.prepend.* files.append.* files.substitute.* files.drop-lines.* files.*-lines.* files.truncate.*"
    ),
    "look-up": "ask.value text.ask",
    "count": "ask.count ask.commonest count",
    "add-up": "ask.total sheet.subtotals add-up",
    "list": "ask.list",
    "notice-missing": "infeasible.no-item infeasible.no-option",
    "notice-forbidden": "infeasible.read-only infeasible.no-delete",
    "workflow": "workflow.*",
    "join-tables": "sheet.prices sheet.reorder",
    "reconcile": "sheet.recount",
    "write-formula": "sheet.formula",
    "fill-in-text": "text.gaps",
    "update-text": "text.correct",
    "carry-into-app": "across.enter",
    "carry-out-of-app": "across.report across.letter",
    "copy-value": "copy-from.* clone swap",
    "follow-link": "ask.linked *.through-link",
    "rank": "ask.top sheet.ask *.extreme *.runner-up *.best-in-group *.top-three",
    "compare": "ask.difference *.peers *.beyond-another *.above-average",
    "combine-conditions": "*.both *.either *.all-but-one",
    "filter": "*.by-choice *.by-switch *.by-tag *.by-word *.with-blank *.threshold *.in-range",
    "edit-named": "*.named *.listed rename two-jobs two-places",
    "create": "create create-two replace",
    "branch": "branch",
}


@cache
def skill_of(template: str) -> str:
    """A template that the factory does not know is a skill of its own."""
    owners = (skill for skill, known in SKILLS.items() if any(fnmatchcase(template, each) for each in known.split()))
    return next(owners, template)
