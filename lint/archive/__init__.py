"""Taking passages out of a file, keeping them, and putting them back."""
