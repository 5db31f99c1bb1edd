"""Reads, validates and writes the YAML files that users type: tasks, apps, rubrics and recipes."""
