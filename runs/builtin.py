"""What this folder announces to the plugin manager."""
