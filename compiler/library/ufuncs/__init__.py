"""NumPy's elementwise functions, each defined on scalars with the result type that NumPy gives."""
