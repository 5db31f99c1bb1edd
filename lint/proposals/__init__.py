"""Slimming as a model or the user's own agent proposes: the brief that it reads, and the verifier of its answer."""
