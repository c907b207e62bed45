"""From scores to verdicts, and what a model must know of its own limits to give them."""
