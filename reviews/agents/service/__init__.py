"""Calls the Messages API, at Anthropic or at any other provider."""
