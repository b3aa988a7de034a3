"""Pull requests that others have opened: taking them in, and telling the host their verdicts."""
