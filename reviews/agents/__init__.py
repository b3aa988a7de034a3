"""The model client, the tool loop, and the agents that run on it.

Importing the SDK takes seconds, so `service.client` is not imported until a model is first called.
"""
