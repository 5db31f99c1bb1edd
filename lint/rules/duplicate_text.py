"""The rule for passages that an agent loads twice."""

from collections.abc import Iterator

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import COPILOT
from agentlint.lint.discovery import Guidance, once_per_guidance
from agentlint.lint.loading import loads, outer_files
from agentlint.lint.markdown.parse import own_passages
from agentlint.lint.prose.words import words_of
from agentlint.lint.rule import rule
from agentlint.lint.rules.copied_file import original_of
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

MIN_TOKENS = 12  # shorter lines repeat for good reasons
WORTH_SAYING = 50  # tokens in all, unless they are a tenth of the file
DROPS_EXACT_COPIES = COPILOT.name
Repeats = tuple[GuidanceFile, str, list[Passage]]  # another file, an agent that loads both, and what they share


@rule
def duplicate_text(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Passages that an agent loads twice, from two files.

    They are paid for twice, and drift apart when one copy is edited. Learned lines are passed over: `regenerate`
    repeats one only where no single file reaches every agent. A copy of a whole file is `copied-file`'s.

    Flagged: a paragraph in `api/AGENTS.md` that the root `AGENTS.md` has too.
    """
    repeated: dict[GuidanceFile, list[Passage]] = {}
    readers: dict[GuidanceFile, str] = {}
    for other, agent, passages in (*_at_the_start(file, guidance), *_above(file, guidance)):
        if other not in repeated and passages and (agent != DROPS_EXACT_COPIES or other.text != file.text):
            repeated[other], readers[other] = passages, agent
    for other, shared in repeated.items():
        tokens = sum(estimate_tokens(passage.text) for passage in shared)
        is_slight = tokens < min(WORTH_SAYING, estimate_tokens(file.text) / 10)
        if is_slight or original_of(file, guidance) is other or original_of(other, guidance) is file:
            continue
        what = "This passage is" if len(shared) == 1 else f"This and {len(shared) - 1} more passages are"
        message = f"{what} also in {other.path}, and {readers[other]} loads both ({tokens:,} tokens)."
        yield Finding(shared[0].line, shared[0].end_line, message, "Keep one copy.", "suggestion")


def _at_the_start(file: GuidanceFile, guidance: Guidance) -> Iterator[Repeats]:
    """A passage is reported against its first copy, in the file nearest to the root."""
    for load in loads(guidance) if file.kind != "skill" else ():
        if file in load.files and len(load.files) > 1:
            first, by_other = _first_copies(guidance)[load.agent.name], dict[GuidanceFile, list[Passage]]()
            for passage in own_passages(file):
                if passage.is_prose and first[passage.text] is not file and _is_substantial(passage.text):
                    by_other.setdefault(first[passage.text], []).append(passage)
            yield from ((other, load.agent.name, passages) for other, passages in by_other.items())


def _above(file: GuidanceFile, guidance: Guidance) -> Iterator[Repeats]:
    for other, agents in outer_files(guidance, file).items():
        there = {passage.text for passage in own_passages(other)}
        shared = [p for p in own_passages(file) if p.is_prose and p.text in there and _is_substantial(p.text)]
        yield from ((other, agent, shared) for agent in agents)


@once_per_guidance
def _first_copies(guidance: Guidance) -> dict[str, dict[str, GuidanceFile]]:
    """For each agent, the file that has each passage first."""
    copies = {}
    for load in loads(guidance):
        deepest_first = sorted(load.files, key=lambda file: (file.path.count("/"), file.path), reverse=True)
        copies[load.agent.name] = {passage.text: file for file in deepest_first for passage in own_passages(file)}
    return copies


def _is_substantial(text: str) -> bool:
    """A pointer to another file, or a line about its own, belongs in each file that has it."""
    return estimate_tokens(text) >= MIN_TOKENS and ".md" not in text and "file" not in words_of(text)[:4]
