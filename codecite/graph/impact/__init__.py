"""What a change touches: its two sides, the definitions that differ, and what depends on them."""
