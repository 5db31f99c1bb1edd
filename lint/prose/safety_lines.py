"""The safety guard: finds lines that warn of irreversible harm, which no rule, plugin or judge may archive.

It errs towards keeping, since a useless line costs a few tokens and a lost warning can cost a database.
"""

import re
from functools import lru_cache

from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.sentences import is_instruction
from agentlint.lint.prose.words import word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

HAZARDS = word_set("""
    secret credential password passphrase token apikey env keystore sensitive confidential pii privacy gdpr hipaa leak
    production prod staging live deploy deploying deployment publish publishing release releasing rollback downtime
    push pushing force merge merging rebase rebasing amend stash reset revert delete deleted deletion deleting rm drop
    dropping wipe wiping erase destroy destructive overwrite overwriting overwritten truncate purge irreversible
    irreversibly permanent permanently unrecoverable undo undone corrupt corruption backup permission approval approve
    approved consent confirm confirmation authorized unauthorized unasked signoff money payment billing charge refund
    fund paid sudo kill shutdown migration danger dangerous forbidden prohibited unless bypass disable sandbox customer
    patient encrypt encryption explicit explicitly authorization ownership tenant ssl tls signature protected wait ask
""")
HAZARD_PHRASES = (
    "api key", "private key", "ssh key", "access key", "signing key", "personal data", "user data", "real data",
    "data loss", "lose data", "main branch", "to main", "on main", "to master", "on master", "without ask",
    "check with", "git add", "git clean", "git commit", "no verify", "sign off", "user check", "check after",
    "back up", "after i ", "until i ", "me first", "i can ", "these file",
)  # fmt: skip
ANY_HAZARD_PHRASE = f" (?:{'|'.join(HAZARD_PHRASES)})"
HARMLESS_PHRASES = ("production ready", "production quality", "production grade", "production level")
# Harmless as topics, but not once care is asked for.
HAZARDS_WITH_CAUTION = word_set("""
    remove removing modify modifying rewrite rewriting data database db history email send sending upload uploading
    expose exposing share sharing generated command install installing branch server commit committing external
""")
# Harmless until they are forbidden.
HAZARDS_IF_FORBIDDEN = HAZARDS_WITH_CAUTION | word_set("""
    key log logging edit editing touch touching run running execute executing file hardcode hardcoded hardcoding
    network git outside
""")
PROHIBITIONS = word_set("never not no dont without avoid forbidden prohibited banned only cannot mustnt refrain")
CAUTIONS = word_set("careful carefully caution cautious beware before warning")
DIRECTIVES = CAUTIONS | word_set("""
    must always should shall ask ensure require required keep danger dangerous unless use store prevent protect make
    important critical
""")
SAFETY_HEADINGS = word_set("""
    safety safeguard guardrail danger dangerous forbidden prohibited irreversible destructive never approval
    permission protected absolute secret
""")
# Hazards that are also the plain name of a feature or a part: "Deployment: Vercel", "token usage".
TOPICS = word_set("""
    token deploy deployment publishing release migration payment billing refund charge backup permission customer
    tenant patient ssl tls signature encryption authorization password sandbox env push merge reset delete deletion
    confirmation ownership rollback
""")
# With one of these, a few words are a statement and no longer a name.
STATING_WORDS = word_set("""
    is are was be been has have get go need can will may might do does if when after until while once it they you we
    i all every any everything on at to from in into by run hit cost take happen mean cause trigger real manual
    manually automatic automatically shared
""")
MAX_NAME_WORDS = 10
ENDPOINT = r"[*`]*(?:GET|POST|PUT|PATCH|DELETE)\b"
BARE_ENDPOINT = rf"{ENDPOINT} /\S+ +(?:[-–—:] +)?(?i:(?:list|get|add|create|update|delete|remove)s? (?:an? )?\w+)\.?"
MAX_BARE_WORDS = 12
INSTRUCTING_OPENERS = word_set("never always use prefer run avoid no only dont must")


def guards_against_harm(file: GuidanceFile, passage: Passage) -> bool:
    spaced = f" {' '.join(words_of(passage.text))} "
    for phrase in HARMLESS_PHRASES:
        spaced = spaced.replace(phrase, "")
    present = set(spaced.split())
    owners = (owner for owner in outline_of(file).owners(passage, 2) if owner.level != 1 or owner.kind != "heading")
    around = {word for owner in owners for word in _warning_words(file.passages[owner.position].text)}
    if passage.kind != "heading" and not SAFETY_HEADINGS.isdisjoint(around):
        return True
    is_forbidding = not PROHIBITIONS.isdisjoint(present | around)
    if (is_forbidding and present & HAZARDS_IF_FORBIDDEN) or (present & CAUTIONS and present & HAZARDS_WITH_CAUTION):
        return True
    if HAZARDS.isdisjoint(present) and not re.search(ANY_HAZARD_PHRASE, spaced):
        return False
    return is_forbidding or not DIRECTIVES.isdisjoint(present) or not _only_names_things(passage)


@lru_cache(maxsize=256)
def _warning_words(text: str) -> frozenset[str]:
    return (SAFETY_HEADINGS | PROHIBITIONS).intersection(words_of(text))


def only_restates_its_method(passage: Passage) -> bool:
    """As "DELETE /users/:id - delete a user" does, which sounds like a warning and is none."""
    named = re.fullmatch(BARE_ENDPOINT, passage.text)
    return named is not None and STATING_WORDS.isdisjoint(words_of(passage.text)[-1:])


def is_bare(passage: Passage) -> bool:
    """Whether a heading or lead-in says nothing once what it introduces has gone."""
    # `words_of` would split a word at each accent.
    words = words_of(passage.text if passage.text.isascii() else re.sub("[À-ɏḀ-ỿ]", "a", passage.text))
    is_one_clause = not any(
        mark in passage.text.strip("*_: 0123456789.") for mark in (". ", "; ", "。", "`", "://", "](")
    )
    instructs = len(words) > 1 and words[0] in INSTRUCTING_OPENERS and {"following", "these"}.isdisjoint(words)
    return len(words) <= MAX_BARE_WORDS and is_one_clause and not instructs


def _only_names_things(passage: Passage) -> bool:
    """A tree or an inventory can mention `deploy/` without warning of anything."""
    if passage.kind == "code":
        return any(mark in passage.text for mark in ("├", "└", "/\n", "/ "))
    if passage.kind in ("heading", "table") or passage.text.lstrip("*[").startswith("`"):
        return True
    words = words_of(passage.text)
    if passage.kind != "item" or len(words) > MAX_NAME_WORDS or not TOPICS.issuperset(HAZARDS.intersection(words)):
        return False
    if re.search(ANY_HAZARD_PHRASE, f" {' '.join(words)} ") or not STATING_WORDS.isdisjoint(words):
        return False
    is_a_sentence = passage.text.rstrip("*").endswith((".", "!", "。")) or is_instruction(passage.text)
    return bool(re.match(ENDPOINT, passage.text)) or not (
        is_a_sentence or passage.marker or passage.text.startswith("[ ]")
    )
