"""Renders the difference between two commits as rows of HTML."""
