"""The table of where each coding agent looks for guidance, and what it takes. See docs/check.md."""

from typing import Literal, NamedTuple

PERSONAL_FILE = "CLAUDE.local.md"  # git is meant to ignore it
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", PERSONAL_FILE)
COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"
GEMINI_SETTINGS = ".gemini/settings.json"
COMMANDS = ".claude/commands/"
MEMORY_INDEX = "MEMORY.md"
MEMORY_LINES, MEMORY_BYTES = 200, 25_000  # Claude Code loads no more of the index
ANY_DEPTH = range(1_000)


class RuleFormat(NamedTuple):
    """One agent's format for scoped rules: where they are, and the frontmatter key that holds their globs."""

    owner: str
    folder: str
    ending: str
    scope_key: str


CLAUDE_RULES = RuleFormat("Claude Code", ".claude/rules/", ".md", "paths")
CURSOR_RULES = RuleFormat("Cursor", ".cursor/rules/", ".mdc", "globs")
COPILOT_RULES = RuleFormat("Copilot", ".github/instructions/", ".instructions.md", "applyTo")
RULE_FORMATS = (CLAUDE_RULES, CURSOR_RULES, COPILOT_RULES)


class UserFolder(NamedTuple):
    """A folder in the user's home that holds guidance for all their projects."""

    path: str
    agents: tuple[str, ...]  # the id of its owner, then of others that read its skills
    instructions: tuple[str, ...] = ()  # the first that exists is loaded
    rules: str = ""
    variable: str = ""  # that moves it
    below_variable: str = ""


USER_FOLDERS = (
    UserFolder(".claude", ("claude-code", "cursor", "opencode"), ("CLAUDE.md",), "rules/", "CLAUDE_CONFIG_DIR"),
    UserFolder(".codex", ("codex", "cursor"), ("AGENTS.override.md", "AGENTS.md"), "", "CODEX_HOME"),
    UserFolder(".gemini", ("gemini-cli",), ("GEMINI.md",), "", "GEMINI_CLI_HOME", ".gemini"),
    UserFolder(".cursor", ("cursor",)),
    UserFolder(".copilot", ("copilot-cli",), ("copilot-instructions.md",), "instructions/", "COPILOT_HOME"),
    UserFolder(".config/opencode", ("opencode",), ("AGENTS.md",), "", "XDG_CONFIG_HOME", "opencode"),
    UserFolder(".agents", ("codex", "gemini-cli", "cursor", "copilot-cli", "opencode")),
)


class RuleSupport(NamedTuple):
    """Which scoped rules an agent reads, and when it loads them."""

    formats: tuple[RuleFormat, ...] = ()
    always_key: str = ""  # if there is one, only a rule that sets it is always loaded
    everything: tuple[str, ...] = ()  # scopes that count as none
    excluded_as: tuple[str, ...] = ()  # values of `excludeAgent`
    lists: Literal["", "scoped", "unscoped"] = ""  # those that it names to the model without loading them


class ImportSupport(NamedTuple):
    """How an agent follows `@` imports.

    `before`, `path` and `after` are patterns for the three parts of the word that holds an `@`.
    """

    hops: int = 0
    before: str = ""
    path: str = ".+"
    after: str = ""
    only_from: tuple[str, ...] = ()  # the files in which a chain may start, if not all


class SkillSupport(NamedTuple):
    """Where an agent finds skills, which it accepts, and what it tells the model of them."""

    folders: tuple[str, ...]  # its own comes first
    depths: range = ANY_DEPTH  # how many folders may lie between one of those and a SKILL.md
    command_depths: range = range(0)  # the same for files in COMMANDS
    skips_dot_folders: bool = False
    finds_skills_in_skills: bool = True
    needs: tuple[str, ...] = ()  # fields of the frontmatter
    needs_valid_frontmatter: bool = False
    refuses_bom: bool = False
    longest_description: int | None = None  # it drops a skill with a longer one
    opt_out: Literal["", "frontmatter", "openai.yaml"] = ""  # where a skill says that only the user may start it
    described_by: tuple[str, ...] = ("description",)  # the fields that are sent beside the name
    description_cut: int | None = None  # characters
    descriptions_cut: int | None = None  # characters, for all skills together
    hidden: tuple[str, ...] = ()  # patterns for names, from settings
    name_only: tuple[str, ...] = ()  # from settings


class Agent(NamedTuple):
    """A coding agent, as far as its loading of guidance goes."""

    name: str
    id: str  # as in a run's record
    signs: tuple[str, ...]  # paths that show that a repository is used with it
    choices: tuple[tuple[str, ...], ...]  # the first group with a file that exists is loaded whole
    skills: SkillSupport
    settings_files: tuple[str, ...] = ()  # see `agent_settings`
    rules: RuleSupport = RuleSupport()
    sub_agents: tuple[str, ...] = ()  # folders; the name and description of each are sent with every request
    imports: ImportSupport | None = ImportSupport()  # None if its documents do not say
    reads_below: bool = True  # whether it loads a folder's files when it comes to work there
    root_choice_binds: bool = False  # whether a root with the first group rules out the later groups below
    byte_limit: int | None = None
    strips_comments: bool = False
    strips_frontmatter: bool = False
    ignores_case: bool = False
    also: tuple[str, ...] = ()  # patterns for more files, from settings
    excludes: tuple[str, ...] = ()  # patterns for absolute paths, from settings

    @property
    def file_names(self) -> tuple[str, ...]:
        return tuple(name for group in self.choices for name in group)


