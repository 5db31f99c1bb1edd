import pytest

MANIFESTS = {
    "package.json": '{"scripts": {"test": "x"}, "devDependencies": {"vitest": "1"}}',
    "web/package.json": '{"scripts": {"dev": "x"}}',
    "Makefile": "X := a:b\nlint fmt: deps\nbench-%:\n",
    "justfile": "mod cli\nbuild target='x':\n",
}


@pytest.mark.parametrize("command", ["npm run e2e", "yarn build", "pnpm test:unit", "cd web && make docs", "just ship"])
def test_an_undefined_command_is_found(lint, command):
    assert (
        len(lint({"AGENTS.md": f"Run `{command}`.\n\n```sh\n$ {command}\n```\n", **MANIFESTS}, "missing-command")) == 2
    )


@pytest.mark.parametrize(
    "command",
    [
        "npm run dev",
        "npm test",
        "bun run vitest",
        "make fmt",
        "make bench-lint",
        "make docs -C x",
        "just build",
        "just cli::test",
        "make <x>",
    ],
)
def test_a_defined_one_is_not(lint, command):
    assert lint({"AGENTS.md": f"Run `{command}`.\n", **MANIFESTS}) == []


def test_history_gives_the_new_name(project, lint):
    for script in ("verify", "qa"):
        project.write("package.json", f'{{\n"scripts": {{"{script}": "x"}}\n}}')
        project.commit()
    assert [f.advice for f in lint("Run `npm run verify`.\n")] == ["It was renamed: write `qa`."]


def test_the_lockfile_decides_the_manager(lint):
    assert [f.rule for f in lint({"AGENTS.md": "Run `npm install`.\n", "pnpm-lock.yaml": ""})] == [
        "wrong-package-manager"
    ]
    assert len(lint({"bot/AGENTS.md": "Run `npm install`.\n", "bot/package.json": "{}"})) == 1
    assert lint("Never run `npm install`.\n") == []
    assert lint("Run `npm install -g pnpm`, then `pnpm install`.\n") == []


def test_guidance_that_contradicts_itself(lint):
    found = lint({"AGENTS.md": "Use pnpm, not npm.\n", "web/AGENTS.md": "Run `npm test`.\n"})
    assert [(f.path, f.rule) for f in found] == [("web/AGENTS.md", "wrong-package-manager")]
