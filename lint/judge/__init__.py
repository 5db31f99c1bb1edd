"""Has a model or the user's own agent judge the guidance, in place of the offline models."""
