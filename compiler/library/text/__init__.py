"""`str`, `bytes` and `bytearray`, NumPy's text scalars, formatting and printing."""
