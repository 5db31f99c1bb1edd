"""The parts of `make bench-regenerate`."""
