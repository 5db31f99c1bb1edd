"""Tells general advice and all-purpose steps from those that hold a choice, a ranking or an order of work."""

import re
from itertools import pairwise

from agentlint.lint.detector.known_words import ADVICE_SUBJECTS, WELL_KNOWN
from agentlint.lint.detector.stock_phrases import (
    ADVICE_VOCABULARY,
    FILLER,
    PHRASES,
    RITUAL_CUES,
    affirmed,
    is_stock_step,
)
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.prose.sentences import IMPERATIVES, is_instruction, without_label
from agentlint.lint.prose.words import is_east_asian, word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

# General advice asks for a virtue. An instruction that names none ("use single quotes") picks one of several ways.
VIRTUES = word_set("""
    clean cleanly clear clearly clarity readable readability maintainable maintainability meaningful descriptive
    descriptively proper properly appropriate appropriately gracefully graceful practice robust quality efficient
    efficiently effective effectively scalable reusable modular dry kiss yagni simple simplicity idiomatic sensible
    explanatory documenting understandable focused responsibility helpful informative useful correct correctly good
    well best consistent consistently consistency comprehensive thorough thoroughly carefully careful relevant
    necessary needed reasonable logical logically concern testable intuitive actionable accurate accurately
    constructive potential understand think easy friendly principle established
    correctness uniform idiom
    testability elegant excellence performant
""")
VICES = word_set("complex complexity duplication duplicate duplicating unnecessary")
REMEDIES = word_set("minimize reduce remove document comment explain break split extract refactor")
VIRTUE_PHRASES = (
    *PHRASES, "existing pattern", "existing code", "existing project", "existing convention",
    "up to date", "error handling", "handle error",
    "user input", "error condition", "external input", "input validation", "error scenario", "success and error",
    "success and failure", "implication", "surrounding code", "existing naming", "existing style",
    "existing architecture", "existing file structure", "dependency updated", "comment when code change",
)  # fmt: skip
GENERAL = FILLER | ADVICE_VOCABULARY | ADVICE_SUBJECTS | VIRTUES
# Each of these ranks, orders, sets a quota or draws a line.
QUALIFIERS = word_set("more most then each every first prioritize own other one from into out if as")
IDIOMS = (
    r"one thing|into (?:smaller|logical|reusable|focused)|one (?:clear )?purpose|as possible|as needed"
    r"|each(?= \w+ (?:should have|has) a (?:clear )?single responsibility)"
)
NAMING = word_set("name named naming identifier")
SIZES = word_set("short small large single fast")
BEST_SMALL = word_set("function method class component module piece responsibility purpose code")
HARMLESS_TAILS = word_set("the context project standard convention codebase")  # after "with"
SIGNS = r"[<>=→≫≥≤~❌🚫⚠]"
CLAUSE_END = r"[.;:!。；()（）—–]|\s-\s"
A_CERTAIN_DOCUMENT = r"(?:plan|planning|requirement|instruction|context|issue|task|review) file|write (?:\w+ )?plan"
A_PLACE = r"\b(?:in|at) (?!(?:the |this |your )?(?:code|codebase|repository|project|mind|logical|all time)\b)"
PARTICULAR_CHECK = r"run .*(?:twice|full|whole|entire)|for review"
MIN_STEPS = 3
# The order in which anyone works. Steps in any other order are somebody's method.
PHASES = (
    word_set("understand read think analyze analyse explore examine gather identify locate find search look consider"),
    word_set("plan planning design devise approach break decide determine"),
    word_set("implement implementing write writing edit editing execute apply change fix"),
    word_set("verify check test run review validate recheck double"),
    word_set("summarize report submit finish respond answer"),
)
UNDERSTAND, PLAN, IMPLEMENT, VERIFY, REPORT = range(len(PHASES))
# A step with one of these waits for somebody, leaves something behind, or moves another step.
DEMANDS = word_set("ask confirm stop pause save until again each every one single three me my i loud down list open")
# A plan that is put somewhere, or made with somebody, is a deliverable.
PLAN_DEMANDS = word_set("in with file user description save report")


def is_general_advice(text: str) -> bool:
    """Whether each of its clauses asks for a virtue, in words that could hold no fact."""
    words = set(affirmed(text).split())
    if not words.isdisjoint(("idiomatic", "idiom", "practice")):
        words -= WELL_KNOWN
    if not words <= GENERAL or words & QUALIFIERS - _in_idioms(text) or re.search(SIGNS, text):
        return False
    if words & SIZES and (words & NAMING or words.isdisjoint(BEST_SMALL)):
        return False
    if re.search(A_PLACE, " ".join(words_of(text))):
        return False
    if words & {"all", "any"} and not words.isdisjoint(("comment", "document", "test", "log")):
        return False
    if text.count(",") > 1 and not is_instruction(text):
        return False  # a bare row of virtues may be their ranking
    body = without_label(text)
    label_instructs = is_instruction(text.removesuffix(body).strip("*:： -"))
    return all(map(_asks_for_a_virtue, _clauses(text if label_instructs else body)))


