"""Looking after projects and the install as a whole."""
