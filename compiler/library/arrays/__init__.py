"""Making, viewing, indexing and rearranging arrays."""
