"""The parts of `compare.py`, which times kernels under kernbox and its peers."""
