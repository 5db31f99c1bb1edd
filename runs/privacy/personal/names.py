"""Finds people's names with Presidio, which is an extra."""

import re
import threading
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agentlint.plugin.errors import SetupError
from agentlint.plugin.extras import require_extra
from agentlint.runs.privacy.spans import Found

CHUNK = 50_000  # spaCy's memory grows with the length of a text
# A model trained on prose takes many pieces of code for names.
WORD = r"(?:[^\W\d_a-z](?:['’-]?[^\W\d_A-Z]|['’-][A-Z]|(?<=Mc)[A-Z]|(?<=Mac)[A-Z])*+\.?)"
NAME = re.compile(rf"{WORD}(?: (?:(?:van|von|de[lnr]?|d[aiu]|bin|al|la) ){{0,2}}{WORD}){{0,4}}(?![A-Za-z\d_(=])")
_lock = threading.Lock()


def find_names(text: str, model: str) -> list[Found]:
    """People's names in a text. `model` is an installed spaCy pipeline, or the folder of one."""
    found = []
    with _lock:
        analyzer, language = analyzer_for(model)
        for offset in range(0, len(text), CHUNK):
            # Chunks overlap, so that no name is cut in two.
            for result in analyzer.analyze(text[offset : offset + CHUNK + 200], language, ["PERSON"]):
                start, end = offset + result.start, offset + result.end
                if name := NAME.match(text[start:end]):
                    found.append((start, start + len(re.sub(r"(?:['’]s|\.)$", "", name[0])), "name"))
                elif re.fullmatch(r"[a-z]+ [a-z]+|[A-Z]+ [A-Z]+", text[start:end]):
                    found.append((start, end, "name"))
    return found


@cache
def analyzer_for(model: str) -> tuple[Any, str]:
    require_extra("names", "presidio_analyzer")
    import spacy
    from presidio_analyzer import AnalyzerEngine, RecognizerRegistry
    from presidio_analyzer.nlp_engine import SpacyNlpEngine
    from presidio_analyzer.predefined_recognizers import SpacyRecognizer

    if not Path(model).is_dir() and not (model.isidentifier() and find_spec(model)):
        raise SetupError(f"the spaCy model {model} is not installed: python -m spacy download {model}")
    # Loaded here, because Presidio would download a model that it cannot find.
    pipeline = spacy.load(model, exclude=["parser"])
    language = str(pipeline.lang)
    engine = SpacyNlpEngine([{"lang_code": language, "model_name": model}])
    engine.nlp = {language: pipeline}
    engine.ner_model_configuration.model_to_presidio_entity_mapping["PS"] = "PERSON"  # Korean models' label
    registry = RecognizerRegistry([SpacyRecognizer(language)], supported_languages=[language])
    return AnalyzerEngine(registry, engine, supported_languages=[language]), language


def installed_models() -> tuple[str, ...]:
    """The spaCy pipelines that are installed, one for each language. None without the extra."""
    if not find_spec("presidio_analyzer"):
        return ()
    names = sorted((point.name for point in entry_points(group="spacy_models")), reverse=True)
    return tuple({name.partition("_")[0]: name for name in names}.values())
