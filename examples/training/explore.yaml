# Terminal tasks of several turns: fine-tuning on the tasks' own solutions, and then ECHO.
tasks: explore/*
env_options: {command_seconds: 5, output_characters: 600}
lora: {rank: 16, alpha: 32, layers: 24}
rollouts: {max_steps: 4, max_tokens: 36, temperature: 0.8, context: 2048, parallel: 128}
held_out:
  tasks: # drawn by lot: 4 of the 12 long kinds, and 8 of the 28 short ones
    - explore/apply-note
    - explore/isolate-failure
    - explore/obey-error
    - explore/undo-renames
    - explore/count-of-lines
    - explore/default-in-help
    - explore/holds-word
    - explore/largest-file
    - explore/only-entry
    - explore/owned-by
    - explore/told-somewhere
    - explore/two-lookups
checkpoint_every: 20
stages:
  - {trainer: sft, data: solutions, steps: 160, batch: 5, updates: 1, learning_rate: 0.001, schedule: linear}
  - {trainer: echo, steps: 3, batch: 5, group_size: 6, updates: 1, learning_rate: 0.0001}
