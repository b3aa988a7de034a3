"""A three-column task board."""
