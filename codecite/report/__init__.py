"""Explanations of code, from a function to the system, and the ANALYSIS report."""
