"""What Python's functions, classes and objects mean to the compiler. The native resolver asks."""

__all__ = ["addresses", "classes", "functions", "objects", "scipy_loops"]
