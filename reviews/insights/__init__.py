"""Figures about a project's past. Nothing here changes what is stored."""
