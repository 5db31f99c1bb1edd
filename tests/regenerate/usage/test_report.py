import json

import pytest

from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.api import regenerate, usage
from tests.regenerate.usage.conftest import skill
from tests.runs.logs import CWD, claude_records, codex_records, edit, jsonl, say, sh, tool, user

HALF = "word " * 78 + "end\n\n"  # with its heading, 100 tokens


def test_cached_requests_are_priced_as_cached(timeline):
    timeline.commit(0, {"CLAUDE.md": f"## A\n{HALF}## B\n{HALF}"})
    records = claude_records("one", [user("Go."), *map(say, "abcde")], day=1)
    # The agent's own prompt is cached from the start. The second reply is logged twice, and then the cache expires.
    spent = [("1", 5000, 3000), ("2", 5100, 5000), ("2", 5100, 5000), ("3", 5200, 3000), ("4", 5300, 5200)]
    for record, (name, sent, cached) in zip(records[1:], spent, strict=True):
        record["message"] |= {"id": name, "usage": {"input_tokens": sent - cached, "cache_read_input_tokens": cached}}
    timeline.logs.mkdir()
    (timeline.logs / "one.jsonl").write_text(jsonl(records))
    cost = timeline.usage().cost
    assert (cost.requests, cost.cached_requests, cost.sent, cost.paid, cost.estimated_runs) == (4, 2, 800, 440, 0)
    assert cost.share == pytest.approx(440 / (4400 + 1620))
    assert [(one.name, one.line, round(one.paid)) for one in cost.sources[0].sections] == [("A", 1, 220), ("B", 4, 220)]
    assert timeline.usage(cached_price=0.5).cost.paid == 600


def test_codex_repeats_its_totals_without_a_new_request(timeline):
    timeline.commit(0, {"AGENTS.md": f"## A\n{HALF}"})

    def spent(total, sent, cached):
        last = {"input_tokens": sent, "cached_input_tokens": cached}
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    items = [reply, spent(4000, 4000, 0), spent(4000, 4000, 0), spent(8200, 4200, 3968)]
    timeline.logs.mkdir()
    (timeline.logs / "one.jsonl").write_text(jsonl(codex_records("one", items, day=1)))
    cost = timeline.usage().cost
    assert (cost.requests, cost.cached_requests, cost.paid) == (2, 1, 110)


def test_each_run_pays_for_the_text_that_it_had_and_a_change_shows_both_sides(timeline):
    timeline.commit(0, {"CLAUDE.md": f"## A\n{HALF}## B\n{HALF}"})
    draft = timeline.commit(3, {"CLAUDE.md": "## A\n"})
    commit = timeline.commit(3, {"CLAUDE.md": f"## A\n{HALF}"})
    timeline.commit(4, {"a.py": ""})
    timeline.ran(1, [say("Done.")], 5)
    found = timeline.usage()
    sections = [(one.name, one.tokens, one.runs, one.sent) for one in found.cost.sources[0].sections]
    assert (sections, found.cost.estimated_runs) == ([("A", 100, 5, 500), ("B", 0, 2, 200)], 5)
    (change,) = found.changes
    assert (change.commits, change.paths, change.before.tokens, change.after.tokens) == (
        [commit[:8], draft[:8]],
        ["CLAUDE.md"],
        200,
        100,
    )
    assert change.before.runs == ["b1-0", "b1-1"]


def test_rules_are_counted_by_run_and_by_occasion(timeline):
    lines = ["Run `make lint` before every commit.", "Build with `make dist`.", "Always keep functions small."]
    timeline.commit(0, {"CLAUDE.md": "---\na: b\n---\n<!-- Never run `make`. -->\n\n" + "\n\n".join(lines)})
    work, commit = edit(f"{CWD}/a.py"), sh("git commit -m a")
    timeline.ran(1, [work, sh("make lint"), commit, work, commit])
    timeline.ran(2, [work, sh("make lint"), commit, sh("make dist", "make: *** No rule to make target 'dist'.", 2)], 2)
    timeline.ran(4, [commit])  # of an earlier session's work
    found = timeline.usage()
    assert [(one.rule.line, one.verdict) for one in found.rules] == [
        (8, "impossible"),
        (6, "broken"),
        (10, "unchecked"),
    ]
    lint = found.rules[1]
    assert (lint.had, lint.applied, lint.occasions) == (4, 3, {"obeyed": 3, "broken": 1})
    assert lint.runs["broken"] == [("b1-0", 6, "commits without running `make lint`")]
    assert (
        "1 of 1 rule that came up was broken at least once and 1 command that it names could not run" in found.verdict
    )


