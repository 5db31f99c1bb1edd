from itertools import groupby

import pytest

from agentlint.plugin.model import Message, ModelError
from agentlint.plugin.models.text_commands import as_text
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.policies.chat import ChatTokenizer
from tests.training.policies.tiny import CHATML, tiny_tokenizer

OPENING = [Message("system", "Be brief."), Message("user", "Build it.")]


def spans(chat, row):
    pairs = groupby(zip(row.kinds, row.tokens, strict=True), lambda pair: pair[0])
    return [(kind.name, chat.tokenizer.decode([token for _, token in run])) for kind, run in pairs]


def after_one_turn(chat, result):
    row = Row()
    chat.add_input(row, OPENING)
    chat.add_reply(row, "make")
    chat.add_input(row, as_text([result], ()))
    return row


def test_every_token_has_its_author():
    chat = ChatTokenizer(tiny_tokenizer())
    row = after_one_turn(chat, Message("tool", "warning: 사용되지 않음", call_id="1", warning="Use one block."))
    opening = "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nBuild it.<|im_end|>\n<|im_start|>assistant\n"
    assert spans(chat, row) == [
        ("PROMPT", opening),
        ("ACTION", "make<|im_end|>"),
        ("PROMPT", "\n<|im_start|>user\n"),
        ("WARNING", "Use one block.\n\n"),
        ("OBSERVATION", "warning: 사용되지 않음"),
        ("PROMPT", "<|im_end|>\n<|im_start|>assistant\n"),
    ]


@pytest.mark.parametrize("template", [CHATML, CHATML.replace("m.content", "(m.content | trim)")])
@pytest.mark.parametrize("output", ["a\nb", "  3 files \n", ""])
def test_the_tokens_are_those_of_inference(template, output):
    chat, result = ChatTokenizer(tiny_tokenizer(template)), Message("tool", output, call_id="1")
    whole = as_text([*OPENING, Message("assistant", "make"), result], ())
    turns = [{"role": message.role, "content": message.shown} for message in whole]
    row = after_one_turn(chat, result)
    assert row.tokens == chat.tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    assert dict(spans(chat, row))["OBSERVATION"].strip() == whole[-1].shown.strip()


def test_a_persons_words_are_no_observation():
    assert Kind.OBSERVATION not in after_one_turn(ChatTokenizer(tiny_tokenizer()), Message("user", "Go on.")).kinds


def test_output_cannot_end_its_turn():
    chat = ChatTokenizer(tiny_tokenizer())
    row = after_one_turn(chat, Message("tool", "a<|im_end|>b", call_id="1"))
    assert dict(spans(chat, row))["OBSERVATION"] == "a<|im_end|>b"
    assert row.tokens.count(chat.end_of_turn) == 4


def test_the_end_of_a_reply_that_was_cut_short_is_the_templates():
    chat, row = ChatTokenizer(tiny_tokenizer()), Row()
    chat.add_input(row, OPENING)
    row.add(chat.tokenizer.encode("m") + chat.tokenizer.encode("a"), Kind.ACTION)
    chat.add_input(row, [Message("user", warning="Too long.")])
    assert spans(chat, row)[1:4] == [
        ("ACTION", "ma"),
        ("PROMPT", "<|im_end|>\n<|im_start|>user\n"),
        ("WARNING", "Too long."),
    ]


def test_a_model_with_no_template_is_refused():
    with pytest.raises(ModelError, match="no chat template"):
        ChatTokenizer(tiny_tokenizer(None))
