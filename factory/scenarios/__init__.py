"""Scenarios: templates that draw a whole task, with its data, its goal and a solution that looks first."""