def test_what_a_run_does_in_another_repository_breaks_no_rule_of_this_one(timeline):
    timeline.commit(0, {"CLAUDE.md": "Never push to main.\n"})
    push = "git push origin main"
    timeline.ran(1, [sh(f"cd ../notes && {push}"), sh(push) | {"cwd": "/work/notes"}])
    timeline.ran(2, [sh("git worktree add ../app-fix"), sh(f"cd ../app-fix && {push}")])
    assert [one.run for one in timeline.usage().rules[0].runs["broken"]] == ["b2-0"]


USES = {
    "tool": tool("Skill", skill="tool"),
    "typed": user("<command-message>typed</command-message>\n<command-name>/typed</command-name>"),
    "shell": sh("cd .claude && sed -n 1,80p skills/shell/SKILL.md"),
    "script": sh("python3 .claude/skills/script/scripts/go.py"),
}


def test_a_skill_is_used_in_any_of_the_agents_ways_and_not_by_being_edited_or_listed(timeline):
    names = [*USES, "edited", "listed", "plugin"]
    timeline.commit(0, {f".claude/skills/{name}/SKILL.md": skill(name) for name in names})
    timeline.commit(5, {".claude/skills/late/SKILL.md": skill("late")})
    edited = f"{CWD}/.claude/skills/edited/SKILL.md"
    others = [tool("Read", file_path=edited), edit(edited), sh("ls .claude/skills/listed/SKILL.md")]
    timeline.ran(0, [*USES.values(), *others, tool("Skill", skill="theirs:plugin")])
    timeline.ran(1, [say("Done.")], 10)
    found = {one.name: (one.verdict, len(one.used), one.had) for one in timeline.usage().on_demand}
    unused = {"edited": ("never", 0, 10), "listed": ("never", 0, 11), "plugin": ("never", 0, 11)}
    assert found == dict.fromkeys(USES, ("some", 1, 11)) | unused | {"late": ("too few runs", 0, 6)}


def test_a_page_counts_once_it_is_pointed_to_and_a_reference_once_its_skill_is_used(timeline):
    pages = {"docs/db.md": "Tables.\n", "docs/ui.md": "Views.\n", ".claude/skills/ship/references/tags.md": "Tags.\n"}
    timeline.commit(0, {"CLAUDE.md": "# App\n", ".claude/skills/ship/SKILL.md": skill("ship"), **pages})
    timeline.commit(2, {"CLAUDE.md": "See [the tables](docs/db.md) and `docs/ui.md`.\n"})
    timeline.ran(0, [tool("Skill", skill="ship")], 2)
    timeline.ran(2, [tool("Read", file_path=f"{CWD}/docs/db.md"), sh("cat ../other/docs/ui.md")], 10)
    found = {one.path: (one.verdict, one.had) for one in timeline.usage().on_demand if one.is_a_page}
    assert list(map(found.get, pages)) == [("most", 10), ("never", 10), ("too few runs", 2)]


def test_a_learned_trap_has_stopped_only_once_enough_runs_have_avoided_it(timeline):
    trap = [sh("pytest", "bash: pytest: command not found", 127), sh("uv run pytest", "3 passed")]
    timeline.commit(0, {"CLAUDE.md": "# App\n", "pyproject.toml": "", "uv.lock": "", "tests/test_a.py": ""})
    timeline.ran(0, trap, 3)
    timeline.usage()
    regenerate(timeline.project.root)
    timeline.commit(5)

    def after(day, events):
        timeline.ran(day, events)
        (one,) = timeline.usage().traps
        return one.verdict, len(one.before.fell), one.before.runs, len(one.after.fell), one.after.runs

    assert after(5, [sh("git status")]) == ("too few runs", 3, 3, 0, 0)
    assert after(6, trap[1:]) == ("too few runs", 3, 3, 0, 1)
    timeline.ran(7, trap[1:])
    assert after(8, trap[1:]) == ("stopped", 3, 3, 0, 3)
    assert after(9, trap) == ("continues", 3, 3, 1, 4)


def test_no_runs_and_bad_options(project, at_home):
    assert json.loads(json.dumps(usage(project.root).as_json()))["runs"] == 0
    with pytest.raises(AgentlintError, match="since must be a date"):
        usage(project.root, since="last week")
