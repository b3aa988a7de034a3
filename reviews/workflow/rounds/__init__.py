"""A round from its creation to its verdict, and what people attach to it."""
