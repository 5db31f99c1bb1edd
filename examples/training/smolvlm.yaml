# SmolVLM-256M is shown how to look a number up in a screenshot. At 320 pixels, a picture is 25 tokens.
model: HuggingFaceTB/SmolVLM-256M-Instruct
image_options:
  do_image_splitting: false
  size: {longest_edge: 320}
  max_image_size: {longest_edge: 320}
  image_seq_len: 25
lora: {layers: 15}
environment: Desktop-v0
env_options: {size: [480, 480]}
tasks: extension.yaml
rollouts: {max_steps: 1, max_tokens: 20, temperature: 0.5, parallel: 4}
held_out: {count: 16}
stages:
  - {trainer: sft, data: solutions, steps: 24, batch: 3, updates: 1, learning_rate: 0.001, schedule: linear}
