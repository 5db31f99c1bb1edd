"""Lowers to suggestions the findings that are true, but that a maintainer would not want a build to fail for."""

from agentlint.base.text import estimate_tokens
from agentlint.lint.prose.generated import generated_blocks
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import Finding, GuidanceFile

HAZARDS = ("secret", "invisible-unicode")  # these do harm wherever they stand
STALE_FACTS = (
    "missing-path",
    "broken-link",
    "broken-import",
    "missing-command",
    "wrong-package-manager",
    "replaced-tool",
)
PUT_AWAY = frozenset(
    """legacy archive archived archives backup backups old deprecated disabled optional example examples sample samples
    template templates""".split()
)
# Hand-holding fails once a file has so many tokens of it, or this share.
LEAST_TOKENS, LEAST_SHARE = 40, 0.03


def graded_in(file: GuidanceFile, repository: Repository, findings: list[Finding]) -> list[Finding]:
    """The findings of one file, of which those with a `removal` are all its dead weight."""
    rows = (file.lines[one.line - 1 : one.end_line] for one in findings if one.removal and one.severity != "suggestion")
    dead = sum(estimate_tokens("".join(lines)) for lines in rows)
    is_a_trifle = 0 < dead < min(LEAST_TOKENS, LEAST_SHARE * estimate_tokens(file.text))

    def is_excused(finding: Finding) -> bool:
        if finding.removal:
            return is_a_trifle
        if finding.rule not in (*STALE_FACTS, "skill-spec"):
            return False
        from agentlint.lint.skills.third_party import why_third_party

        # Another party wrote these, for any project.
        is_in_a_block = any(finding.line - 1 in rows for rows in generated_blocks(file))
        return is_in_a_block or bool(why_third_party(repository, file))

    return [
        one._replace(severity="suggestion") if one.severity != "suggestion" and is_excused(one) else one
        for one in findings
    ]


def graded_by_place(finding: Finding) -> Finding:
    """Guidance in a sample or a shelved project is not in use. That of such a folder itself may be."""
    folders = (name.strip("._").lower() for name in finding.path.split("/")[:-2])
    is_put_away = finding.rule not in HAZARDS and not PUT_AWAY.isdisjoint(folders)
    return finding._replace(severity="suggestion") if is_put_away else finding
