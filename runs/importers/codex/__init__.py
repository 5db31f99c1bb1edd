"""Codex: `rollout` reads its session files, and `exec_stream` the events of `codex exec --json`."""
