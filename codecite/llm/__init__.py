"""Talking to language models: providers, retries, context windows and local models."""
