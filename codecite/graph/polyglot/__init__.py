"""The languages other than Python: one reader and one linker, driven by data."""
