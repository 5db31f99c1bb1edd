"""What the stored runs show of the guidance: its cost, its use, and whether it is obeyed."""
