"""The model client, the tool loop, and the agents that run on it.

Importing the SDK takes seconds, so only `client` does, and only when a model is first asked.
"""
