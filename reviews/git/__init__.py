"""Git operations on the harness's own clones and on the user's repository."""
