import pytest

from agentlint.harness.replay import disclosure
from agentlint.plugin.model import ModelSpec


@pytest.mark.parametrize(
    ("name", "address", "variable", "is_hosted"),
    [
        ("openai:m", None, "", True),
        ("openai:m", None, "http://localhost:8000/v1", False),
        ("openai:m", "https://example.com/localhost", "http://localhost:8000/v1", True),
        ("anthropic:m", None, "http://localhost:8000/v1", True),
        ("anthropic:m", "http://[::1]:8000", "", False),
        ("hf:m", None, "", False),
        ("acme:m", None, "", True),
    ],
)
def test_only_a_model_that_is_known_to_be_local_is_not_hosted(monkeypatch, name, address, variable, is_hosted):
    monkeypatch.setenv("OPENAI_BASE_URL", variable)
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    assert disclosure.is_hosted(ModelSpec(name, address)) == is_hosted


def test_names_are_exposed_in_a_script_that_no_model_reads(monkeypatch):
    monkeypatch.setattr(disclosure, "analyzer_for", lambda model: (None, model[:2]))
    hosted = [ModelSpec("acme:m")]
    assert "Korean" in disclosure.exposure(hosted, ["en_core"], {"Korean"})
    assert not disclosure.exposure(hosted, ["en_core", "ko_core"], {"Korean"})
