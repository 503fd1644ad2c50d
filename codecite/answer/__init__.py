"""From a retrieved context to an answer whose citations are checked."""
