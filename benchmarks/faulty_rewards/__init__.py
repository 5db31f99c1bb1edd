"""Tasks, each with a right reward and ten faulty ones, all model-written and none made by the factory.

A faulty reward is the right one with one slip of the kind that authors make: a loose comparison, a check left out or
cut short, a count in place of a comparison, a swallowed error, a wrong reading of the task. They were written from
the tasks, not from the factory's near misses. The right rewards are the control: refusing everything would fail it.

The probes were widened after they had met these, so the figure shows only that none has been lost since.
`fresh_rewards.py` says what to expect of faults that nobody has seen.
"""
