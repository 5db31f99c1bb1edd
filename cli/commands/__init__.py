"""One module per command, each exposing `command`. A module is imported only when it is used."""
