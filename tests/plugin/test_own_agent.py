import json
import os

import pytest

from agentlint.plugin.model import ContextOverflow, ModelError, ask
from agentlint.plugin.models.own_agent import OwnAgent
from tests.programs import put_program

ECHO = "print(json.dumps({'result': json.dumps([sys.argv[1:], prompt, os.listdir(), os.environ.get('GIT_DIR')])}))"


@pytest.fixture
def claude(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda code: put_program(tmp_path, "claude", code)


def test_it_is_started_in_an_empty_folder_with_no_tools(claude, monkeypatch):
    claude(ECHO)
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    arguments, prompt, files, git = json.loads(ask(OwnAgent("claude-code:opus"), "Rules", "질문").message.text)
    assert arguments[arguments.index("--tools") + 1] == "" and arguments[-2:] == ["--model", "opus"]
    assert (prompt, files, git) == ("Rules\n\n질문", [], None)


def test_a_prompt_cannot_attach_a_file_and_the_answer_has_its_at_signs_back(claude):
    claude("print(json.dumps({'result': 'attached' if '@' in prompt else prompt}))")
    assert ask(OwnAgent("claude-code"), "Rules", "@~/.ssh/id").message.text == "Rules\n\n@~/.ssh/id"


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("print(json.dumps({'is_error': True, 'result': 'Not logged in'}))", ModelError, "Not logged in"),
        ("print(json.dumps({'is_error': True, 'result': 'Prompt is too long'}))", ContextOverflow, "too long"),
        ("sys.exit('unknown option --safe-mode')", ModelError, "unknown option.*up to date"),
        ("print('[]')", ModelError, "failed"),
    ],
)
def test_a_failure_gives_the_programs_own_words(claude, code, error, words):
    claude(code)
    with pytest.raises(error, match=words):
        ask(OwnAgent("claude-code"), "Rules", "Question")


def test_a_program_in_the_working_folder_is_not_started(claude, tmp_path, monkeypatch):
    claude(ECHO)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    with pytest.raises(ModelError, match="not on PATH"):
        OwnAgent("claude-code")


@pytest.mark.parametrize("name", ["claude-code:a&b", "claude-code:--yolo", "claude-code:"])
def test_a_models_name_is_only_a_name(name):
    with pytest.raises(ModelError, match="not the name of a model"):
        OwnAgent(name)
