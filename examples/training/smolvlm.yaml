# SmolVLM-256M learns to read a password from a screenshot and type it. At 256 pixels, a picture is 16 tokens.
model: HuggingFaceTB/SmolVLM-256M-Instruct
image_options:
  do_image_splitting: false
  size: {longest_edge: 256}
  max_image_size: {longest_edge: 256}
  image_seq_len: 16
lora: {layers: 15}
environment: Desktop-v0
env_options: {size: [480, 480]}
tasks: password.yaml
rollouts: {max_steps: 1, max_tokens: 24, temperature: 0.5, parallel: 4}
held_out: {count: 16}
stages:
  - {trainer: sft, data: solutions, steps: 16, batch: 2, updates: 1, learning_rate: 0.002, schedule: linear}
