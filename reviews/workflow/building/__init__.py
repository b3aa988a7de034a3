"""The ways to a new round: a submitted branch, the generator, a drop, or a new base."""
