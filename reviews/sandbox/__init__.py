"""Runs untrusted commands."""
