"""Readers and writers for plans, rubrics and reports, and rules that classify files by name."""
