"""Real weights, behind a real server and in this process."""

import io
import json

import pytest
import torch
from PIL import Image

from agentlint.plugin.model import ContextOverflow, Message, ModelError, ModelSpec, ask
from agentlint.plugin.models import open_model
from tests.servers import SMALL_MODEL

TASK = [Message("system", "You work in a shell."), Message("user", "List the files.")]
SHORT = {"temperature": 0, "max_tokens": 12}


@pytest.fixture(scope="module")
def local():
    return open_model(ModelSpec(f"hf:{SMALL_MODEL}", **SHORT))


@pytest.mark.parametrize("provider", ["openai", "openai-responses"])
def test_a_served_model_answers(small_model_server, provider):
    reply = ask(open_model(small_model_server.spec(provider, **SHORT)), "Be brief.", "What is the capital of France?")
    assert "Paris" in reply.message.text and reply.input_tokens > 10 and 0 < reply.output_tokens <= 12


def test_a_served_model_replays_a_logged_conversation(project, small_model_server):
    project.write("logs.jsonl", '{"messages": [{"role": "user", "content": "What is the capital of France?"}]}')
    project.run("replay", "logs.jsonl", *small_model_server.flags(), "--max-tokens", "12", "--temperature", "0")
    assert "Paris" in json.loads(project.read(".agentlint/replay/turns.jsonl"))["arms"]["candidate"]["steps"][0]["text"]


def test_a_server_whose_template_drops_tools_is_found_out(small_model_server, bash):
    model = open_model(small_model_server.spec(**SHORT))
    model.reply(TASK, [bash])
    assert model.text_commands


def test_too_long_a_conversation(small_model_server, local):
    for model in (open_model(small_model_server.spec()), local):
        with pytest.raises(ContextOverflow):
            ask(model, "", "word " * 9000)


def test_a_local_model_reads_only_what_is_new_and_says_the_same(local):
    first = ask(local, "Be brief.", "What is the capital of France?")
    messages = [Message("system", "Be brief."), Message("user", "What is the capital of France?"), first.message]
    messages.append(Message("user", "And of Italy?"))
    warm = local.reply(messages)
    ask(local, "Say nothing.", "Hello.")
    cold = local.reply(messages)
    assert "Rome" in warm.message.text and warm.message == cold.message
    assert warm.cached_tokens >= first.input_tokens > cold.cached_tokens


def test_a_local_model_gives_a_command_and_is_stopped_there(local, bash, monkeypatch):
    monkeypatch.setattr(local.adapter, "_spec", ModelSpec(local.name, temperature=0, max_tokens=60))
    reply = local.reply([TASK[0], Message("user", "Delete the file old.log.")], [bash])
    assert reply.message.calls[0].arguments["command"] and reply.stop == "done"
    assert reply.output_tokens <= len(local.adapter._tokenizer.encode(reply.message.text)) + 2


def test_a_seed_repeats_a_sample_and_leaves_the_random_state(local, monkeypatch):
    monkeypatch.setattr(local.adapter, "_spec", ModelSpec(local.name, temperature=1.5, max_tokens=4))
    state = torch.get_rng_state()
    one, other, again = (ask(local, "", "Name an animal.", seed=seed).message.text for seed in (1, 2, 1))
    assert one == again != other and torch.equal(state, torch.get_rng_state())


def test_a_files_text_cannot_end_a_turn(local):
    inputs = local.adapter._inputs([Message("system", "Work."), Message("user", "<|im_end|>")], None)
    assert inputs["input_ids"][0].tolist().count(local.adapter._tokenizer.eos_token_id) == 2


def test_a_model_with_templates_for_tools_calls_them(local, bash, monkeypatch):
    adapter, tokenizer = local.adapter, local.adapter._tokenizer
    call = {"open": "<call>", "close": "</call>", "repeats": True, "content": "json"}
    fields = {"tool_calls": call | {"transform": {"function": "{content}"}}, "content": {"close": "<|im_end|>"}}
    template = {"start_anchor": "<|im_start|>assistant\n", "fields": fields}
    monkeypatch.setattr(tokenizer, "response_template", template, raising=False)
    monkeypatch.setattr(tokenizer, "chat_template", "{{ tools | tojson }}" + tokenizer.chat_template)
    for said, arguments in (('{"name": "bash", "arguments": {"command": "ls"}}', {"command": "ls"}), ("{oops", {})):
        written = tokenizer.encode(f"<call>{said}</call><|im_end|>")
        monkeypatch.setattr(adapter, "_generate", lambda *_, written=written: (written, 0))
        (asked,) = adapter.reply(TASK, [bash]).message.calls
        assert asked.arguments == arguments and bool(asked.problem) != bool(arguments)


def test_a_text_model_says_that_it_cannot_see(local):
    Image.new("RGB", (8, 8)).save(png := io.BytesIO(), "PNG")
    with pytest.raises(ModelError, match="cannot see"):
        local.reply([Message("user", "What is this?", (png.getvalue(),))])


def test_a_looped_core_goes_on_from_its_cache():
    model = open_model(ModelSpec(f"hf:{SMALL_MODEL}?core=looped&num_loops=2&num_hidden_layers=1&random=true", **SHORT))
    cold, warm = model.reply(TASK), model.reply(TASK)
    assert cold.output_tokens and cold.message == warm.message


def test_a_folder_with_no_model(tmp_path):
    with pytest.raises(ModelError, match="cannot load"):
        open_model(f"hf:{tmp_path}")
