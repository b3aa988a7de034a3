"""Settings, the entry point, and the processes that make up a running install."""
