"""Log files of any format: finding them, streaming their records, and what formats have in common."""
