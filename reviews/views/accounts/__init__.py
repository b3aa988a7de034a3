"""The pages for signing in, for people, and for the install as a whole."""
