"""Storage: snapshots and the inverted index in SQLite, and vectors in Chroma."""
