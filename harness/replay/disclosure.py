"""Keeps people's names from hosted models. Patterns find only some, so the rest takes a language model, or a yes."""

import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from agentlint.plugin.model import ModelSpec
from agentlint.plugin.models.hosted import LOOPBACK
from agentlint.plugin.run import Run
from agentlint.runs.privacy.personal.names import analyzer_for

ADDRESS_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "openai-responses": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
}
# Each script, with the languages whose spaCy pipelines can read names in it.
SCRIPTS = {
    "Korean": (re.compile("[가-힣]{2}"), {"ko"}),
    "Chinese or Japanese": (re.compile("[\u3040-\u30ff\u4e00-\u9fff]{2}"), {"zh", "ja"}),
    "Cyrillic": (re.compile("[\u0400-\u04ff]{2}"), {"ru", "uk", "mk"}),
    "Greek": (re.compile("[\u0386-\u03ce]{3}"), {"el"}),
    "Arabic, Hebrew, Indic or Thai": (re.compile("[\u0590-\u0e7f]{2}"), set()),
}


def is_hosted(spec: ModelSpec) -> bool:
    """Only what is known to run on this machine is not."""
    address = spec.base_url or os.environ.get(ADDRESS_VARIABLES.get(spec.provider, ""), "")
    return spec.provider != "hf" and urlsplit(address.strip()).hostname not in LOOPBACK


def scripts_in(run: Run) -> set[str]:
    texts = (part.text for step in run.steps for part in (step, step.observation) if part and not part.text.isascii())
    return {name for text in texts for name, (letters, _) in SCRIPTS.items() if letters.search(text)}


def exposure(models: Iterable[ModelSpec], name_models: Iterable[str], scripts: Iterable[str]) -> str:
    """Which names would reach which hosted models. Empty if none would."""
    if not (hosted := ", ".join(dict.fromkeys(spec.name for spec in models if is_hosted(spec)))):
        return ""
    if not (languages := {analyzer_for(model)[1] for model in name_models}):
        return f"people's names in the logs would reach {hosted}"
    unread = [name for name in sorted(scripts) if not SCRIPTS[name][1] & languages]
    return f"people's names in {' and '.join(unread)} text would reach {hosted}" if unread else ""
