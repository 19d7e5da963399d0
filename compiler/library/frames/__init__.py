"""The objects of pandas, Polars, Arrow and `scipy.sparse`. Only the host makes them, in `_values/frames.py`."""
