"""The JSON API: one more way in to the workflow, with the same roles as the pages."""
