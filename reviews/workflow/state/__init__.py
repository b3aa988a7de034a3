"""The lifecycle of features and runs. No code outside this package changes their state."""
