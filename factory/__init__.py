"""The task factory: makes tasks whose rewards have been checked, with or without models.

`batch` fills a folder, `candidate` takes one task through the roles, and `domain` defines the terms.
"""
