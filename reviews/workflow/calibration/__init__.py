"""Tests a rubric on samples whose right verdicts are known."""
