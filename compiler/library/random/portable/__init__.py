"""What NumPy and the runtime do for a random generator, for a module that has no host. The streams are the same."""
