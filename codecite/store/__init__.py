"""What is kept: snapshots and the words index in SQLite, vectors in Chroma."""
