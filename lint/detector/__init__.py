"""The offline dead-weight detector: which passages an agent would not miss."""