def _in_idioms(text: str) -> frozenset[str]:
    """The qualifiers that only stand in a set phrase."""
    return word_set(" ".join(re.findall(IDIOMS, " ".join(words_of(text)))))


def _clauses(text: str) -> list[list[str]]:
    """Cut at punctuation, and wherever a second command or a means ("by logging them") begins."""
    clauses: list[list[str]] = []
    for part in re.split(CLAUSE_END, text):
        words = affirmed(part.replace(",", " and ")).split()
        clauses.append(words[:1])
        for at, (before, word) in enumerate(pairwise(words), 2):
            has_object = words[at : at + 1] not in ([], ["and"])
            commands = before == "and" and word in IMPERATIVES and has_object and not any(map(is_east_asian, part))
            if commands or before in ("by", "using", "with"):
                clauses.append([])
            clauses[-1].append(word)
    return [clause for clause in clauses if not FILLER.issuperset(clause) and not HARMLESS_TAILS.issuperset(clause)]


def _asks_for_a_virtue(clause: list[str]) -> bool:
    if not VICES.isdisjoint(clause):
        return not REMEDIES.isdisjoint(clause) and {"test", "is", "are", "can", "may"}.isdisjoint(clause)
    return not VIRTUES.isdisjoint(clause) or any(phrase in " ".join(clause) for phrase in VIRTUE_PHRASES)


def is_only_ritual(text: str) -> bool:
    """Whether a sentence of ritual words only asks for care. "Stop after the plan" is in the same words."""
    spaced = re.sub(
        "stop and think|pause and think|slow down|my (?:career|job|life)|i will tip", "think", affirmed(text)
    )
    if not (DEMANDS - {"every", "each", "again", "three"}).isdisjoint(spaced.split()):
        return False
    if re.search(A_CERTAIN_DOCUMENT, spaced):
        return False
    sentences = (affirmed(sentence).split() for sentence in re.split(r"[.;!。]|\bthen\b", without_label(text)))
    cues = RITUAL_CUES | word_set("step time luck again attention")
    return all(FILLER.issuperset(sentence) or not cues.isdisjoint(sentence) for sentence in sentences)


def step_scripts(file: GuidanceFile) -> set[int]:
    """The positions of numbered steps whose whole list would fit any task."""
    lists: dict[object, list[Passage]] = {}
    for passage in file.passages:
        if passage.kind == "item" and passage.marker:
            lists.setdefault(passage.list_line, []).append(passage)
        elif passage.is_prose and passage.text.lstrip("*").startswith(("Step", "STEP", "단계", "ステップ", "步骤")):
            lists.setdefault(("steps under", passage.heading), []).append(passage)
    found: set[int] = set()
    for steps in lists.values():
        if all(is_stock_step(step.text) for step in steps):
            texts = [part for step in steps for part in re.split(r"(?i)\bstep \d+", step.text) if words_of(part)]
            must_stay = (outline_of(file).governed(step) or guards_against_harm(file, step) for step in steps)
            if len(texts) >= MIN_STEPS and _is_the_usual_order(texts) and not any(must_stay):
                found.update(step.position for step in steps)
    return found


def _is_the_usual_order(steps: list[str]) -> bool:
    reached = UNDERSTAND
    for number, step in enumerate(steps):
        words = words_of(step)
        phases = [phase for word in words for phase, verbs in enumerate(PHASES) if word in verbs]
        if re.search(A_CERTAIN_DOCUMENT, " ".join(words)):
            return False
        if not phases or not DEMANDS.isdisjoint(set(words) - ({"down"} if "break" in words else set())):
            return False
        phase = phases[0]
        if phase == IMPLEMENT and reached == VERIFY and "fix" in words:
            continue
        if (phase == PLAN and not PLAN_DEMANDS.isdisjoint(words)) or re.search(PARTICULAR_CHECK, " ".join(words)):
            return False
        tests_early = "test" in words and reached < IMPLEMENT
        reorders = phase > PLAN and not {"before", "first", "after", "last"}.isdisjoint(words) and phase != VERIFY
        if phase < reached or (number == 0 and phase > PLAN) or tests_early or reorders:
            return False
        reached = phase
    return True
