"""The common routines of `scipy.linalg`."""
