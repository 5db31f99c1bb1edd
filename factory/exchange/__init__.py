"""Tasks in other tools' formats: export to Harbor and static sites, and import from CUA-Gym."""
