- id: agentlint
  name: agentlint
  description: Lint the guidance that a commit touches, and report what the commit breaks in the rest.
  entry: agentlint check --pre-commit
  language: python
  # Guidance can import any Markdown. agentlint passes over the files that are not guidance.
  files: (?i)\.(md|mdc|markdown|cursorrules)$
  # pre-commit names no file that a commit deletes, and guidance can cite a file of any name.
  always_run: true
  require_serial: true

- id: agentlint-archive
  name: agentlint archive
  description: Move over-prescriptive guidance into .agentlint/archive/, from where it can be restored.
  entry: agentlint archive
  language: python
  files: >-
    (?x)(^|/)(
      (AGENTS|AGENTS\.override|CLAUDE|CLAUDE\.local|GEMINI|SKILL)\.md | \.cursorrules | \.claude/(rules|commands)/.+\.md |
      \.cursor/rules/.+\.mdc | \.github/(copilot-instructions|instructions/.+\.instructions)\.md
    )$
  require_serial: true
