"""Workspaces: checking out a commit, setting it up, and running commands on it in the sandbox."""
