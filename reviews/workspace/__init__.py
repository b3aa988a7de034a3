"""A commit laid out as files, set up, and worked on inside the sandbox."""
