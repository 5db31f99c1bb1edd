"""Makes terminal tasks from a repository's history: commits whose tests fail before and pass after."""
