"""The programs' files: making them for a task, and reading from a saved one the facts that a person would notice.

Facts leave out what is usual (not bold, no fill), and what a program changes merely by saving. Under "flaws" is
what keeps something from being seen; a result may have fewer of those than its model, but no new one.
"""
