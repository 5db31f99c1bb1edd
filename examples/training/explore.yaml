# Terminal tasks of several turns: fine-tuning on the tasks' own solutions, and then ECHO.
tasks: [lookup/*, lookup/report-*, lookup/report-*] # the lot left few of these
env_options: {command_seconds: 5, output_characters: 600}
lora: {rank: 16, alpha: 32, layers: 24}
rollouts: {max_steps: 4, max_tokens: 32, temperature: 1, context: 2048, parallel: 144}
held_out:
  tasks: # drawn by lot: a source, a selection, and 10 of the 49 pairs of the others
    - lookup/encoded-*
    - lookup/*-lowest
    - lookup/file-first
    - lookup/option-highest
    - lookup/option-last
    - lookup/pieces-highest
    - lookup/pieces-nth
    - lookup/report-highest
    - lookup/report-last
    - lookup/report-marked
    - lookup/report-nth
    - lookup/report-repeated
checkpoint_every: 20
stages:
  - {trainer: sft, data: solutions, steps: 200, batch: 5, updates: 1, learning_rate: 0.001, schedule: linear}
  - {trainer: echo, steps: 8, batch: 6, group_size: 4, updates: 1, learning_rate: 0.0001}
