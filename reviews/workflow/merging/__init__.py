"""Moving the target branch, and noticing what other people did to it."""
