"""Git, as the harness uses it: its own clones, and the user's repository at arm's length."""
