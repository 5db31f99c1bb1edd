"""The task factory: tasks whose rewards have been checked, made with or without models."""
