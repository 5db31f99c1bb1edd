"""Has a model or the user's own agent judge passages, in place of the detector."""
