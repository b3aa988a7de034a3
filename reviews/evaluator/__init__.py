"""Checks a change against a rubric. The worker and `harnessweb evaluate` both call this."""
