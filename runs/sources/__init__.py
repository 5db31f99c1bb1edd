"""Where agents keep their sessions, and which of those belong to a repository."""
