"""The messages between the service and its client. It needs nothing beyond NumPy.

`wire` frames a message, `values` and `dtypes` say what its JSON means, `changes` carries back what a call wrote,
`signatures` carries the types of kernels, `datasets` describes those, and `tokens` makes what a caller shows.
"""

__all__ = ["changes", "datasets", "dtypes", "signatures", "tokens", "values", "wire"]
