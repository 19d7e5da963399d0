"""Elements of structured arrays."""
