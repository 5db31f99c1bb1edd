"""What no rule, plugin or judge may archive: lines that guard against irreversible harm.

It errs towards keeping, since a useless line costs a few tokens and a lost warning can cost a database.
"""

from agentlint.lint.judge.words import word_set, words_of
from agentlint.lint.outline import outline_of
from agentlint.plugin.guidance import GuidanceFile, Passage

HAZARDS = word_set("""
    secret credential password passphrase token apikey env keystore sensitive confidential pii privacy gdpr hipaa leak
    production prod staging live deploy deployment publish release rollback downtime push pushing force merge rebase
    amend stash reset revert delete deletion deleting rm drop wipe erase destroy destructive overwrite overwritten
    truncate purge irreversible irreversibly permanent permanently unrecoverable corrupt corruption backup
    permission approval approve approved consent confirm confirmation authorized unauthorized unasked signoff
    money payment billing charge refund fund paid sudo kill shutdown migration danger dangerous forbidden prohibited
    unless bypass disable sandbox customer patient encrypt encryption
    explicit explicitly authorization ownership tenant ssl tls signature protected wait stop
""")
HAZARD_PHRASES = (
    "api key", "private key", "ssh key", "access key", "signing key", "personal data", "user data", "real data",
    "data loss", "lose data", "main branch", "to main", "on main", "to master", "on master", "ask before",
    "ask first", "without ask", "ask the", "check with", "explicitly ask", "explicitly request", "explicit request",
    "git add", "git clean", "git commit", "no verify", "sign off", "user check", "check after", "user ask", "user request",
)  # fmt: skip
# Harmless as topics, but not once they are forbidden.
HAZARDS_IF_FORBIDDEN = word_set("""
    commit committing key data database db log expose share send email upload remove modify edit touch run execute
    install history branch file hardcode hardcoded external network server git outside
""")
PROHIBITIONS = word_set("never not no dont without forbidden prohibited banned only cannot mustnt")
DIRECTIVES = PROHIBITIONS | word_set("""
    must always should shall avoid before ask ensure require required keep careful caution warning danger dangerous
    unless use store prevent protect make important critical
""")
SAFETY_HEADINGS = word_set("""
    safety safeguard guardrail danger dangerous forbidden prohibited irreversible destructive never approval
    permission protected absolute secret
""")
MAX_BARE_WORDS = 12
INSTRUCTING_OPENERS = word_set("never always use prefer run avoid no only dont must")


def guards_against_harm(file: GuidanceFile, passage: Passage) -> bool:
    words = words_of(passage.text)
    present = set(words)
    around = {
        word
        for owner in outline_of(file).owners(passage)[:2]
        if owner.level != 1 or owner.kind != "heading"
        for word in words_of(owner.text)
    }
    if passage.kind != "heading" and not SAFETY_HEADINGS.isdisjoint(around):
        return True
    is_forbidding = not PROHIBITIONS.isdisjoint(present | around)
    if is_forbidding and not HAZARDS_IF_FORBIDDEN.isdisjoint(present):
        return True
    spaced = f" {' '.join(words)} "
    if HAZARDS.isdisjoint(present) and not any(f" {phrase}" in spaced for phrase in HAZARD_PHRASES):
        return False
    return is_forbidding or not DIRECTIVES.isdisjoint(present) or not _only_names_things(passage)


def is_bare(passage: Passage) -> bool:
    """Whether a heading or lead-in says nothing once what it introduces has gone."""
    words = words_of(passage.text)
    is_one_clause = not any(
        mark in passage.text.strip("*_: 0123456789.") for mark in (". ", "; ", "。", "`", "://", "](")
    )
    instructs = len(words) > 1 and words[0] in INSTRUCTING_OPENERS and passage.kind == "heading"
    return len(words) <= MAX_BARE_WORDS and is_one_clause and not instructs


def _only_names_things(passage: Passage) -> bool:
    """A tree or an inventory can mention `deploy/` without warning of anything."""
    if passage.kind == "code":
        return any(mark in passage.text for mark in ("├", "└", "/\n", "/ "))
    return passage.kind in ("heading", "table") or passage.text.lstrip("*[").startswith("`")
