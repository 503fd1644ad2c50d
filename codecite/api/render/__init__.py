"""Markdown, code and diagrams as data for the web page. None of it is ever HTML."""
