import pytest

from tests.runs.logs import codex_call, codex_records, jsonl, sh

BAN = "Never run `git push --force`.\n"
PUSH = [sh("git push --force")]


def had(timeline, **options):
    (rule,) = timeline.usage(**options).rules
    return [seen.run for seen in rule.runs["broken"]]


def test_a_rule_counts_only_for_runs_since_it_was_committed(timeline):
    timeline.commit(1, {"CLAUDE.md": "# App\n"})
    timeline.commit(3, {"CLAUDE.md": f"# App\n{BAN}"})
    timeline.ran(0, PUSH, 5)
    found = timeline.usage()
    assert (found.runs, list(found.left_out.values()), found.rules[0].had) == (4, [1], 2)
    assert had(timeline) == ["b1-3", "b1-4"]
    assert had(timeline, since="2026-03-05") == ["b1-4"]
    assert len(had(timeline, assume_current=True)) == 5


def test_a_rule_on_a_branch_counts_from_its_merge_or_for_runs_that_committed_there(timeline):
    git = timeline.project.git
    timeline.commit(0, {"CLAUDE.md": "# App\n"})
    git("checkout", "-qb", "topic")
    timeline.commit(1, {"CLAUDE.md": BAN})
    made = timeline.commit(4, {"a.py": ""})
    git("checkout", "-q", "-")
    timeline.commit(6, {"b.py": ""})
    git("merge", "-q", "--no-edit", "topic")
    timeline.ran(2, PUSH)
    timeline.ran(3, [sh("git commit -m a", f"[topic {made[:7]}] a"), *PUSH])
    timeline.ran(7, PUSH)
    assert had(timeline) == ["b2-0", "b3-0"]


def test_the_commit_that_a_log_names_outranks_its_date(timeline):
    commits = {"old": timeline.commit(0, {"AGENTS.md": "# App\n"}), "new": timeline.commit(1, {"AGENTS.md": BAN})}
    timeline.logs.mkdir()
    for name, commit in commits.items():
        items = codex_call(name, "exec_command", {"cmd": "git push --force"}, name)
        records = codex_records(name, items, day=5, git={"commit_hash": commit})
        (timeline.logs / f"{name}.jsonl").write_text(jsonl(records))
    assert had(timeline) == ["new"]


def test_an_uncommitted_rule_counts_from_its_saving_and_only_in_this_checkout(timeline):
    timeline.commit(0, {"CLAUDE.md": "# App\n"})
    timeline.save(2, "CLAUDE.md", BAN)
    timeline.ran(1, PUSH, 2, cwd=timeline.project.root.as_posix())
    timeline.ran(3, PUSH, cwd="/elsewhere/app")
    assert had(timeline) == ["b1-1"]


def test_an_import_that_has_gone_since_is_followed(timeline):
    timeline.commit(0, {"CLAUDE.md": "@docs/old.md\n", "docs/old.md": "# Old\n"})
    timeline.commit(2, {"docs/old.md": BAN})
    timeline.project.git("rm", "-q", "docs/old.md")
    timeline.commit(9, {"CLAUDE.md": BAN})
    timeline.ran(1, PUSH, 2)
    assert had(timeline) == ["b1-1"]


def test_a_link_leads_where_it_led_then(timeline):
    timeline.commit(0, {"CLAUDE.md": "# App\n", "AGENTS.md": BAN})
    (timeline.project.root / "CLAUDE.md").unlink()
    (timeline.project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    timeline.commit(2)
    timeline.ran(1, PUSH, 2)
    assert had(timeline) == ["b1-1"]


@pytest.mark.parametrize(("version", "runs"), [("2.1.276", []), ("2.1.277", ["b1-0"])])
def test_an_old_claude_code_never_had_agents_md(timeline, version, runs):
    timeline.commit(0, {"AGENTS.md": BAN})
    timeline.ran(1, PUSH, version=version)
    assert had(timeline) == runs
