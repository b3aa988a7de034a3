"""Accounts and roles, and the ways in which people are told what happened."""
