"""What the terminal, the research environment, rubrics and the condenser read."""

import contextlib
from dataclasses import replace
from pathlib import Path

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.documents import LONGEST_PASSAGE, passages_in
from agentlint.gym_env.research.index import PassageIndex
from agentlint.gym_env.research.search import reader
from agentlint.gym_env.research.task import load_task as load_research_task
from agentlint.gym_env.rubrics import Scorer, Work, load_rubric, parse_rubric
from agentlint.gym_env.rubrics.checks import as_function
from agentlint.gym_env.rubrics.tree import Check
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.terminal.harbor import load_task, write_task
from agentlint.harness.condenser import Condenser, tokens_in
from agentlint.plugin.model import Message, ToolCall
from tests.parsers import Target, given

RUBRIC = (Path(__file__).parents[2] / "examples/rubrics/release-notes.yaml").read_text()
TASK = """version: 1
kind: research
documents: {kiln.md: "# Firing\\nThe chamber reaches 1240 degrees."}
instruction: How hot?
reference: It reaches 1240 degrees [kiln.md#firing].
rubric: {citations: true, pass_at: 0.5, children: [{max_words: 40, critical: true}, says: 1240, cites: kiln.md]}
"""
SETTINGS = """schema_version = "1.4"
[metadata]
tags = ["a"]
agentlint = {name = "b", git = true}
[verifier]
timeout_sec = 9.5
env = {A = "${A:-b}"}
[environment]
workdir = "/work"
network_mode = "public"
"""
PAGES = (
    "---\ntitle: A\n---\n# B #\n\nText.\n```\n# c\n```\nD\n===\n> ## E\n- f\n",
    "===\nA b\n===\n\nText.\n\n.. function:: c.d(e=1)\n\n   More.\n",
    "<title>A</title><main><h1 id=b>B</h1><dl><dt id=c>C<dd><p>D<pre>e\n f</pre></dl><table><tr><td>g</table></main>",
)
ANSWER = "1. It reaches 1,240 degrees [kiln.md#firing]. [Hot](kiln.md) [1]\n\nSources:\n[1] kiln.md"
BY_WORDS = parse_rubric("version: 1\ncitations: true\nchildren: [says: 1240, gives: 1240, cites: kiln.md]")


def rubric(data: bytes, root: Path) -> None:
    """A check that is accepted compiles: otherwise it would count against every agent."""
    (file := root / "rubric.yaml").write_bytes(data)
    with contextlib.suppress(TaskError):
        for node in load_rubric(file).root.walk():
            if isinstance(node.leaf, Check):
                compile(as_function(node.leaf.code), "check", "exec")


def research_task(data: bytes, root: Path) -> None:
    (file := root / "task.yaml").write_bytes(data)
    with contextlib.suppress(TaskError):
        task = load_research_task(file)
        assert task.instruction and task.rubric and task.fingerprint()
        PassageIndex.of(task.texts).close()


def harbor(data: bytes, root: Path) -> None:
    """What is accepted is the same task once it has been written and read again."""
    write_files({"a/instruction.md": "Do.", "a/tests/test.sh": "true", "a/task.toml": data}, root)
    try:
        task = load_task(root / "a")
    except TaskError:
        return
    again = load_task(write_task(task, root / "b"))
    assert replace(again, source=None).fingerprint() == task.fingerprint()


def document(data: bytes, _: Path) -> None:
    """Every passage is short, and opens under its own name."""
    name, text = ("a.md", "a.rst", "a.html")[len(data) % 3], data.decode(errors="replace").replace("\0", "")
    with contextlib.closing(PassageIndex.of({name: text})) as index:
        for passage in passages_in(name, text.encode()):
            assert 0 < len(passage.text) <= LONGEST_PASSAGE
            assert index.read(passage.source).text == passage.text


def answer(data: bytes, _: Path) -> None:
    with contextlib.closing(PassageIndex.of({"kiln.md": "# Firing\nIt reaches 1240 degrees."})) as index:
        score = Scorer().score(BY_WORDS, Work(data.decode(errors="surrogateescape"), read_source=reader(index)))
    assert 0 <= score.reward <= 1 and str(score)


def history(data: bytes, _: Path) -> None:
    """Whatever the tools give, the context comes back under the threshold."""
    condenser, messages = Condenser(400), [Message("user", "How hot is the kiln?")]
    for number, text in enumerate(data.decode(errors="replace").split("\n\n")[:6]):
        call = ToolCall("id", ("search", "open", "bash")[number % 3], {"source": text[:20]})
        turn = [Message("assistant", text[-40:], calls=(call,)), Message("tool", text * 9, call_id="id")]
        assert tokens_in(messages := condenser(messages + turn)) < 400


TARGETS = {
    "rubric": Target(rubric, given(RUBRIC)),
    "research-task": Target(research_task, given(TASK)),
    "harbor": Target(harbor, given(SETTINGS)),
    "document": Target(document, given(*(page + " " * pad for page in PAGES for pad in range(3)))),
    "answer": Target(answer, given(ANSWER)),
    "history": Target(history, given(f"[kiln.md] Kiln\nIt is 9 feet.\n\n{ANSWER}\n\nerror\n[exit status 1]")),
}
