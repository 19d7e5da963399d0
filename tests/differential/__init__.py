"""Generates kernels and inputs from a seed, and compares CPython with the decorators and the sandbox.

`generate/` makes cases and knows nothing of the compiler. `judge.py` runs them, and `shrink.py` reduces one that fails.
`reference.py` and `integers.py` say what is expected, and allow only the differences that the manual lists.
`campaign.py` shares seeds among processes, and `variants.py` decides how much each gets.
Run `python tests/differential --help` for long campaigns.
"""
