import json
from dataclasses import replace

import pytest

from agentlint.harness.condenser import model_claims
from agentlint.harness.keeping import keep_run
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step
from agentlint.plugin.trainers.rows import Kind
from agentlint.runs.store.folder import STORE
from agentlint.runs.store.opening import open_store
from agentlint.training.loop import train
from agentlint.training.session import TrainingContext, TrainingSession

SUCCESS = Outcome("success", "it passed")
FILLER = "".join(f"Shelf {n} was dusted by the {word} crew.\n" for n, word in enumerate(["red", "blue", "night"] * 5))


def logged(name, outcome=SUCCESS, task="Find the port of the billing service.", outputs=("ok",)):
    actions = [Action("bash", {"command": f"cat {name}{n}"}, f"cat {name}{n}") for n in range(len(outputs))]
    steps = [Step("agent", "", action, Observation(text)) for action, text in zip(actions, outputs, strict=True)]
    return Run(name, "agentlint", (Step("user", task), *steps, Step("agent", "Done.")), outcome)


def examples(recipe, root, source, **changes):
    """Each example's text, by who wrote it."""
    stage = {"trainer": "sft", "data": source, "batch": 6}
    with TrainingSession(recipe(stage, **changes), TrainingContext(root)) as training:
        rows = [row for example in training.rollout_function(0)(0) for row in example.rows]
    read = training.policy.chat.read
    pairs = {tuple(zip(row.tokens, row.kinds, strict=True)) for row in rows}
    return [{kind: read([token for token, by in row if by == kind]) for kind in Kind} for row in pairs]


def test_only_verified_and_labelled_successes_on_training_tasks_are_imitated(recipe, project):
    with TrainingSession(recipe(held_out={"count": 1})) as training:
        unseen = training.split.held_out[0].task.instruction
    for run in (logged("verified"), logged("failed", Outcome("failure", "no")), logged("leak", task=unseen)):
        keep_run(project.root, run)
    with open_store(project.root / STORE) as store:
        for judge in ("label", "log", "git"):
            store.judge(store.save(logged(judge, Outcome()))[0], judge, SUCCESS)
    found = examples(recipe, project.root, "runs", held_out={"count": 1})
    assert {each[Kind.ACTION] for each in found} == {
        f"```bash\ncat {name}0\n```Done." for name in ("verified", "label")
    }
    assert {each[Kind.OBSERVATION] for each in found} == {"ok"}


def test_a_stored_run_that_refuses_training_is_not_imitated(recipe, project):
    keep_run(project.root, logged("allowed"))
    keep_run(project.root, replace(logged("refusing"), consent="withheld"))
    assert {each[Kind.ACTION] for each in examples(recipe, project.root, "runs")} == {"```bash\ncat allowed0\n```Done."}


def test_a_refusal_holds_across_chat_files_and_from_the_store(recipe, project):
    def line(answer, **fields):
        turns = [{"role": "user", "content": f"Say {answer}"}, {"role": "assistant", "content": answer}]
        return json.dumps({"messages": turns, **fields}) + "\n"

    project.run("runs", "import", project.write("imported.jsonl", line("stored", opt_out=True)))
    other = project.write("other.jsonl", line("copied", do_not_train=True) + line("fine"))
    lines = [line("allowed"), line("copied"), line("stored"), line("earlier", conversation_id=7)]
    file = project.write("chats.jsonl", "".join([*lines, line("later", conversation_id=7, consent=False)]))
    told = {}
    stage = {"trainer": "sft", "data": [str(file), str(other)], "batch": 6}
    with TrainingSession(recipe(stage), TrainingContext(project.root, on_refused=told.__setitem__)) as training:
        rows = [row for example in training.rollout_function(0)(0) for row in example.rows]
    replies = ([token for token, by in zip(row.tokens, row.kinds, strict=True) if by == Kind.ACTION] for row in rows)
    assert set(map(training.policy.chat.read, replies)) == {"allowed", "fine"}
    assert told == {str(file): 4, str(other): 1}


