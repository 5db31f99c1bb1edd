"""Claude Code, as `claude --print`."""

from agentlint.harness.agents.outside import Assignment, Launch, OutsideAgent


def launch(given: Assignment) -> Launch:
    environment = {
        "ANTHROPIC_BASE_URL": given.address,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # telemetry, error reports and updates
    }
    if given.key:
        environment["ANTHROPIC_API_KEY"] = given.key
    if given.model.max_tokens:
        environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(given.model.max_tokens)
    model = ["--model", given.model.model] if given.model.model else []
    return Launch(["--print", "--permission-mode", "acceptEdits", *model, *given.arguments], given.task, environment)


work = OutsideAgent(
    "claude",
    "Install it with: npm install -g @anthropic-ai/claude-code",
    launch,
    logs=".claude/projects/**/*.jsonl",
    providers=("anthropic",),
    default_provider="anthropic",
    settings=("max_tokens",),
    credentials=("ANTHROPIC_AUTH_TOKEN",),  # a gateway's bearer token
    loads_as="claude-code",
    has_asides=True,
)
