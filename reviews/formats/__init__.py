"""The files that people bring, and what their names say about them."""