CLAUDE_CODE = Agent(
    "Claude Code",
    "claude-code",
    signs=(".claude", "CLAUDE.md", PERSONAL_FILE),
    settings_files=(".claude/settings.json", ".claude/settings.local.json"),
    choices=(CLAUDE_FILES, ("AGENTS.md", ".claude/AGENTS.md")),
    skills=SkillSupport(
        (".claude/skills/",),
        depths=range(1, 2),
        command_depths=ANY_DEPTH,
        opt_out="frontmatter",
        described_by=("description", "when_to_use"),
        description_cut=1_536,
        descriptions_cut=40_000,  # 1% of the largest context, a million tokens
    ),
    rules=RuleSupport((CLAUDE_RULES,)),
    sub_agents=(".claude/agents/", "~/.claude/agents/"),
    # It looks at text once Markdown is parsed, so emphasis is no part of a word.
    imports=ImportSupport(4, before=r"(.*[*_])?", after=r"([#*_].*)?"),
    root_choice_binds=True,
    strips_comments=True,
    strips_frontmatter=True,
)
CODEX = Agent(
    "Codex",
    "codex",
    signs=(".codex", "AGENTS.override.md"),
    settings_files=(".codex/config.toml",),
    choices=(("AGENTS.override.md",), ("AGENTS.md",)),
    skills=SkillSupport(
        (".agents/skills/", ".codex/skills/"),
        depths=range(7),
        skips_dot_folders=True,
        needs=("description",),
        refuses_bom=True,
        opt_out="openai.yaml",
        described_by=(),
    ),
    reads_below=False,
    byte_limit=32 * 1024,
)
GEMINI_CLI = Agent(
    "Gemini CLI",
    "gemini-cli",
    signs=("GEMINI.md", GEMINI_SETTINGS, ".gemini/skills", ".gemini/commands"),
    settings_files=(GEMINI_SETTINGS,),
    choices=(("GEMINI.md",),),
    skills=SkillSupport(
        (".gemini/skills/", ".agents/skills/"), depths=range(2), skips_dot_folders=True, needs=("name", "description")
    ),
    sub_agents=(".gemini/agents/", "~/.gemini/agents/"),
    imports=ImportSupport(5, path=r"[A-Za-z./]\S*"),
)
CURSOR = Agent(
    "Cursor",
    "cursor",
    signs=(".cursor", ".cursorrules"),
    choices=(("AGENTS.md", "CLAUDE.md", ".cursorrules"),),
    skills=SkillSupport(
        (".cursor/skills/", ".agents/skills/", ".claude/skills/", ".codex/skills/"), opt_out="frontmatter"
    ),
    rules=RuleSupport((CURSOR_RULES,), always_key="alwaysApply", lists="unscoped"),
    sub_agents=(".cursor/agents/", "~/.cursor/agents/"),
    imports=None,
    strips_frontmatter=True,
)
COPILOT = Agent(
    "Copilot",
    "copilot-cli",
    signs=(COPILOT_INSTRUCTIONS, ".github/instructions", ".github/skills", ".github/copilot", ".github/prompts"),
    settings_files=(".github/copilot/settings.json",),
    choices=((COPILOT_INSTRUCTIONS, "AGENTS.md", "CLAUDE.md", "GEMINI.md"),),
    skills=SkillSupport(
        (".github/skills/", ".agents/skills/", ".claude/skills/"),
        command_depths=range(1),
        skips_dot_folders=True,
        finds_skills_in_skills=False,
        needs_valid_frontmatter=True,
        longest_description=1_024,
        opt_out="frontmatter",
    ),
    rules=RuleSupport(
        (COPILOT_RULES, CLAUDE_RULES),
        everything=("*", "**", "**/*"),
        excluded_as=("coding-agent", "cloud-agent"),
        lists="scoped",
    ),
    imports=ImportSupport(
        8,
        before=r".*(?<!\w)",
        path=r"\S+",
        after=r"""[.,:;!?)\]"']*""",
        only_from=(COPILOT_INSTRUCTIONS, "AGENTS.md", "CLAUDE.md"),
    ),
    sub_agents=(".github/agents/", "~/.copilot/agents/"),
    ignores_case=True,
)
OPENCODE = Agent(
    "OpenCode",
    "opencode",
    signs=(".opencode", "opencode.json", "opencode.jsonc"),
    settings_files=("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
    choices=(("AGENTS.md",), ("CLAUDE.md",), ("CONTEXT.md",)),
    skills=SkillSupport(
        (".opencode/skills/", ".opencode/skill/", ".claude/skills/", ".agents/skills/"), needs=("name", "description")
    ),
    sub_agents=(".opencode/agents/", ".opencode/agent/", "~/.config/opencode/agents/"),
)
AGENTS = (CLAUDE_CODE, CODEX, GEMINI_CLI, CURSOR, COPILOT, OPENCODE)
SKILL_FOLDERS = tuple(dict.fromkeys(folder for agent in AGENTS for folder in agent.skills.folders))
SUB_AGENT_FOLDERS = tuple(folder for agent in AGENTS for folder in agent.sub_agents)
COMMAND_FOLDERS = (
    *(COMMANDS, ".cursor/commands/", ".opencode/commands/", ".opencode/command/", ".github/prompts/"),
    "~/.config/opencode/commands/",
)
AGENT_FOLDERS = (".claude", ".agents", ".codex", ".cursor", ".gemini", ".opencode", ".github")
LOADED_NAMES = frozenset(name for agent in AGENTS for name in agent.file_names)
# Of those, the ones in which a team keeps its guidance, in order of preference: in the root, and in a package.
ROOT_NAMES = (
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"),
    *(COPILOT_INSTRUCTIONS, "AGENTS.override.md", ".cursorrules"),
)
NESTABLE_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
INSTRUCTION_NAMES = frozenset(name for name in (*ROOT_NAMES, PERSONAL_FILE) if "/" not in name)  # linted anywhere
