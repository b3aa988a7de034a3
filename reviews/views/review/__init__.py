"""The review page, and the actions on it."""
