# SmolVLM-256M is shown how to type a password from a screenshot. At 384 pixels, a picture is 36 tokens.
model: HuggingFaceTB/SmolVLM-256M-Instruct
image_options:
  do_image_splitting: false
  size: {longest_edge: 384}
  max_image_size: {longest_edge: 384}
  image_seq_len: 36
lora: {layers: 15}
environment: Desktop-v0
env_options: {size: [480, 480]}
tasks: password.yaml
rollouts: {max_steps: 1, max_tokens: 24, temperature: 0.5, parallel: 6}
held_out: {count: 12}
stages:
  - {trainer: sft, data: solutions, steps: 12, batch: 2, updates: 1, learning_rate: 0.002, schedule: linear}
