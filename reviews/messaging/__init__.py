"""Sending a short message to a person's mail or chat, through apprise."""
