"""From a source to chunks and vectors: git, the choice of files, parsing and embedding."""
