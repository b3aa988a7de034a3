"""The inbox, and a project's own pages."""
