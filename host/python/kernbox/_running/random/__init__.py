"""Lends NumPy's and Python's random generators to kernels, and draws what kernels do not draw themselves."""
