"""Objects with the buffer protocol. Each is a view of its memory, whose items are Python's numbers."""
