"""Holds each line against the runs and the checkout, whoever wrote it."""
