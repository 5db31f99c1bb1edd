"""Trains a model on tasks and stored runs, as a `recipe` says. From the top down:

`loop` runs the stages, with `checkpoints` and a log. A `session` holds the policy and gives each step its data:
`rollouts` on the tasks that are not `held_out`, or `demonstrations`. The `learner` updates.
"""
