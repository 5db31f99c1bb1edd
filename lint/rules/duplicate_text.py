from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.judge.words import words_of
from agentlint.lint.loading import companions
from agentlint.lint.rule import rule
from agentlint.lint.tokens import estimate_tokens
from agentlint.plugin.guidance import Finding, GuidanceFile

MIN_TOKENS = 12  # shorter lines repeat for good reasons
DROPS_EXACT_COPIES = "Copilot"


@rule
def duplicate_text(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Passages that an agent loads twice, from two files.

    They are paid for twice, and drift apart when one copy is edited.

    Flagged: a paragraph in `api/AGENTS.md` that the root `AGENTS.md` has too.
    """
    for other, agents in companions(guidance, file).items():
        readers = [agent for agent in agents if agent != DROPS_EXACT_COPIES or other.text != file.text]
        if not readers or (other.path.count("/"), other.path) > (file.path.count("/"), file.path):
            continue  # each pair is reported once, in the deeper file
        there = {passage.text for passage in other.passages}
        shared = [p for p in file.passages if p.is_prose and p.text in there and _is_substantial(p.text)]
        if shared:
            tokens = sum(estimate_tokens(passage.text) for passage in shared)
            what = "This passage is" if len(shared) == 1 else f"This and {len(shared) - 1} more passages are"
            message = f"{what} also in {other.path}, and {readers[0]} loads both ({tokens:,} tokens)."
            yield Finding(shared[0].line, shared[0].end_line, message, "Keep one copy.", "suggestion")


def _is_substantial(text: str) -> bool:
    """A pointer to another file, or a line about its own, belongs in each file that has it."""
    return estimate_tokens(text) >= MIN_TOKENS and ".md" not in text and "file" not in words_of(text)[:4]
