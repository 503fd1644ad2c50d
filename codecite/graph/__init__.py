"""The code graph: who defines, imports, calls and tests what."""
