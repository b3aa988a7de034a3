"""What all views share: access checks, middleware and the shapes of a response."""
