"""From a question to a context: words, vectors, ranking, and packing to a budget."""
