"""TRL trains a model in agentlint's terminal, over OpenEnv, with ECHO's loss.

agentlint serve --env terminal 'easy/*'
python examples/training/with_trl.py http://127.0.0.1:8000/terminal easy/create-file
"""

import argparse
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import datasets
import trl
from openenv.core import GenericEnvClient

from agentlint.plugin.cores.loading import load_model, load_processor
from agentlint.plugin.model import Message, Tool
from agentlint.plugin.models.text_commands import as_text, read_commands
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.training.for_trl import KINDS, EchoTrainer
from agentlint.training.policies.chat import ChatTokenizer


class Episode:
    """One session's tokens so far. What the model sampled is never tokenised again."""

    def __init__(self, env, result, chat: ChatTokenizer) -> None:
        self.env, self.result, self.chat, self.row = env, result, chat, Row()
        seen = self.result.observation
        self.tools = [Tool(**tool["function"]) for tool in seen["tools"]]
        opening = [Message("system", seen["briefing"]), Message("user", seen["instruction"])]
        chat.add_input(self.row, as_text(opening, self.tools))
        self.start = len(self.row.tokens)

    def act(self, text: str, is_last: bool) -> list[Message]:
        """Carry out a reply, and give the answer. This runs in a thread, so it leaves the tokenizer alone."""
        answers = []
        for call in read_commands(text, self.tools):
            self.result = self.env.step({"tool": call.name, "arguments": dict(call.arguments)})
            seen = self.result.observation
            complaint = seen["info"]["error"] or ""  # the harness's words, which ECHO does not learn
            output = "" if seen["output"] == complaint else seen["output"]
            answers.append(Message("tool", output, call_id=call.id, warning=complaint))
        if not self.result.done and (is_last or not answers):
            self.result = self.env.step({"finish": "" if answers else text})
        return as_text(answers, ())

    def kinds(self) -> list[Kind]:
        """After a fault of the environment, nothing is trained on."""
        kinds = self.row.kinds[self.start :]
        return [Kind.PROMPT] * len(kinds) if self.result.reward is None else kinds


@contextmanager
def rollouts_from(address: str, turns: int) -> Iterator:
    """Gives TRL's `rollout_func`. Each rollout of a batch has a session, which lasts for the whole training."""
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        envs = []

        def roll_out(prompts: list[str], trainer: trl.GRPOTrainer) -> dict:
            while len(envs) < len(prompts):
                envs.append(stack.enter_context(GenericEnvClient(address, message_timeout_s=300).sync()))
            chat = ChatTokenizer(trainer.processing_class)
            started = pool.map(lambda env, prompt: (env, env.reset(**json.loads(prompt))), envs, prompts)
            episodes = [Episode(env, result, chat) for env, result in started]
            for turn in range(1, turns + 1):
                if not (going := [each for each in episodes if not each.result.done]):
                    break
                replies, *_ = trainer._generate_single_turn([each.row.tokens for each in going], None, 1)
                answers = pool.map(Episode.act, going, map(chat.read, replies), [turn == turns] * len(going))
                for each, reply, answer in zip(going, replies, answers, strict=True):
                    each.row.add(reply, Kind.ACTION)
                    if answer:
                        chat.add_input(each.row, answer)
            return {
                "prompt_ids": [each.row.tokens[: each.start] for each in episodes],
                "completion_ids": [each.row.tokens[each.start :] for each in episodes],
                "logprobs": None,
                "env_mask": [[int(kind == Kind.ACTION) for kind in each.kinds()] for each in episodes],
                KINDS: [each.kinds() for each in episodes],
                "earned": [each.result.reward for each in episodes],
            }

        yield roll_out


def task_reward(earned: list[float | None], **_) -> list[float | None]:
    return earned


def main(arguments: list[str] | None = None) -> EchoTrainer:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("address")
    parser.add_argument("tasks", nargs="+", help="names that the server offers")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--out", default="trl-model")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--reply-tokens", type=int, default=48)
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    options = parser.parse_args(arguments)

    # A prompt is the arguments of a reset. TRL repeats it, so a group's rollouts get the same task.
    resets = [json.dumps({"task": task, "seed": seed}) for task in options.tasks for seed in range(2 * options.steps)]
    config = trl.GRPOConfig(
        options.out,
        max_steps=options.steps,
        learning_rate=options.learning_rate,
        max_completion_length=options.reply_tokens,
        num_generations=4,
        per_device_train_batch_size=4,
        gradient_accumulation_steps=2,
        loss_type="grpo",
        bf16=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    with rollouts_from(options.address, options.turns) as roll_out:
        tasks = datasets.Dataset.from_dict({"prompt": resets})
        model, tokenizer = load_model(options.model), load_processor(options.model)
        trainer = EchoTrainer(model, task_reward, config, tasks, processing_class=tokenizer, rollout_func=roll_out)
        trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    main()
