"""From a source to chunks: git, file choice, parsing, languages as data, embedding."""
