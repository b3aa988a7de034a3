"""Two commits in, rows of HTML out."""
