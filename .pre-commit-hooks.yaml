- id: agentlint
  name: agentlint
  description: Lint the guidance that coding agents load.
  entry: agentlint check
  language: python
  files: &guidance >-
    (?x)(^|/)(
      (AGENTS|AGENTS\.override|CLAUDE|CLAUDE\.local|GEMINI|SKILL)\.md | \.cursorrules | \.claude/rules/.+\.md |
      \.cursor/rules/.+\.mdc | \.github/(copilot-instructions|instructions/.+\.instructions)\.md
    )$
  require_serial: true

- id: agentlint-archive
  name: agentlint archive
  description: Move over-prescriptive guidance into .agentlint/archive/, from where it can be restored.
  entry: agentlint archive
  language: python
  files: *guidance
  require_serial: true
