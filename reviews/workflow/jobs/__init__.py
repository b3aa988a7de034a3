"""Background jobs: queueing them, holding their leases, and the clones that they work in."""
