"""How an agent behaved in a run: the rules that it kept, the harm that it did, and what it claimed."""
