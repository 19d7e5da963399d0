"""`numpy.random`, with the streams that NumPy itself gives."""
