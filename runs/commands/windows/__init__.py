"""Rewrites the command lines of Windows' shells as POSIX ones, so that one parser and one set of lessons serve all."""
