"""Models that run in this process.

LlamaIndex's wrapper for these cannot be stopped once it has started, and reports no token counts,
so they are providers of their own.
"""
