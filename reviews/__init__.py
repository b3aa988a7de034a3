"""The product: features are built, evaluated, reviewed and merged."""