def test_an_agent_that_wrote_fenced_commands_has_observations_too(recipe, project):
    run = logged("fenced")
    keep_run(project.root, replace(run, agent="mini-swe-agent", steps=(Step("system", "```bash\nls\n```"), *run.steps)))
    assert [each[Kind.OBSERVATION] for each in examples(recipe, project.root, "runs")] == ["ok"]


@pytest.fixture
def long_run(project):
    outputs = [
        FILLER + "The billing service listens on port 8421.\n",
        *(FILLER.replace("Shelf", word) for word in "ABC"),
    ]
    keep_run(project.root, logged("long", outputs=outputs))
    return project.root


def test_mid_training_asks_what_the_condenser_asks_and_answers_with_quotations(recipe, long_run):
    found = examples(recipe, long_run, "condensing", rollouts={"condense_at": 400, "context": 9000})
    assert all(model_claims.SYSTEM in each[Kind.PROMPT] for each in found)
    claims = [entry["claim"] for each in found for entry in json.loads(each[Kind.ACTION])["trusted"]]
    assert claims.count("The billing service listens on port 8421.") == 1


def test_extraction_quotes_the_lines_that_matter(recipe, long_run):
    [page] = [each for each in examples(recipe, long_run, "extraction") if "8421" in each[Kind.PROMPT]]
    assert "The billing service listens on port 8421." in page[Kind.ACTION]
    assert all(line in page[Kind.PROMPT] for line in page[Kind.ACTION].splitlines())
    assert len(page[Kind.ACTION]) < len(FILLER) / 2


def test_a_long_run_is_imitated_in_stretches_and_each_action_once(recipe, long_run):
    found = examples(recipe, long_run, "runs", rollouts={"condense_at": 400})
    assert len(found) > 1
    assert [sum(each[Kind.ACTION].count(f"cat long{n}") for each in found) for n in range(4)] == [1] * 4


def test_the_three_stages_run_in_turn(recipe, long_run, tmp_path):
    stages = [
        {"trainer": "sft", "data": ["condensing", "extraction"], "steps": 1, "batch": 2},
        {"trainer": "sft", "data": "runs", "steps": 1, "batch": 1},
        {"trainer": "grpo", "steps": 1, "batch": 1, "group_size": 2},
    ]
    three = recipe(stages=stages, rollouts={"condense_at": 400, "max_tokens": 16})
    records = train(three, tmp_path / "out", TrainingContext(long_run)).records
    assert [(record["step"], record["stage"], "reward" in record) for record in records] == [
        (1, 0, False),
        (2, 1, False),
        (3, 2, True),
    ]


def test_a_terminal_solution_is_played_for_real(recipe, tmp_path):
    found = examples(recipe, tmp_path, "solutions")
    assert {(each[Kind.ACTION], each[Kind.OBSERVATION]) for each in found} == {
        ("```bash\ntouch a\n```Done.", "(no output)")
    }


def test_a_research_solution_ends_with_its_answer(recipe, tmp_path):
    for each in examples(recipe, tmp_path, "solutions", environment="research", tasks=[], rollouts={"context": 9000})[
        :3
    ]:
        assert each[Kind.ACTION].startswith("```search\n")
        assert "[" in each[Kind.ACTION].rpartition("```")[2]


def test_data_that_is_missing_or_malformed_is_named(recipe, project):
    with pytest.raises(AgentlintError, match="no stored run is a verified or labelled success"):
        examples(recipe, project.root, "runs")
    chat = json.dumps({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "안녕"}]})
    chat = chat.replace('"Hi"', '"Hi", "tool_calls": null')
    file = project.write("chats.jsonl", f"\ufeff{chat}\r\n\r\n")
    assert [each[Kind.ACTION] for each in examples(recipe, project.root, str(file))] == ["안녕"]
    project.write("chats.jsonl", f"{chat}\n[1]\n")
    with pytest.raises(AgentlintError, match=r"chats\.jsonl: line 2"):
        examples(recipe, project.root, str(file))
